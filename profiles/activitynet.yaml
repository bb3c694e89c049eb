# ActivityNet Captions, at the papers' sizes. docs/reproducing.md says what goes in the data folder.
render: !replace {}
data:
  name: ActivityNet Captions
  synthetic: false
  root: "{data}"
  train: [activitynet-captions/train.json]
  val: [activitynet-captions/val_1.json, activitynet-captions/val_2.json]
  word_vectors: glove.840B.300d.txt

extract:
  videos: null
  speech: []
  max_skipped: 0.12 # BMT's download lacks about 9% of the videos
  streams: !replace
    rgb: {kind: imported, files: "i3d_25fps_stack64step64_2stream_npy/{id}_rgb.npy", dataset: null, family: bmt-i3d-rgb, width: 1024, stride: 2.56, normalize: false}
    flow: {kind: imported, files: "i3d_25fps_stack64step64_2stream_npy/{id}_flow.npy", dataset: null, family: bmt-i3d-flow, width: 1024, stride: 2.56, normalize: false}
    audio: {kind: imported, files: "vggish_npy/{id}.npy", dataset: null, family: bmt-vggish, width: 128, stride: 0.96, normalize: false}

codebook: {k: 1500, batch_size: 20000}
glove: {width: 128, epochs: 1500, patience: 100}
captioner:
  settings:
    bimodal:
      model: {layers: 2, dropout: 0.1, max_width: null, word_width: 300, attention_width: 1024, ffn_width: null}
      pretrained_words: true
      smoothing: 0.7
      early_stop: meteor
      train: !replace {epochs: 60, batch_size: 32, lr: 5e-5, betas: [0.9, 0.999], patience: 25, precision: auto}
    single:
      model: {layers: 2, dropout: 0.1, max_width: null, ffn_width: 4096}
      pretrained_words: true
      smoothing: 0.7
      early_stop: meteor
      train: !replace {epochs: 60, batch_size: 32, lr: 5e-5, betas: [0.9, 0.999], patience: 25, precision: auto}
    vanilla:
      model: {layers: 1, dropout: 0.1, max_width: null, word_width: 512, ffn_width: 2048}
      smoothing: 0.7
      early_stop: meteor
      train: !replace {epochs: 60, batch_size: 28, lr: 5e-5, betas: [0.9, 0.999], patience: 20, precision: auto}
  models: !drop [vanilla_v_a_s]
anchors:
  settings:
    anchors: [128, 48]
    heads: 10
    kernels:
      rgb: [1, 5, 9, 13, 19, 25, 35, 45, 61, 79]
      audio: [5, 13, 23, 35, 51, 69, 91, 121, 161, 211]
    head: {width: 512, dropout: 0.1}
    train: !replace {epochs: 80, batch_size: 16, lr: 5e-5, patience: 20, precision: auto}

# Every teacher needs features made as the target's were: here, by BMT's I3D extractor.
teacher_data: !replace
  activity:
    root: "{data}"
    layout: activitynet
    annotations: [activitynet-actions/anet_anno_action.json]
    subsets: [training]
    heldout: 0.05
    videos: null
    streams:
      rgb: {kind: imported, files: "i3d_25fps_stack64step64_2stream_npy/{id}_rgb.npy", dataset: null, family: bmt-i3d-rgb, width: 1024, stride: 2.56, normalize: false}
      flow: {kind: imported, files: "i3d_25fps_stack64step64_2stream_npy/{id}_flow.npy", dataset: null, family: bmt-i3d-flow, width: 1024, stride: 2.56, normalize: false}
    max_skipped: 0.15
  action:
    root: "{data}/thumos14"
    layout: thumos
    annotations: [val, test]
    subsets: null
    heldout: 0.2
    videos: null
    streams:
      rgb: {kind: imported, files: "features/{id}_rgb.npy", dataset: null, family: bmt-i3d-rgb, width: 1024, stride: 2.56, normalize: false}
      flow: {kind: imported, files: "features/{id}_flow.npy", dataset: null, family: bmt-i3d-flow, width: 1024, stride: 2.56, normalize: false}
    max_skipped: 0.05
  highlight:
    root: "{data}/qvhighlights"
    layout: qvhighlights
    annotations: [highlight_val_release.jsonl]
    subsets: null
    heldout: 0.2
    videos: null
    streams:
      rgb: {kind: imported, files: "features/{id}_rgb.npy", dataset: null, family: bmt-i3d-rgb, width: 1024, stride: 2.56, normalize: false}
      flow: {kind: imported, files: "features/{id}_flow.npy", dataset: null, family: bmt-i3d-flow, width: 1024, stride: 2.56, normalize: false}
    max_skipped: 0.15
bmn:
  input: rgb+flow # the paper's is c3d, for which the teachers' sets need the same network and PCA
  model: {length: 100, width: 256, dilations: [1, 2, 4, 8], dropout: 0.1, samples: 32, sampled_width: 512, map_width: 128}
teacher:
  train: !replace {epochs: 9, batch_size: 16, lr: 1e-3, optimizer: sgd, precision: auto}
student:
  train: !replace {epochs: 9, batch_size: 32, lr: 5e-4, precision: auto}
supervised_bmn:
  supervised: !replace {epochs: 9, batch_size: 16, lr: 1e-3, optimizer: sgd, precision: auto}
text_features: {weights: "hf://google-bert/bert-base-uncased"}
# Pretraining needs the stream `frames`, and so the videos: see docs/weak.md.
image_features: !replace {}
pretrained_matcher: !replace {}
matcher:
  settings:
    input: rgb+flow
    model: {width: 384, heads: 8, ffn_width: 384, dropout: 0.025, max_frames: 80, max_tokens: 512}
    train: !replace {epochs: 100, batch_size: 64, lr: 1e-3, weight_decay: 2e-5, warmup_epochs: 3, schedule: plateau, decay_epochs: 2, patience: 16, precision: auto}
embed: !drop [pcm]
lstm:
  input: rgb+flow
  model: {width: 512, dropout: 0.5, max_frames: 80}
pairing:
  pairwise: {matcher: matcher/plain}
paragraph_lstm:
  vanilla: !replace {epochs: 64, batch_size: 16, lr: 5e-4, schedule: step, decay_epochs: 32, patience: 8, precision: auto} # the paper's lr is 0.02
pair_lstm:
  train: !replace {epochs: 64, batch_size: 16, lr: 5e-4, schedule: step, decay_epochs: 32, patience: 8, precision: auto}

# Unmeasured: the uca settings, scaled to ten times the videos.
align:
  best-weak: {cells: 64, components: 64, words: 1000}
finder:
  settings:
    model: {cells: 48, components: 64, members: 3, width: 96, layers: 5, content_dropout: 0.5}
    proposals: 100
    train: {epochs: 15, batch_size: 32, lr: 0.003, weight_decay: 0.1, average: 0.995}
teller:
  settings:
    model: {components: 256, width: 384, layers: 3, heads: 6, ffn_width: 1024, dropout: 0.1, input_dropout: 0.3}
    min_count: 3
    phrases: 16000
    forecast: {sharpness: 2.0, ridge: 6.0, rank: 512}
    search: {beam: 5, max_tokens: 30}
    train: {epochs: 15, batch_size: 64, lr: 0.001, weight_decay: 0.1, average: 0.998}

caption: !drop [vanilla_v_a_s]

tables:
  left_out:
    zero_shot: the data has no video files
