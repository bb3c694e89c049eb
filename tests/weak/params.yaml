# The stages of Wu et al. on a few rendered videos, with one stream.
seed: 0
distributed: {processes: 1, machines: 1}
trial: {steps: null, val_videos: null, taught_videos: null}
render:
  demo: {seed: 0, train_videos: 16, val_videos: 4, teacher_videos: 5, images: 12, side: 32, fps: 2}
data: {name: Shapes, synthetic: true, root: data/demo/captions, train: [train.json], val: [val_1.json], heldout: 0.2, word_vectors: null}
extract:
  videos: videos
  streams:
    frames: {kind: image, weights: "seed:3", precision: float32, normalize: true, fps: 1, network: {size: 16, base_channels: 8, stages: 1}}
teacher_data:
  action: {root: data/demo/action, layout: activitynet, annotations: [annotations.json], subsets: null, heldout: 0.2, videos: videos, streams: {}, max_skipped: 0.0}
  highlight: {root: data/demo/highlight, layout: activitynet, annotations: [annotations.json], subsets: [training], heldout: 0.2, videos: videos, streams: {}, max_skipped: 0.0}
bmn:
  input: frames
  model: {length: 16, width: 8, dilations: [1], dropout: 0.1, samples: 4, sampled_width: 8, map_width: 8}
  soft_nms: {keep: 10, sigma: 0.4, low: 0.5, high: 0.9}
  selection: {max_overlap: 0.5, min_score: 0.1, sentence_quantile: 0.75, max_length: 2}
teacher:
  train: {epochs: 3, batch_size: 2, lr: 1e-2, optimizer: sgd}
student:
  loss: {suppression: 0.2, min_weight: 0.01, normalize_suppression: true, adapters: true, soft_labels: true, pair_weight: 1}
  train: {epochs: 3, batch_size: 8, lr: 1e-2}
  models:
    kdpg: {teachers: [action, highlight], gate: learned}
supervised_bmn:
  supervised: {epochs: 2, batch_size: 8, lr: 1e-2}
text_features: {weights: null, layers: 2}
image_features:
  stills: {root: data/demo/images, captions: captions.json, images: images, stream: frames, count: 10}
matcher:
  settings:
    input: frames
    model: {width: 8, heads: 2, ffn_width: 8, dropout: 0.1, max_frames: 16, max_tokens: 32}
    loss: {margin: 0.2, cycle_weight: 0.01, cycle_distance: mean}
    train: {epochs: 3, batch_size: 8, lr: 1e-2}
  models:
    plain: {}
pretrained_matcher:
  pcm:
    images: stills
    pseudo_videos: {images: [2, 3], repeats: [3, 8], noise: 0.1}
    train: {epochs: 2, batch_size: 4, lr: 1e-2}
embed:
  pcm: {matcher: pretrained_matcher/pcm}
pairing:
  pairwise: {student: kdpg, matcher: pretrained_matcher/pcm, rounds: 2}
lstm:
  input: frames
  model: {width: 8, dropout: 0.1, max_frames: 8}
  search: {beam: 2, max_tokens: 8}
  min_count: 1
paragraph_lstm:
  vanilla: {epochs: 2, batch_size: 8, lr: 1e-2}
pair_lstm:
  train: {epochs: 3, batch_size: 32, lr: 1e-2}
  models:
    ecg: {pairs: pairwise, start: vanilla}
recipes:
  weak: {proposer: pairing/pairwise, captioner: pair_lstm/ecg, paper: wu}
