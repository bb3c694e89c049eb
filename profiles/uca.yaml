# UCA: surveillance videos with captions, as I3D features. Models are narrowed to suit two cores.
render: !replace {}
data: {name: UCA, synthetic: false, root: "{data}/uca", train: [train.json], val: [val.json]}

extract:
  videos: null
  speech: []
  streams: !replace
    rgb: {kind: imported, files: "features/rgb/{id}.npy", dataset: null, family: uca-i3d-rgb, width: 1024, stride: null, normalize: true}
    flow: {kind: imported, files: "features/flow/{id}.npy", dataset: null, family: uca-i3d-flow, width: 1024, stride: null, normalize: true}

codebook: {k: 500, batch_size: 20000}
glove: {width: 128, epochs: 300, patience: 100}
captioner:
  settings:
    bimodal:
      model: {dropout: 0.1, max_width: 128, input_dropout: 0.8, word_width: 128, ffn_width: 256}
      min_count: 2
      search: {beam: 5, max_tokens: 50, length_power: 1.5, no_repeat: 2}
      train: {epochs: 14, batch_size: 64, lr: 2e-3, warmup_epochs: 1, schedule: constant, clip_norm: 1, average: 0.99, unscored_epochs: 11}
    single:
      model: {layers: 2, dropout: 0.1, max_width: 128, input_dropout: 0.8, ffn_width: 256}
      min_count: 2
      search: {beam: 5, max_tokens: 50, length_power: 1.5, no_repeat: 2}
      train: {epochs: 14, batch_size: 64, lr: 2e-3, warmup_epochs: 1, schedule: constant, clip_norm: 1, average: 0.99, unscored_epochs: 11}
    vanilla:
      model: {dropout: 0.1, max_width: 128, input_dropout: 0.8, ffn_width: 256}
      min_count: 2
      search: {beam: 5, max_tokens: 50, length_power: 1.5, no_repeat: 2}
      train: {epochs: 14, batch_size: 64, lr: 2e-3, warmup_epochs: 1, schedule: constant, clip_norm: 1, average: 0.99, unscored_epochs: 11}
  models: !keep [visual_only, vanilla_v]
anchors:
  settings:
    anchors: [32, 16]
    heads: 5
    head: {dropout: 0.1}
    train: {epochs: 6, lr: 1e-3}
  models: !drop [bmt_v_a]

teacher_data: !replace
  # Its spans are on some of UCA's own training videos.
  anomaly:
    root: "{data}/anomaly"
    layout: activitynet
    annotations: [annotations.json]
    subsets: null
    heldout: 0.2
    videos: null
    streams:
      rgb: {kind: imported, files: "features/rgb/{id}.npy", dataset: null, family: uca-i3d-rgb, width: 1024, stride: null, normalize: true}
      flow: {kind: imported, files: "features/flow/{id}.npy", dataset: null, family: uca-i3d-flow, width: 1024, stride: null, normalize: true}
    max_skipped: 0.0
  # These two come from another I3D extraction, at another scale. They are declared one family with
  # UCA's, and each set is standardised by its own moments.
  youtube-highlights:
    root: "{data}/youtube-highlights"
    layout: activitynet
    annotations: [annotations.json]
    subsets: null
    heldout: 0.2
    videos: null
    streams:
      rgb: {kind: imported, files: "features/rgb/{id}.npy", dataset: null, family: uca-i3d-rgb, width: 1024, stride: null, normalize: true}
      flow: {kind: imported, files: "features/flow/{id}.npy", dataset: null, family: uca-i3d-flow, width: 1024, stride: null, normalize: true}
    max_skipped: 0.0
  tvsum:
    root: "{data}/tvsum"
    layout: activitynet
    annotations: [annotations.json]
    subsets: null
    heldout: 0.2
    videos: null
    streams:
      rgb: {kind: imported, files: "features/rgb/{id}.npy", dataset: null, family: uca-i3d-rgb, width: 1024, stride: null, normalize: true}
      flow: {kind: imported, files: "features/flow/{id}.npy", dataset: null, family: uca-i3d-flow, width: 1024, stride: null, normalize: true}
    max_skipped: 0.0
bmn:
  input: rgb+flow
  model: {length: 32, width: 64, dilations: [1, 2, 4, 8], dropout: 0.1, samples: 8, sampled_width: 64, map_width: 32}
teacher:
  train: {epochs: 9, batch_size: 8, lr: 1e-3}
student:
  train: {epochs: 5, batch_size: 32, lr: 2e-3}
  models:
    kdpg: {teachers: [anomaly, youtube-highlights, tvsum], gate: learned}
    averaged: {teachers: [anomaly, youtube-highlights, tvsum], gate: averaged}
    without_own_labels: {teachers: [youtube-highlights, tvsum], gate: learned}
supervised_bmn:
  supervised: {epochs: 5, batch_size: 16, lr: 2e-3}
text_features: {weights: "hf://google-bert/bert-base-uncased"}
# UCA comes without frames, so there is nothing for still images to stand in for.
image_features: !replace {}
pretrained_matcher: !replace {}
matcher:
  settings:
    input: rgb+flow
    model: {width: 128, heads: 4, ffn_width: 128, dropout: 0.025, max_frames: 32, max_tokens: 64}
    train: {epochs: 8, batch_size: 32, lr: 1e-3, precision: auto}
embed: !drop [pcm]
pairing:
  pairwise: {matcher: matcher/plain}
lstm:
  model: {width: 128, dropout: 0.3, max_frames: 16}
  min_count: 3
paragraph_lstm:
  vanilla: {epochs: 4, batch_size: 16, lr: 3e-3, clip_norm: 1}
pair_lstm:
  train: {epochs: 4, batch_size: 64, lr: 3e-3, clip_norm: 1}

align:
  best-weak: {components: 64}
finder:
  settings:
    model: {components: 64, members: 3, layers: 4, content_dropout: 0.85}
    choice: {recall_weight: 0.35, lone_worth: 0.9}
    train: {epochs: 20, weight_decay: 0.2, unscored_epochs: 14}
teller:
  settings:
    model: {components: 192, width: 128, layers: 2, heads: 4, ffn_width: 256, dropout: 0.1, input_dropout: 0.8}
    min_count: 3
    phrases: 6000
    forecast: {sharpness: 3.0, ridge: 10.0, rank: 256}
    search: {beam: 12, max_tokens: 30}
    consensus: {fluency: 0.004}
    train: {epochs: 10, batch_size: 48, lr: 0.003, average: 0.99, unscored_epochs: 6}

caption: !drop [bmt_v_a, vanilla_v_a, vanilla_v_a_s]

tables:
  left_out:
    zero_shot: the data has no video files
  show:
    wu-1:
      rows: !replace
        anomaly: {label: Anomaly teacher}
        youtube-highlights: {label: YouTube Highlights teacher}
        tvsum: {label: TVSum teacher}
        kdpg: {label: KDPG}
      compare: [[kdpg, anomaly], [kdpg, youtube-highlights], [kdpg, tvsum], [kdpg, blind]]
    wu-3:
      rows:
        without_own_labels: {label: KDPG without the anomaly teacher}
