# Every setting of a run. A block is named as the stage that reads it; docs/pipeline.md lists them.
seed: 0

# Each network trains in so many processes on each of so many machines, under torchrun.
distributed: {processes: 1, machines: 1}
rendezvous: null # HOST:PORT of the first machine, if there are several

# Caps for a quick first run on large data. Its scores mean nothing.
trial: {steps: null, val_videos: null, taught_videos: null}

# ---- Data ----

# Synthetic sets, each rendered into data/NAME.
render:
  demo: {seed: 0, train_videos: 400, val_videos: 100, teacher_videos: 60, images: 400, side: 64, fps: 5}

data:
  name: Shapes
  synthetic: true
  root: data/demo/captions # the other paths here and under `extract` are within it
  train: [train.json] # further files are further annotations of the same videos
  val: [val_1.json, val_2.json]
  split: null # without val files, {val: 0.2, seed: 0} draws them from train
  heldout: 0.05 # the share of train that checkpoints are chosen on
  word_vectors: null # a GloVe text file

extract:
  videos: videos
  speech: ["speech/{id}.vtt", "speech/{id}.srt"]
  executor: local
  ray_address: null
  max_skipped: 0.0
  streams:
    # Random weights keep more of a picture when the network is shallow and wide.
    rgb:
      kind: i3d
      weights: seed:1 # a seed is for synthetic data alone
      precision: float32
      pca: null
      normalize: true
      fps: 5
      window: 5
      stride: 5
      short_side: 64
      crop: 64
      crops: 1
      network: {variant: standard, depth: 50, base_channels: 16, stages: 2, stage_blocks: 1, stem_kernel: [1, 7, 7], pooling: mean}
    flow:
      kind: flow
      weights: seed:2
      precision: float32
      pca: null
      normalize: true
      fps: 5
      window: 5
      stride: 5
      short_side: 32
      crop: 32
      crops: 1
      bound: 1.0 # pixels a frame
      network: {variant: standard, depth: 50, base_channels: 16, stages: 2, stage_blocks: 1, stem_kernel: [3, 7, 7], pooling: mean}
    frames:
      kind: image
      weights: seed:3
      precision: float32
      pca: null
      normalize: true
      fps: 1
      network: {size: 32, base_channels: 64, stages: 2, stage_blocks: 1, pooling: mean}
    audio:
      kind: imported
      files: "audio/{id}.npy"
      dataset: null
      family: demo-audio
      width: 128
      stride: 0.96
      normalize: true

# ---- Estevam et al. ----

codebook:
  stream: rgb
  k: 200
  batch_size: 2048
  epochs: 5

cooccurrence:
  window: 5 # clips on each side
  weighting: distance # or count, position

glove:
  width: 64
  max_count: 20
  power: 0.75
  lr: 0.05
  batch_size: 2048
  epochs: 100
  patience: 20
  vectors: sum # or word

captioner:
  settings:
    bimodal:
      model: {kind: bimodal, layers: 1, heads: 4, dropout: 0.0, max_width: 64, input_dropout: 0.0, word_width: 64, attention_width: null, ffn_width: 128, generator_layers: 1}
      pretrained_words: false
      min_count: 1
      smoothing: 0.1
      early_stop: likelihood # or meteor
      search: {beam: 1, max_tokens: 30}
      train: {epochs: 6, batch_size: 32, lr: 4e-3, warmup_epochs: 0.5, schedule: cosine, patience: null}
    single:
      model: {kind: vanilla, layers: 2, heads: 4, dropout: 0.0, max_width: 64, input_dropout: 0.0, word_width: 32, attention_width: null, ffn_width: 128, generator_layers: 1}
      pretrained_words: false
      min_count: 1
      smoothing: 0.1
      early_stop: likelihood
      search: {beam: 1, max_tokens: 30}
      train: {epochs: 6, batch_size: 32, lr: 4e-3, warmup_epochs: 0.5, schedule: cosine, patience: null}
    vanilla:
      model: {kind: vanilla, layers: 1, heads: 4, dropout: 0.0, max_width: 64, input_dropout: 0.0, word_width: 32, attention_width: null, ffn_width: 128, generator_layers: 1}
      pretrained_words: false
      min_count: 1
      smoothing: 0.1
      early_stop: likelihood
      search: {beam: 1, max_tokens: 50}
      train: {epochs: 6, batch_size: 32, lr: 4e-3, warmup_epochs: 0.5, schedule: cosine, patience: null}
  # In an input, + sums streams and ; concatenates them.
  models:
    visual_only: {settings: single, inputs: [rgb+flow]}
    bmt_v_a: {settings: bimodal, inputs: [rgb+flow, audio]}
    vanilla_v: {settings: vanilla, inputs: [rgb+flow]}
    vanilla_v_a: {settings: vanilla, inputs: [rgb+flow, audio]}
    vanilla_v_a_s: {settings: vanilla, inputs: [rgb+flow, audio, speech]}

