# Each stage is stages/NAME.py, set by the block NAME of params.yaml. A `foreach` stage exists once
# for each entry of its block. `eventcap sync` writes the code dependencies, from the imports.
# After `extract`, data/features stands for the video files: DVC takes seconds to list a large root.
stages:
  # ---- Data ----
  check:
    cmd: python -m stages.check
    deps: [stages, eventcap, params.yaml]
    outs:
      # Never restored from DVC's run cache: as the first stage to run, it starts the lock's keeper.
      - data/checked.txt: {persist: true}
  render:
    foreach: ${render}
    do:
      cmd: python -m stages.render ${key}
      params: ["render.${key}"]
      deps: [stages/__init__.py, stages/common, stages/render.py, eventcap/core, eventcap/data,
             eventcap/demo, eventcap/outputs, eventcap/segments.py, data/checked.txt]
      outs: ["data/${key}"]
  prepare:
    cmd: python -m stages.prepare
    params: [data, extract]
    deps: [stages/__init__.py, stages/common, stages/prepare.py, eventcap/core, eventcap/data,
           eventcap/features, eventcap/segments.py, data/checked.txt, "${data.root}"]
    outs:
      - data/prepared/videos
      - data/prepared/paragraphs
      - data/prepared/events
      - data/prepared/references
      - reports/data.json: {cache: false}
  word_vectors:
    cmd: python -m stages.word_vectors
    params: [data.root, data.word_vectors]
    deps: [stages/__init__.py, stages/common, stages/word_vectors.py, eventcap/core, eventcap/data,
           eventcap/segments.py, "${data.root}", data/prepared/paragraphs]
    outs: [data/prepared/word_vectors.safetensors]
  weights:
    cmd: python -m stages.weights
    params: [extract.streams, text_features.weights, zero_shot]
    deps: [stages/__init__.py, stages/common, stages/weights.py, eventcap/core, data/checked.txt]
    outs:
      - data/linked_weights/extract: {cache: false}
      - data/linked_weights/text_features: {cache: false}
      - data/linked_weights/zero_shot: {cache: false}
  extract:
    cmd: python -m stages.extract
    params: [data.root, extract]
    deps: [stages/__init__.py, stages/common, stages/extract.py, eventcap/core, eventcap/data,
           eventcap/features, eventcap/segments.py, "${data.root}", data/prepared/videos,
           data/linked_weights/extract]
    outs: [data/features]

  # ---- Estevam et al. ----
  codebook:
    cmd: python -m stages.codebook
    params: [seed, codebook]
    deps: [stages/__init__.py, stages/codebook.py, stages/common, eventcap/core, eventcap/data,
           eventcap/segments.py, eventcap/semantics/codebook.py, eventcap/semantics/descriptor.py,
           data/prepared/videos, data/features]
    outs: [models/parts/codebook.safetensors]
  cooccurrence:
    cmd: python -m stages.cooccurrence
    params: [cooccurrence]
    deps: [stages/__init__.py, stages/common, stages/cooccurrence.py, eventcap/core, eventcap/data,
           eventcap/segments.py, eventcap/semantics/cooccurrence.py,
           eventcap/semantics/descriptor.py, data/prepared/videos, data/features,
           models/parts/codebook.safetensors]
    outs: [models/parts/cooccurrence.safetensors]
  glove:
    cmd: python -m stages.glove
    params: [seed, glove]
    deps: [stages/__init__.py, stages/common, stages/glove.py, eventcap/core, eventcap/data,
           eventcap/segments.py, eventcap/semantics/glove.py, models/parts/cooccurrence.safetensors]
    outs: [models/parts/glove.safetensors]
  captioner:
    foreach: ${captioner.models}
    do:
      cmd: python -m stages.captioner ${key}
      params: [seed, distributed, trial, "captioner.settings.${item.settings}",
               "captioner.models.${key}"]
      deps: [stages/__init__.py, stages/captioner.py, stages/common,
             eventcap/captioning/captioner.py, eventcap/captioning/decoder.py,
             eventcap/captioning/encoder.py, eventcap/captioning/learning.py,
             eventcap/captioning/search.py, eventcap/captioning/transformer.py, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/scoring, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/training, data/prepared/events,
             data/prepared/word_vectors.safetensors, data/features]
      outs: ["models/parts/captioner/${key}", "reports/curves/captioner/${key}"]
  captioner_sm:
    foreach: ${captioner_sm}
    do:
      cmd: python -m stages.captioner_sm ${key}
      params: [seed, distributed, trial, "captioner.settings.${item.settings}",
               "captioner_sm.${key}"]
      deps: [stages/__init__.py, stages/captioner.py, stages/captioner_sm.py, stages/common,
             eventcap/captioning/captioner.py, eventcap/captioning/decoder.py,
             eventcap/captioning/encoder.py, eventcap/captioning/learning.py,
             eventcap/captioning/search.py, eventcap/captioning/transformer.py, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/scoring, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/training, data/prepared/events,
             data/prepared/word_vectors.safetensors, data/features,
             models/parts/codebook.safetensors, models/parts/glove.safetensors]
      outs: ["models/parts/captioner_sm/${key}", "reports/curves/captioner_sm/${key}"]
  anchors:
    foreach: ${anchors.models}
    do:
      cmd: python -m stages.anchors ${key}
      params: [seed, distributed, trial, anchors.settings, "anchors.models.${key}"]
      deps: [stages/__init__.py, stages/anchors.py, stages/common, eventcap/captioning/captioner.py,
             eventcap/captioning/decoder.py, eventcap/captioning/encoder.py,
             eventcap/captioning/search.py, eventcap/captioning/transformer.py, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/proposals/anchor_training.py,
             eventcap/proposals/anchors.py, eventcap/proposals/proposer.py, eventcap/scoring,
             eventcap/segments.py, eventcap/semantics/descriptor.py, eventcap/training,
             data/prepared/videos, data/prepared/events, data/features,
             "models/parts/${item.captioner}"]
      outs: ["models/parts/anchors/${key}", "data/proposals/estevam/${key}.json",
             "reports/curves/anchors/${key}"]

  # ---- Wu et al. ----
  teacher_data:
    foreach: ${teacher_data}
    do:
      cmd: python -m stages.teacher_data ${key}
      params: ["teacher_data.${key}", bmn.input, extract]
      deps: [stages/__init__.py, stages/common, stages/teacher_data.py, stages/weak, eventcap/core,
             eventcap/corpora, eventcap/data, eventcap/features, eventcap/modeling,
             eventcap/segments.py, eventcap/semantics/descriptor.py, "${item.root}",
             data/prepared/videos, data/features]
      outs: ["data/teachers/${key}"]
  teacher:
    foreach: ${teacher_data}
    do:
      cmd: python -m stages.teacher ${key}
      params: [seed, distributed, trial, bmn, teacher.train]
      deps: [stages/__init__.py, stages/common, stages/teacher.py, stages/weak, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/proposals/bmn.py,
             eventcap/proposals/bmn_training.py, eventcap/proposals/boundary_map.py,
             eventcap/proposals/lessons.py, eventcap/proposals/proposer.py,
             eventcap/proposals/soft_nms.py, eventcap/segments.py, eventcap/semantics/descriptor.py,
             eventcap/training, "data/teachers/${key}", data/prepared/videos,
             data/prepared/paragraphs, data/features]
      outs: ["models/parts/teacher/${key}", "data/lessons/${key}.safetensors",
             "data/proposals/wu/${key}.json", "reports/curves/teacher/${key}"]
  student:
    foreach: ${student.models}
    do:
      cmd: python -m stages.student ${key}
      params: [seed, distributed, trial, bmn, student.loss, student.train, "student.models.${key}"]
      deps: [stages/__init__.py, stages/common, stages/student.py, stages/weak, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/proposals/bmn.py,
             eventcap/proposals/bmn_training.py, eventcap/proposals/boundary_map.py,
             eventcap/proposals/distillation.py, eventcap/proposals/lessons.py,
             eventcap/proposals/proposer.py, eventcap/proposals/soft_nms.py, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/training, data/lessons,
             data/prepared/videos, data/prepared/paragraphs, data/features]
      outs: ["models/parts/student/${key}", "data/gates/wu/${key}.json",
             "data/proposals/wu/${key}.json", "reports/curves/student/${key}"]
  supervised_bmn:
    foreach: ${supervised_bmn}
    do:
      cmd: python -m stages.supervised_bmn ${key}
      params: [seed, distributed, trial, bmn, "supervised_bmn.${key}"]
      deps: [stages/__init__.py, stages/common, stages/supervised_bmn.py, stages/weak,
             eventcap/core, eventcap/data, eventcap/modeling, eventcap/proposals/bmn.py,
             eventcap/proposals/bmn_training.py, eventcap/proposals/boundary_map.py,
             eventcap/proposals/proposer.py, eventcap/proposals/soft_nms.py, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/training, data/prepared/videos,
             data/prepared/paragraphs, data/prepared/events, data/features]
      outs: ["models/parts/supervised_bmn/${key}", "data/proposals/wu/${key}.json",
             "reports/curves/supervised_bmn/${key}"]
  text_features:
    cmd: python -m stages.text_features
    params: [text_features]
    deps: [stages/__init__.py, stages/common, stages/text_features.py, stages/weak, eventcap/core,
           eventcap/data, eventcap/features, eventcap/matching, eventcap/modeling,
           eventcap/segments.py, data/prepared/paragraphs, data/linked_weights/text_features]
    outs: [data/text]
  image_features:
    foreach: ${image_features}
    do:
      cmd: python -m stages.image_features ${key}
      params: [seed, text_features, "image_features.${key}"]
      deps: [stages/__init__.py, stages/common, stages/image_features.py, stages/weak,
             eventcap/core, eventcap/corpora, eventcap/data, eventcap/features, eventcap/matching,
             eventcap/modeling, eventcap/segments.py, "${item.root}", data/features,
             data/linked_weights/text_features]
      outs: ["data/images/${key}"]
  matcher:
    foreach: ${matcher.models}
    do:
      cmd: python -m stages.matcher ${key}
      params: [seed, distributed, trial, matcher.settings]
      deps: [stages/__init__.py, stages/common, stages/matcher.py, stages/weak, eventcap/core,
             eventcap/data, eventcap/features, eventcap/matching, eventcap/modeling,
             eventcap/segments.py, eventcap/semantics/descriptor.py, eventcap/training,
             data/prepared/paragraphs, data/features, data/text]
      outs: ["models/parts/matcher/${key}", "reports/curves/matcher/${key}"]
  pretrained_matcher:
    foreach: ${pretrained_matcher}
    do:
      cmd: python -m stages.pretrained_matcher ${key}
      params: [seed, distributed, trial, matcher.settings, "pretrained_matcher.${key}"]
      deps: [stages/__init__.py, stages/common, stages/pretrained_matcher.py, stages/weak,
             eventcap/core, eventcap/data, eventcap/features, eventcap/matching, eventcap/modeling,
             eventcap/segments.py, eventcap/semantics/descriptor.py, eventcap/training,
             data/prepared/paragraphs, data/features, data/text, "data/images/${item.images}"]
      outs: ["models/parts/pretrained_matcher/${key}", "reports/curves/pretrained_matcher/${key}"]
  embed:
    foreach: ${embed}
    do:
      cmd: python -m stages.embed ${key}
      params: [trial, "embed.${key}.matcher"]
      deps: [stages/__init__.py, stages/common, stages/embed.py, stages/weak, eventcap/core,
             eventcap/data, eventcap/features, eventcap/matching, eventcap/modeling,
             eventcap/segments.py, eventcap/semantics/descriptor.py, "models/parts/${item.matcher}",
             data/prepared/references, data/features]
      outs: ["data/embeddings/wu/${key}.safetensors"]
  pairing:
    foreach: ${pairing}
    do:
      cmd: python -m stages.pairing ${key}
      params: [seed, distributed, trial, bmn, student.loss, student.train,
               "student.models.${item.student}", "pairing.${key}"]
      deps: [stages/__init__.py, stages/common, stages/pairing.py, stages/weak, eventcap/core,
             eventcap/data, eventcap/features, eventcap/matching, eventcap/modeling,
             eventcap/proposals/bmn.py, eventcap/proposals/bmn_training.py,
             eventcap/proposals/boundary_map.py, eventcap/proposals/distillation.py,
             eventcap/proposals/lessons.py, eventcap/proposals/proposer.py,
             eventcap/proposals/soft_nms.py, eventcap/segments.py, eventcap/semantics/descriptor.py,
             eventcap/training, "models/parts/student/${item.student}",
             "models/parts/${item.matcher}", data/lessons, data/text, data/prepared/videos,
             data/prepared/paragraphs, data/features]
      outs: ["models/parts/pairing/${key}", "data/pairs/${key}", "data/gates/wu/${key}.json",
             "data/proposals/wu/${key}.json", "reports/curves/pairing/${key}"]
  paragraph_lstm:
    foreach: ${paragraph_lstm}
    do:
      cmd: python -m stages.paragraph_lstm ${key}
      params: [seed, distributed, trial, lstm, "paragraph_lstm.${key}"]
      deps: [stages/__init__.py, stages/common, stages/paragraph_lstm.py, stages/weak,
             eventcap/captioning/captioner.py, eventcap/captioning/learning.py,
             eventcap/captioning/lstm.py, eventcap/captioning/search.py, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/training, data/prepared/paragraphs,
             data/features]
      outs: ["models/parts/paragraph_lstm/${key}", "reports/curves/paragraph_lstm/${key}"]
  pair_lstm:
    foreach: ${pair_lstm.models}
    do:
      cmd: python -m stages.pair_lstm ${key}
      params: [seed, distributed, trial, lstm, pair_lstm.train, "pair_lstm.models.${key}"]
      deps: [stages/__init__.py, stages/common, stages/pair_lstm.py, stages/weak,
             eventcap/captioning/captioner.py, eventcap/captioning/learning.py,
             eventcap/captioning/lstm.py, eventcap/captioning/search.py, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/training, "data/pairs/${item.pairs}",
             models/parts/paragraph_lstm, data/prepared/paragraphs, data/features]
      outs: ["models/parts/pair_lstm/${key}", "reports/curves/pair_lstm/${key}"]

  # ---- Our recipes ----
  align:
    foreach: ${align}
    do:
      cmd: python -m stages.align ${key}
      params: ["align.${key}"]
      deps: [stages/__init__.py, stages/align.py, stages/common, eventcap/core, eventcap/data,
             eventcap/modeling, eventcap/segments.py, eventcap/semantics/descriptor.py,
             eventcap/story/alignment.py, eventcap/story/timeline.py, data/prepared/paragraphs,
             data/features]
      outs: ["data/aligned/${key}"]
  finder:
    foreach: ${finder.models}
    do:
      cmd: python -m stages.finder ${key}
      params: [seed, distributed, trial, finder.settings, "finder.models.${key}"]
      deps: [stages/__init__.py, stages/common, stages/finder.py, eventcap/core, eventcap/data,
             eventcap/modeling, eventcap/proposals/proposer.py, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/story/choice.py, eventcap/story/finder.py,
             eventcap/story/finder_training.py, eventcap/story/span_network.py,
             eventcap/story/timeline.py, eventcap/training, "${item.events}", data/features]
      outs: ["models/parts/finder/${key}", "reports/curves/finder/${key}"]
  teller:
    foreach: ${teller.models}
    do:
      cmd: python -m stages.teller ${key}
      params: [seed, distributed, trial, teller.settings, "teller.models.${key}"]
      deps: [stages/__init__.py, stages/common, stages/teller.py, eventcap/captioning/captioner.py,
             eventcap/captioning/decoder.py, eventcap/captioning/learning.py,
             eventcap/captioning/search.py, eventcap/core, eventcap/data, eventcap/modeling,
             eventcap/segments.py, eventcap/semantics/descriptor.py, eventcap/story/consensus.py,
             eventcap/story/forecast.py, eventcap/story/phrases.py, eventcap/story/teller.py,
             eventcap/story/teller_training.py, eventcap/story/timeline.py, eventcap/training,
             "${item.events}", data/features]
      outs: ["models/parts/teller/${key}", "reports/curves/teller/${key}"]
  ablation:
    cmd: python -m stages.ablation
    params: [trial, ablation, data.name, data.synthetic]
    deps: [stages/__init__.py, stages/ablation.py, stages/common, eventcap/bundle.py,
           eventcap/captioning/captioner.py, eventcap/captioning/decoder.py,
           eventcap/captioning/encoder.py, eventcap/captioning/kinds.py,
           eventcap/captioning/lstm.py, eventcap/captioning/search.py,
           eventcap/captioning/transformer.py, eventcap/core, eventcap/data, eventcap/features,
           eventcap/inference, eventcap/modeling, eventcap/proposals/anchors.py,
           eventcap/proposals/bmn.py, eventcap/proposals/boundary_map.py,
           eventcap/proposals/kinds.py, eventcap/proposals/proposer.py,
           eventcap/proposals/soft_nms.py, eventcap/segments.py, eventcap/semantics/descriptor.py,
           eventcap/story/choice.py, eventcap/story/consensus.py, eventcap/story/finder.py,
           eventcap/story/forecast.py, eventcap/story/phrases.py, eventcap/story/span_network.py,
           eventcap/story/teller.py, eventcap/story/timeline.py, data/prepared/videos,
           data/features, models/parts/finder, models/parts/teller]
    outs: [data/captions/ours/ablation]

  # ---- From models to scores ----
  caption:
    foreach: ${caption}
    do:
      cmd: python -m stages.caption ${key}
      params: [trial, "caption.${key}"]
      deps: [stages/__init__.py, stages/caption.py, stages/common, eventcap/captioning/captioner.py,
             eventcap/captioning/decoder.py, eventcap/captioning/encoder.py,
             eventcap/captioning/kinds.py, eventcap/captioning/lstm.py,
             eventcap/captioning/search.py, eventcap/captioning/transformer.py, eventcap/core,
             eventcap/data, eventcap/modeling, eventcap/segments.py,
             eventcap/semantics/descriptor.py, eventcap/story/consensus.py,
             eventcap/story/forecast.py, eventcap/story/phrases.py, eventcap/story/teller.py,
             eventcap/story/timeline.py, data/prepared/videos, data/prepared/references,
             data/features, "models/parts/${item.captioner}", "${item.proposals}"]
      outs: ["data/captions/${item.paper}/${key}"]
  bundle:
    foreach: ${recipes}
    do:
      cmd: python -m stages.bundle ${key}
      params: [data.name, data.synthetic, extract, "recipes.${key}"]
      deps: [stages/__init__.py, stages/bundle.py, stages/common, eventcap/bundle.py, eventcap/core,
             eventcap/data, eventcap/features, eventcap/modeling, eventcap/segments.py,
             eventcap/semantics/descriptor.py, data/prepared/videos, data/features,
             "models/parts/${item.proposer}", "models/parts/${item.captioner}"]
      outs: ["models/${key}"]
  predict:
    foreach: ${recipes}
    do:
      cmd: python -m stages.predict ${key}
      params: [trial, data.root, extract.videos]
      deps: [stages/__init__.py, stages/common, stages/predict.py, eventcap/bundle.py,
             eventcap/captioning/captioner.py, eventcap/captioning/decoder.py,
             eventcap/captioning/encoder.py, eventcap/captioning/kinds.py,
             eventcap/captioning/lstm.py, eventcap/captioning/search.py,
             eventcap/captioning/transformer.py, eventcap/core, eventcap/data, eventcap/features,
             eventcap/inference, eventcap/modeling, eventcap/proposals/anchors.py,
             eventcap/proposals/bmn.py, eventcap/proposals/boundary_map.py,
             eventcap/proposals/kinds.py, eventcap/proposals/proposer.py,
             eventcap/proposals/soft_nms.py, eventcap/segments.py, eventcap/semantics/descriptor.py,
             eventcap/story/choice.py, eventcap/story/consensus.py, eventcap/story/finder.py,
             eventcap/story/forecast.py, eventcap/story/phrases.py, eventcap/story/span_network.py,
             eventcap/story/teller.py, eventcap/story/timeline.py, data/prepared/videos,
             data/prepared/references, data/features, "models/${key}"]
      outs: ["data/predictions/${key}", "reports/predictions/${key}.json"]
  zero_shot:
    foreach: ${zero_shot}
    do:
      cmd: python -m stages.zero_shot ${key}
      params: [trial, data.root, extract.videos, "zero_shot.${key}"]
      deps: [stages/__init__.py, stages/common, stages/zero_shot.py, eventcap/core, eventcap/data,
             eventcap/features, eventcap/inference, eventcap/segments.py, eventcap/zero_shot,
             data/prepared/videos, data/prepared/references, data/features,
             data/linked_weights/zero_shot]
      outs: ["data/captions/ours/${key}"]
  score:
    foreach: ${recipes}
    do:
      cmd: python -m stages.score ${key}
      params: [score, evaluate.videos, data.name, data.synthetic]
      deps: [stages/__init__.py, stages/common, stages/score.py, eventcap/core, eventcap/data,
             eventcap/scoring, eventcap/segments.py, "${evaluate.videos}", data/prepared/events,
             data/prepared/references, "data/predictions/${key}", "reports/predictions/${key}.json"]
      outs:
        - reports/metrics/${key}.json: {cache: false}
      metrics:
        - reports/headlines/${key}.json: {cache: false}

  # ---- Tables, figures and the page ----
  folders:  # so that every folder that evaluate, figures and page depend on exists under every profile
    cmd: >-
      python -m stages.folders data/proposals/estevam data/proposals/wu data/proposals/ours
      data/captions/estevam data/captions/wu data/captions/ours data/embeddings/wu data/gates/wu
      models/parts/paragraph_lstm reports/predictions reports/ablations
    deps: [stages/__init__.py, stages/common, stages/folders.py, eventcap/core]
    outs: [data/proposals/estevam/.keep, data/proposals/wu/.keep, data/proposals/ours/.keep,
           data/captions/estevam/.keep, data/captions/wu/.keep, data/captions/ours/.keep,
           data/embeddings/wu/.keep, data/gates/wu/.keep, models/parts/paragraph_lstm/.keep,
           reports/predictions/.keep, reports/ablations/.keep]
  supplied:
    foreach: ${supplied}
    do:
      cmd: python -m stages.supplied ${key}
      params: ["supplied.${key}"]
      deps: [stages/__init__.py, stages/common, stages/supplied.py, eventcap/core, eventcap/data,
             eventcap/segments.py, "${item.file}", data/prepared/videos]
      outs: ["data/proposals/${item.paper}/${key}.json"]
  evaluate:
    foreach:
      estevam: {also: data/captions/estevam}
      wu: {also: data/embeddings/wu}
      ours: {also: reports/predictions}
    do:
      cmd: python -m stages.evaluate ${key}
      params: [evaluate, data.synthetic, anchors.models, teacher_data, student.models, pairing,
               supervised_bmn, embed, supplied, caption, zero_shot, recipes, ablation]
      deps: [stages/__init__.py, stages/common, stages/evaluate.py, stages/reports, stages/weak,
             eventcap/core, eventcap/data, eventcap/reporting, eventcap/scoring,
             eventcap/segments.py, "${evaluate.videos}", data/prepared/references,
             data/prepared/events, data/prepared/paragraphs, "data/proposals/${key}",
             "data/captions/${key}", "${item.also}"]
      outs: ["reports/details/${key}"]
      metrics:
        - reports/headlines/${key}.json: {cache: false}
  tables:
    cmd: python -m stages.tables
    params: [tables, data.name, data.synthetic, evaluate.videos, extract.streams, extract.speech]
    deps: [stages/__init__.py, stages/common, stages/reports, stages/tables.py, eventcap/core,
           eventcap/data, eventcap/reporting, eventcap/scoring, eventcap/segments.py,
           reports/details/estevam, reports/details/wu, reports/details/ours]
    outs:
      - reports/tables: {cache: false}
  figures:
    cmd: python -m stages.figures
    params: [figures, tables, recipes, data.name, data.synthetic, evaluate.videos, captioner.models,
             captioner_sm, anchors.models, teacher_data, student.models, supervised_bmn,
             matcher.models, pretrained_matcher, pairing, paragraph_lstm, pair_lstm.models,
             finder.models, teller.models]
    deps: [stages/__init__.py, stages/common, stages/figures.py, stages/reports, stages/weak,
           eventcap/core, eventcap/data, eventcap/reporting, eventcap/segments.py,
           eventcap/semantics/descriptor.py, data/prepared/videos, data/prepared/references,
           data/features, data/gates/wu, models/parts/codebook.safetensors,
           models/parts/glove.safetensors, reports/curves, reports/predictions,
           reports/details/estevam, reports/details/wu, reports/details/ours]
    outs:
      - reports/figures: {cache: false}
  page:
    cmd: python -m stages.page
    params: [page, tables, recipes, data.name, data.synthetic, data.root, evaluate.videos,
             extract.videos, extract.streams, extract.speech]
    deps: [stages/__init__.py, stages/common, stages/page.py, stages/reports, eventcap/core,
           eventcap/data, eventcap/features, eventcap/reporting, eventcap/scoring,
           eventcap/segments.py, data/prepared/references, reports/predictions,
           reports/details/estevam, reports/details/wu, reports/details/ours, reports/figures,
           reports/ablations, data/features]
    outs:
      - reports/index.html: {cache: false}

plots:
  - reports/figures
  - reports/curves: {x: step}
