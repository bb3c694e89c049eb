# The demo at its smallest, with about one stage of each kind: for tests, not for scores.
render:
  demo: {train_videos: 24, val_videos: 6, teacher_videos: 5, images: 24}
data: {name: Tiny shapes, heldout: 0.1}

codebook: {k: 16}
glove: {width: 8, epochs: 10}
captioner:
  settings:
    bimodal: {model: {max_width: 16, word_width: 16, ffn_width: 16}, train: {epochs: 2}}
    vanilla: {model: {max_width: 16, ffn_width: 16}, search: {max_tokens: 15}, early_stop: meteor, train: {epochs: 2}}
  models: !keep [vanilla_v_a_s]
captioner_sm: !keep [bmt_v_sm, vanilla_v_sm]
anchors:
  settings: {head: {width: 8, proposals: 10}, train: {epochs: 2}}
  models: !keep [bmt_v_sm]

teacher_data: !keep [activity, action]
bmn:
  model: {length: 16, width: 8, dilations: [1], samples: 4, sampled_width: 8, map_width: 8}
  soft_nms: {keep: 10}
teacher: {train: {epochs: 2}}
student:
  train: {epochs: 2}
  models: !replace
    kdpg: {teachers: [activity, action], gate: learned}
supervised_bmn: {supervised: {epochs: 2}}
matcher:
  settings: {model: {width: 16, ffn_width: 16}, train: {epochs: 2}}
pretrained_matcher: {pcm: {train: {epochs: 2}}}
embed: !keep [pcm]
lstm: {model: {width: 16}, search: {beam: 2, max_tokens: 10}}
paragraph_lstm: {vanilla: {epochs: 2}}
pair_lstm: {train: {epochs: 2}, models: !keep [ecg]}

finder:
  settings: {model: {cells: 12, width: 16, layers: 1}, proposals: 5, train: {epochs: 2}}
  models: !keep [best-weak]
teller:
  settings: {model: {components: 16, width: 16, ffn_width: 32}, search: {beam: 2, max_tokens: 12}, train: {epochs: 2}}
  models: !keep [best-weak]
ablation: !replace
  likeliest: {proposer: finder/best-weak, captioner: teller/best-weak, changes: {consensus: null}}

caption: !keep [vanilla_v_a_s, ecg]
recipes: !keep [semantic, weak, best-weak]

evaluate: {variants: [2018], resamples: 100}
tables:
  left_out:
    estevam: the tiny profile trains only a few rows
    wu: the tiny profile trains only a few rows
    ours: the tiny profile trains only a few rows
page: {examples: 1, thumbnails: 4}