# The captioners that read Sm, with the settings above.
captioner_sm:
  bmt_rgb_sm: {settings: bimodal, inputs: [rgb, sm]}
  bmt_v_sm: {settings: bimodal, inputs: [rgb+flow, sm]}
  vanilla_rgb_sm: {settings: vanilla, inputs: [rgb;sm]}
  vanilla_v_sm: {settings: vanilla, inputs: [rgb+flow;sm]}

anchors:
  settings:
    anchors: [12, 6] # for the first input and the second
    heads: 3
    kernels: {} # by stream; otherwise they come from the events' lengths
    head: {width: 64, dropout: 0.0, negative_weight: 100, proposals: 100, global_ranking: true}
    # Of `min_scores`, the one whose events have the best held-out F1 is kept.
    selection: {max_overlap: 0.3, max_events: 12, min_scores: [0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95]}
    train: {epochs: 5, batch_size: 16, lr: 4e-3, warmup_epochs: 0.5, schedule: cosine, patience: null}
  models:
    visual_only: {captioner: captioner/visual_only}
    bmt_v_a: {captioner: captioner/bmt_v_a}
    bmt_rgb_sm: {captioner: captioner_sm/bmt_rgb_sm}
    bmt_v_sm: {captioner: captioner_sm/bmt_v_sm}

# ---- Wu et al. ----

# One teacher a set. `videos` go through the target's backbones; `streams` lists imported features.
teacher_data:
  activity: {root: data/demo/activity, layout: activitynet, annotations: [annotations.json], subsets: null, heldout: 0.2, videos: videos, streams: {}, max_skipped: 0.0}
  action: {root: data/demo/action, layout: activitynet, annotations: [annotations.json], subsets: null, heldout: 0.2, videos: videos, streams: {}, max_skipped: 0.0}
  highlight: {root: data/demo/highlight, layout: activitynet, annotations: [annotations.json], subsets: null, heldout: 0.2, videos: videos, streams: {}, max_skipped: 0.0}

# The network of the teachers, the students and the supervised model.
bmn:
  input: rgb
  model: {length: 40, width: 32, dilations: [1, 2], dropout: 0.0, samples: 8, sampled_width: 32, map_width: 16}
  soft_nms: {keep: 100, sigma: 0.4, low: 0.5, high: 0.9}
  # The most events is that quantile of the training paragraphs' sentence counts; an event
  # lasts at most `max_length` times the video divided by their mean.
  selection: {max_overlap: 0.5, min_score: 0.1, sentence_quantile: 0.75, max_length: 2}

teacher:
  train: {epochs: 20, batch_size: 8, lr: 5e-3, optimizer: adam, warmup_epochs: 1, schedule: cosine, precision: float32}

student:
  # With the three switches false, this is the loss as printed.
  loss: {suppression: 0.2, min_weight: 0.01, normalize_suppression: true, adapters: true, soft_labels: true, pair_weight: 1}
  train: {epochs: 5, batch_size: 16, lr: 5e-3, warmup_epochs: 0.5, schedule: cosine, precision: float32}
  models:
    kdpg: {teachers: [activity, action, highlight], gate: learned}
    averaged: {teachers: [activity, action, highlight], gate: averaged}
    # On ActivityNet, the activity teacher's labels are on the target's own training videos.
    without_own_labels: {teachers: [action, highlight], gate: learned}

supervised_bmn:
  supervised: {epochs: 5, batch_size: 16, lr: 5e-3, optimizer: adam, warmup_epochs: 0.5, schedule: cosine, precision: float32}

text_features:
  weights: null # or hf://google-bert/bert-base-uncased; with null, matchers learn their own embeddings
  layers: 2

image_features:
  stills: {root: data/demo/images, captions: captions.json, images: images, stream: frames, count: 50000}

