# YouCook2 with its TSN features, whose streams differ in width: V is their concatenation.
# Their rows are 0.5 s apart; pooled to 2 s, the anchor heads are of the paper's size.
extends: activitynet
data:
  name: YouCook2
  train: [youcookii_annotations_trainval.json]
  val: [youcookii_annotations_trainval.json]

extract:
  videos: null
  max_skipped: 0.05
  streams: !replace
    rgb: {kind: imported, files: "features/{id}_resnet.npy", dataset: null, family: tsn-resnet, width: 2048, stride: null, pool: 4, normalize: false}
    flow: {kind: imported, files: "features/{id}_bn.npy", dataset: null, family: tsn-bn-flow, width: 1024, stride: null, pool: 4, normalize: false}

captioner:
  settings:
    bimodal: {model: {max_width: 1024}}
    single: {model: {max_width: 1024}}
    vanilla: {model: {max_width: 1024}}
  models: !replace
    visual_only: {settings: single, inputs: [rgb;flow]}
    vanilla_v: {settings: vanilla, inputs: [rgb;flow]}
captioner_sm:
  bmt_v_sm: {inputs: [rgb;flow, sm]}
  vanilla_v_sm: {inputs: [rgb;flow;sm]}
anchors:
  settings: {kernels: !replace {}}
  models: !drop [bmt_v_a]

# No teacher's set comes with these features, so the `weak` recipe is off until one is listed.
teacher_data: !replace {}
bmn: {input: rgb;flow}
student: {models: !replace {}}
matcher: {settings: {input: rgb;flow}}
pairing: !replace {}
lstm: {input: rgb;flow}
paragraph_lstm: !replace {}
pair_lstm: {models: !replace {}}

# Unmeasured: the uca settings, with a finer grid for its many short steps.
align:
  best-weak: {cells: 128, components: 64}
finder:
  settings:
    model: {cells: 100, components: 64, members: 3, width: 64, layers: 6, content_dropout: 0.5}
    choice: {max_events: 16}
    proposals: 100
    train: {epochs: 25, batch_size: 8, lr: 0.003, weight_decay: 0.1, average: 0.99}
teller:
  settings:
    model: {components: 256, width: 192, layers: 2, heads: 4, ffn_width: 512, dropout: 0.1, input_dropout: 0.4}
    min_count: 2
    phrases: 8000
    forecast: {sharpness: 2.0, ridge: 4.0, rank: 256}
    search: {beam: 5, max_tokens: 24}
    train: {epochs: 15, batch_size: 48, lr: 0.002, average: 0.995}

caption: !drop [bmt_v_a, vanilla_v_a, ecg, vanilla, pairs_only]
recipes: !drop [weak]

tables:
  left_out:
    wu: it needs teachers, and no teacher's set is given
    weak: it needs teachers, and no teacher's set is given
    zero_shot: the data has no video files
