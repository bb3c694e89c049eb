# ActivityNet Captions with the challenge's C3D file, whose rows are about 0.27 s apart.
# Pooled to about 2 s, the anchor heads are of the paper's size.
extends: activitynet
data: {name: "ActivityNet Captions, C3D"}

extract:
  max_skipped: 0.01
  streams: !replace
    rgb: {kind: imported, files: sub_activitynet_v1-3.c3d.hdf5, dataset: "{id}/c3d_features", family: challenge-c3d, width: 500, stride: null, pool: 8, normalize: false}

captioner:
  models: !replace
    visual_only: {settings: single, inputs: [rgb]}
    vanilla_v: {settings: vanilla, inputs: [rgb]}
captioner_sm: !keep [bmt_rgb_sm, vanilla_rgb_sm]
anchors:
  settings: {kernels: !replace {}}
  models: !keep [visual_only, bmt_rgb_sm]

# The file's PCA was never published, so no other set can have these features.
teacher_data: !replace
  activity:
    root: "{data}"
    layout: activitynet
    annotations: [activitynet-actions/anet_anno_action.json]
    subsets: [training]
    heldout: 0.05
    videos: null
    streams:
      rgb: {kind: imported, files: sub_activitynet_v1-3.c3d.hdf5, dataset: "{id}/c3d_features", family: challenge-c3d, width: 500, stride: null, pool: 8, normalize: false}
    max_skipped: 0.01
bmn: {input: rgb}
student:
  models: !replace
    kdpg: {teachers: [activity], gate: averaged}
matcher: {settings: {input: rgb}}
lstm: {input: rgb}

align: {best-weak: {inputs: [rgb]}}
finder: {settings: {inputs: [rgb]}}
teller: {settings: {inputs: [rgb]}}

caption: !replace
  visual_only: {paper: estevam, captioner: captioner/visual_only, proposals: data/proposals/estevam/visual_only.json}
  bmt_rgb_sm: {paper: estevam, captioner: captioner_sm/bmt_rgb_sm, proposals: data/proposals/estevam/bmt_rgb_sm.json}
  vanilla_v: {paper: estevam, captioner: captioner/vanilla_v, proposals: data/proposals/estevam/bmt_rgb_sm.json}
  vanilla_rgb_sm: {paper: estevam, captioner: captioner_sm/vanilla_rgb_sm, proposals: data/proposals/estevam/bmt_rgb_sm.json}
  ecg: {paper: wu, captioner: pair_lstm/ecg, proposals: data/proposals/wu/pairwise.json}
  vanilla: {paper: wu, captioner: paragraph_lstm/vanilla, proposals: data/proposals/wu/pairwise.json}
  pairs_only: {paper: wu, captioner: pair_lstm/pairs_only, proposals: data/proposals/wu/pairwise.json}
recipes:
  semantic: {proposer: anchors/bmt_rgb_sm, captioner: captioner_sm/vanilla_rgb_sm}

tables:
  left_out:
    wu: only ActivityNet's own teacher has these features