matcher:
  settings:
    input: frames
    model: {width: 48, heads: 2, ffn_width: 48, dropout: 0.0, max_frames: 16, max_tokens: 32}
    loss: {margin: 0.2, cycle_weight: 0.01, cycle_distance: mean} # as printed: 1 and sum
    train: {epochs: 10, batch_size: 32, lr: 3e-3, weight_decay: 2e-5, warmup_epochs: 1, schedule: cosine, patience: null, precision: float32}
  models:
    plain: {}

pretrained_matcher:
  pcm:
    images: stills
    pseudo_videos: {images: [2, 6], repeats: [3, 8], noise: 0.1}
    train: {epochs: 20, batch_size: 25, lr: 3e-3, weight_decay: 2e-5, warmup_epochs: 1, precision: float32}

embed:
  plain: {matcher: matcher/plain}
  pcm: {matcher: pretrained_matcher/pcm}

pairing:
  pairwise: {student: kdpg, matcher: pretrained_matcher/pcm, rounds: 1}

lstm:
  input: rgb+flow
  model: {width: 64, dropout: 0.0, max_frames: 16}
  search: {beam: 5, max_tokens: 30}
  min_count: 1

paragraph_lstm:
  vanilla: {epochs: 6, batch_size: 32, lr: 1e-2, warmup_epochs: 0.5, schedule: cosine, patience: null, precision: float32}

pair_lstm:
  train: {epochs: 6, batch_size: 64, lr: 1e-2, warmup_epochs: 0.5, schedule: cosine, patience: null, precision: float32}
  models:
    ecg: {pairs: pairwise, start: vanilla}
    pairs_only: {pairs: pairwise, start: null}

# ---- Our recipes ----

# best-weak: time the sentences of each paragraph, then train as `best` does.
align:
  best-weak:
    inputs: [rgb, flow]
    cells: 32
    components: 32
    words: 500 # the commonest, whose look is learned
    length_spread: 0.6 # of the log of a span's length
    cohesion: 4.0 # the weight of looking uniform
    matching: 8.0 # the weight of showing what the sentence says
    ridge: 0.02
    rounds: 3

finder:
  settings:
    inputs: [rgb, flow]
    model: {cells: 32, components: 32, members: 1, width: 48, layers: 3, dropout: 0.1, content_dropout: 0.3}
    choice:
      recall_weight: 0.4 # more gives more events
      lone_worth: 1.0 # less gives fewer stories of one event
      max_events: 12
    proposals: 10 # the top ones, which `predict` also captions
    train: {epochs: 10, batch_size: 16, lr: 0.005, optimizer: adamw, weight_decay: 0.05, schedule: cosine, warmup_epochs: 1, average: 0.98}
  models:
    best: {events: data/prepared/events}
    best-weak: {events: data/aligned/best-weak}

teller:
  settings:
    inputs: [rgb, flow]
    model: {components: 64, width: 64, layers: 1, heads: 2, ffn_width: 128, dropout: 0.0, input_dropout: 0.1}
    min_count: 1
    phrases: 2000
    forecast: {sharpness: 1.0, context: 1.0, ridge: 1.0, rank: 128}
    search: {beam: 4, max_tokens: 20}
    consensus: # null decodes the likeliest sentence
      offers: 8 # next words tried
      min_odds: 0.03 # of a word, against the likeliest
      min_ending: 0.45 # the chance that a sentence is complete
      fluency: 0.01
      orders: [1, 1, 1, 1] # the worth of phrases of one to four words
      rarity: 1.0
      brevity: 0.5
      length_fit: 1.0
    train: {epochs: 12, batch_size: 32, lr: 0.005, optimizer: adamw, weight_decay: 0.2, schedule: cosine, warmup_epochs: 0.5, average: 0.98}
  models:
    best: {events: data/prepared/events}
    best-weak: {events: data/aligned/best-weak}

# Trained parts with an inference setting changed.
ablation:
  likeliest: {proposer: finder/best, captioner: teller/best, changes: {consensus: null}}
  one-by-one: {proposer: finder/best, captioner: teller/best, changes: {selection: {max_overlap: 0.0, min_score: 0.5, max_events: 12}}}
  weak-finder: {proposer: finder/best-weak, captioner: teller/best, changes: {}}
  weak-teller: {proposer: finder/best, captioner: teller/best-weak, changes: {}}

# ---- From models to scores ----

