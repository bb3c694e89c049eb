# A folder of your own: videos and their annotations, which `init` finds. Sized for a laptop.
render: !replace {}
data: {name: Videos, synthetic: false, root: "{data}", train: [], val: []}

# One per-frame stream feeds both the codebook of `semantic` and the matching of `weak`.
extract:
  videos: videos
  speech: []
  streams: !replace
    frames: {kind: image, weights: "hf://microsoft/xclip-base-patch32", network: null, fps: 1.0, precision: auto, pca: null, normalize: true}

codebook: {stream: frames, k: 64}
captioner:
  settings:
    bimodal:
      model: {dropout: 0.1, max_width: 128, input_dropout: 0.4, word_width: 128, ffn_width: 256}
      train: {epochs: 6, lr: 2e-3}
    vanilla:
      model: {dropout: 0.1, max_width: 192, input_dropout: 0.4, ffn_width: 384}
      search: {max_tokens: 30}
      train: {epochs: 10, lr: 1.5e-3}
  models: !replace
    vanilla_v: {settings: vanilla, inputs: [frames]}
captioner_sm: !replace
  bmt_v_sm: {settings: bimodal, inputs: [frames, sm]}
  vanilla_v_sm: {settings: vanilla, inputs: [frames;sm]}
anchors:
  settings:
    head: {dropout: 0.1}
    train: {epochs: 20, batch_size: 8, lr: 2e-3}
  models: !keep [bmt_v_sm]

# The `weak` recipe is off until a teacher's set is listed (docs/weak.md); the matcher still runs.
teacher_data: !replace {}
bmn: {input: frames}
student:
  models: !replace {}
supervised_bmn: !replace {}
text_features: {weights: "hf://google-bert/bert-base-uncased"}
# To pretrain on captioned images, give each of these three an entry:
#   image_features: {stills: {root: PATH, captions: captions.json, images: images, stream: frames, count: 50000}}
#   pretrained_matcher: {pcm: {images: stills, pseudo_videos: {images: [2, 6], repeats: [5, 20], noise: 0.1},
#                              train: {epochs: 15, batch_size: 32, lr: 1e-3, warmup_epochs: 1}}}
#   embed: {pcm: {matcher: pretrained_matcher/pcm}}
image_features: !replace {}
pretrained_matcher: !replace {}
embed: !drop [pcm]
matcher:
  settings:
    input: frames
    model: {width: 128, heads: 4, ffn_width: 128, dropout: 0.025, max_frames: 16, max_tokens: 64}
    train: {epochs: 25, batch_size: 32, lr: 1e-3, precision: auto}
pairing: !replace {}
lstm: {input: frames}
paragraph_lstm: !replace {}
pair_lstm:
  models: !replace {}

align:
  best-weak: {inputs: [frames], cells: 64, components: 64}
finder:
  settings:
    inputs: [frames]
    model: {cells: 64, components: 128, members: 2, layers: 4, content_dropout: 0.9}
    train: {epochs: 30, min_steps: 10, batch_size: 8, weight_decay: 0.2, unscored_epochs: 20}
teller:
  settings:
    inputs: [frames]
    model: {components: 256, width: 128, layers: 2, heads: 4, ffn_width: 256, dropout: 0.1, input_dropout: 0.5}
    min_count: 2
    phrases: 6000
    # context: 0 suits videos that are cut from unrelated clips, and 1 those of one scene.
    forecast: {sharpness: 1.5, context: 0.0, ridge: 0.5, rank: 256}
    search: {beam: 8, max_tokens: 24}
    consensus: {fluency: 0.02}
    train: {epochs: 10, min_steps: 5, batch_size: 48, lr: 0.003, average: 0.99}

caption: !keep [bmt_v_sm, vanilla_v, vanilla_v_sm]
recipes: !drop [weak]

zero_shot:
  zero_shot:
    backbone: hf://microsoft/resnet-50
    fps: 2.0
    penalty: 1.6  # higher gives fewer events
    shortest_seconds: 2.0
    longest_seconds: 60.0
    vlm: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
    frames: 3  # of each event
    prompt: Provide a one-sentence caption for the provided video.
    max_tokens: 36
    precision: auto

tables:
  left_out:
    wu: it needs teachers, and no teacher's set is given
    weak: it needs teachers, and no teacher's set is given
    pcm: no captioned images are given