# Rows of the tables: a captioner on a file of proposals.
caption:
  visual_only: {paper: estevam, captioner: captioner/visual_only, proposals: data/proposals/estevam/visual_only.json}
  bmt_v_a: {paper: estevam, captioner: captioner/bmt_v_a, proposals: data/proposals/estevam/bmt_v_a.json}
  bmt_rgb_sm: {paper: estevam, captioner: captioner_sm/bmt_rgb_sm, proposals: data/proposals/estevam/bmt_rgb_sm.json}
  bmt_v_sm: {paper: estevam, captioner: captioner_sm/bmt_v_sm, proposals: data/proposals/estevam/bmt_v_sm.json}
  vanilla_v: {paper: estevam, captioner: captioner/vanilla_v, proposals: data/proposals/estevam/bmt_v_sm.json}
  vanilla_v_a: {paper: estevam, captioner: captioner/vanilla_v_a, proposals: data/proposals/estevam/bmt_v_sm.json}
  vanilla_v_a_s: {paper: estevam, captioner: captioner/vanilla_v_a_s, proposals: data/proposals/estevam/bmt_v_sm.json}
  vanilla_rgb_sm: {paper: estevam, captioner: captioner_sm/vanilla_rgb_sm, proposals: data/proposals/estevam/bmt_rgb_sm.json}
  vanilla_v_sm: {paper: estevam, captioner: captioner_sm/vanilla_v_sm, proposals: data/proposals/estevam/bmt_v_sm.json}
  ecg: {paper: wu, captioner: pair_lstm/ecg, proposals: data/proposals/wu/pairwise.json}
  vanilla: {paper: wu, captioner: paragraph_lstm/vanilla, proposals: data/proposals/wu/pairwise.json}
  pairs_only: {paper: wu, captioner: pair_lstm/pairs_only, proposals: data/proposals/wu/pairwise.json}

# Baseline rows that need no training, only video files. Off here: they download a model.
zero_shot: {}

# Each becomes a bundle in models/NAME.
recipes:
  semantic: {proposer: anchors/bmt_v_sm, captioner: captioner_sm/vanilla_v_sm, paper: estevam}
  weak: {proposer: pairing/pairwise, captioner: pair_lstm/ecg, paper: wu}
  best: {proposer: finder/best, captioner: teller/best, paper: ours}
  best-weak: {proposer: finder/best-weak, captioner: teller/best-weak, paper: ours}

score: {variant: 2018, tious: [0.3, 0.5, 0.7, 0.9], max_proposals: 1000}

# ---- Tables, figures and the page ----

# Proposals of other systems, to score or to caption: bi_sst: {paper: estevam, file: PATH}
supplied: {}

evaluate:
  variants: [2018, 2021] # of the evaluator; the second adds a METEOR column
  tious: [0.3, 0.5, 0.7, 0.9]
  videos: data/prepared/videos/val_1.json # all of them; or an annotation file that names a subset
  resamples: 1000

tables:
  # Why a row, or the missing rows of a table or paper, are absent, where no stream is lacking.
  left_out:
    mdvc_bi_sst: no file of Bi-SST's proposals was supplied
    bi_sst: no file of its proposals was supplied
    zero_shot: it downloads a model, so it is off by default
  show:
    estevam-1:
      title: Bi-modal captioners
      paper: estevam
      columns: [gt.bleu_3, gt.bleu_4, gt.meteor, learned.bleu_3, learned.bleu_4, learned.meteor]
      rows:
        visual_only: {label: Visual only}
        bmt_v_a: {label: BMT V+A, needs: [audio]}
        mdvc_bi_sst: {label: "MDVC, Bi-SST proposals", needs: [audio, speech], take: {gt: vanilla_v_a_s}}
        bmt_rgb_sm: {label: BMT RGB+Sm}
        bmt_v_sm: {label: BMT V+Sm, needs: [flow]}
      compare: [[bmt_v_sm, visual_only], [bmt_v_sm, bmt_v_a], [bmt_v_sm, bmt_rgb_sm]]
    estevam-2:
      title: Anchor proposals
      paper: estevam
      columns: [proposals.precision, proposals.recall, proposals.f1]
      rows:
        visual_only: {label: Visual only}
        bmt_v_a: {label: BMT V+A, needs: [audio]}
        bmt_rgb_sm: {label: BMT RGB+Sm}
        bmt_v_sm: {label: BMT V+Sm, needs: [flow]}
      compare: [[bmt_v_sm, visual_only], [bmt_v_sm, bmt_v_a], [bmt_v_sm, blind]]
    estevam-3:
      title: Inputs of the vanilla captioner
      paper: estevam
      columns: [gt.bleu_3, gt.bleu_4, gt.meteor, gt.rouge_l, gt.cider,
                learned.bleu_3, learned.bleu_4, learned.meteor, learned.rouge_l, learned.cider]
      rows:
        vanilla_v: {label: V}
        vanilla_v_a: {label: V+A, needs: [audio]}
        vanilla_v_a_s: {label: V+A+S, needs: [audio, speech]}
        vanilla_rgb_sm: {label: RGB+Sm}
        vanilla_v_sm: {label: V+Sm, needs: [flow]}
      compare: [[vanilla_v_sm, vanilla_v], [vanilla_v_a, vanilla_v]]
    estevam-4:
      title: Sm against earlier systems
      paper: estevam
      columns: [gt.bleu_3, gt.bleu_4, gt.meteor, learned.bleu_3, learned.bleu_4, learned.meteor]
      rows:
        bmt_v_a: {label: BMT, needs: [audio]}
        mdvc_bi_sst: {label: MDVC, needs: [audio, speech], take: {gt: vanilla_v_a_s}}
        vanilla_rgb_sm: {label: RGB+Sm}
        vanilla_v_sm: {label: V+Sm, needs: [flow]}
      compare: [[vanilla_v_sm, bmt_v_a], [vanilla_v_sm, blind]]
    wu-1:
      title: Teachers and their student
      paper: wu
      columns: [ranking.ar_100, ranking.auc]
      rows:
        activity: {label: Activity teacher}
        action: {label: Action teacher}
        highlight: {label: Highlight teacher}
        kdpg: {label: KDPG}
      compare: [[kdpg, activity], [kdpg, action], [kdpg, highlight], [kdpg, blind]]
    wu-2:
      title: Captions learned without timestamps
      paper: wu
      columns: [learned.meteor, learned.cider, learned.bleu_1, learned.bleu_2, learned.bleu_3, learned.bleu_4]
      rows:
        ecg: {label: ECG}
      compare: [[ecg, blind]]
    wu-3:
      title: Gate and pairwise refinement
      paper: wu
      columns: [ranking.ar_100, ranking.auc]
      rows:
        supervised: {label: Fully supervised BMN}
        averaged: {label: Averaged weights}
        kdpg: {label: KDPG}
        without_own_labels: {label: KDPG without the activity teacher}
        pairwise: {label: KDPG + pairwise}
      compare: [[kdpg, averaged], [pairwise, kdpg], [without_own_labels, kdpg]]
    wu-4:
      title: Training the Attention-LSTM
      paper: wu
      columns: [learned.meteor, learned.cider, learned.bleu_1, learned.bleu_2, learned.bleu_3, learned.bleu_4]
      rows:
        vanilla: {label: Paragraphs only}
        pairs_only: {label: Pairs only}
        ecg: {label: ECG}
      compare: [[ecg, vanilla], [ecg, pairs_only]]
    wu-5:
      title: Matching videos and paragraphs
      paper: wu
      columns: [to_text.r_1, to_text.medr, to_video.r_1, to_video.medr]
      rows:
        plain: {label: PCM without image pretraining}
        pcm: {label: PCM, needs: [frames]}
      compare: [[pcm, plain]]
    recipes:
      title: The recipes side by side
      paper: ours
      columns: [events.meteor, events.cider, events.soda_c, events.precision, events.recall, events.f1]
      rows:
        best: {label: best}
        semantic: {label: semantic}
        best-weak: {label: best-weak}
        weak: {label: weak}
        zero_shot: {label: Zero-shot}
      compare: [[best, semantic], [best-weak, weak], [best, blind], [best-weak, blind]]
    ablation:
      title: What each part of best adds
      paper: ours
      columns: [events.meteor, events.cider, events.soda_c, events.precision, events.recall, events.f1]
      rows:
        best: {label: best}
        likeliest: {label: Likeliest sentences}
        one-by-one: {label: Events taken one by one}
        weak-finder: {label: Finder without timestamps}
        weak-teller: {label: Teller without timestamps}
        best-weak: {label: best-weak}
      compare: [[best, likeliest], [best, one-by-one], [best, weak-finder], [best, weak-teller]]

figures:
  codebook_videos: [] # two ids; by default, the validation videos that share the most codewords
  codebook_seconds: 28 # of each
  timeline_videos: [] # by default, the one of median score

page:
  title: Dense video captioning with eventcap
  examples: 3 # each of the best, the worst and random videos
  thumbnails: 8 # for each example
