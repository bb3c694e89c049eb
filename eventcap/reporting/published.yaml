# Figures as their papers print them, by the name of the table that they stand under.
#
# V. Estevam, R. Laroca, H. Pedrini and D. Menotti, "Dense Video Captioning Using Unsupervised
# Semantic Information", arXiv:2112.08455.
# Wu et al., "Weakly Supervised Dense Video Captioning via Jointly Usage of Knowledge Distillation
# and Cross-modal Matching", IJCAI 2021.

estevam-1:
  notes:
    - Estevam et al., Table 1, on the 4,483 and 4,453 validation videos that were still available.
    - &variant Their evaluator is the 2021 variant, so compare their learned METEOR with ours under that one.
  columns: [gt.bleu_3, gt.bleu_4, gt.meteor, learned.bleu_3, learned.bleu_4, learned.meteor]
  rows:
    Visual only: [3.77, 1.66, 10.29, 2.85, 1.30, 7.47]
    BMT V+A: [4.62, 1.99, 10.89, 3.84, 1.88, 8.44]
    MDVC, Bi-SST proposals: [4.52, 1.98, 11.07, 2.53, 1.01, 7.46]
    BMT RGB+Sm: [4.12, 1.72, 10.32, 3.62, 1.74, 8.03]
    BMT V+Sm: [4.32, 1.85, 10.55, 3.68, 1.81, 8.26]

estevam-2:
  notes:
    - Estevam et al., Table 2. Quoted systems were scored on all videos, the rest on those still available.
  columns: [proposals.precision, proposals.recall, proposals.f1]
  rows:
    MFT (quoted): [51.41, 24.31, 33.01]
    Bi-SST (quoted): [44.80, 57.60, 50.40]
    Masked Transformer (quoted): [38.57, 86.33, 53.31]
    SDVC (quoted): [57.57, 55.58, 56.56]
    BMT V+A: [48.23, 80.31, 60.27]
    BMT RGB+Sm: [47.27, 78.71, 59.07]
    BMT V+Sm: [48.11, 78.31, 59.60]

estevam-3:
  notes:
    - Estevam et al., Table 3, probably on MDVC's 1,374 and 1,368 validation videos with speech.
    - *variant
  columns: [gt.bleu_3, gt.bleu_4, gt.meteor, gt.rouge_l, gt.cider,
            learned.bleu_3, learned.bleu_4, learned.meteor, learned.rouge_l, learned.cider]
  rows:
    V: [5.40, 2.67, 11.18, 22.90, 44.49, 4.40, 2.46, 8.58, 13.36, 13.03]
    V+A: [5.67, 2.75, 11.37, 23.69, 46.19, 4.49, 2.50, 8.62, 13.49, 13.48]
    V+A+S: [5.61, 2.69, 11.49, 23.82, 46.29, 4.41, 2.31, 8.50, 13.47, 13.09]
    RGB+Sm: [5.40, 2.55, 11.06, 23.01, 42.53, 4.37, 2.42, 8.52, 13.40, 12.14]
    V+Sm: [5.54, 2.64, 11.23, 23.34, 45.76, 4.57, 2.55, 8.65, 13.62, 12.82]

estevam-4:
  notes:
    - "Estevam et al., Table 4. v: visual input only; r: reinforcement learning; f: all videos."
    - The rows differ in their videos and in their evaluator's variant.
  columns: [gt.bleu_3, gt.bleu_4, gt.meteor, learned.bleu_3, learned.bleu_4, learned.meteor]
  rows:
    DVC (quoted; v, r, f): [4.55, 1.62, 10.33, 2.27, 0.73, 6.93]
    SDVC (quoted; v, r, f): [4.41, 1.28, 13.07, 2.94, 0.93, 8.82]
    Dense Cap (quoted; v, f): [4.09, 1.60, 8.88, 1.90, 0.71, 5.69]
    DVC (quoted; v, f): [4.51, 1.71, 9.31, 2.05, 0.74, 6.14]
    Masked Transformer (quoted; v, f): [5.76, 2.71, 11.16, 2.91, 1.44, 6.91]
    Bi-SST (quoted; v, f): [null, null, 10.89, 2.27, 1.13, 6.10]
    SDVC (quoted; v, f): [null, null, null, null, null, 6.92]
    MMWS (quoted): [3.04, 1.46, 7.23, 1.85, 0.90, 4.93]
    BMT: [4.63, 1.99, 10.90, 3.84, 1.88, 8.44]
    iPerceive (quoted): [6.13, 2.98, 12.27, 2.93, 1.29, 7.87]
    MDVC: [5.83, 2.86, 11.72, 2.60, 1.07, 7.31]
    TSP (quoted): [null, null, null, 4.16, 2.02, 8.75]
    RGB+Sm (v): [5.40, 2.55, 11.06, 4.37, 2.42, 8.52]
    V+Sm (v): [5.54, 2.64, 11.23, 4.57, 2.55, 8.65]

wu-1:
  notes:
    - Wu et al., Table 1.
    - &auc Their AUC exceeds AR@100, which the standard definition, used above, does not allow.
  columns: [ranking.ar_100, ranking.auc]
  rows:
    Self-Attn (quoted): [52.95, null]
    Activity teacher: [67.87, 68.13]
    Action teacher: [63.65, 68.18]
    Highlight teacher: [53.26, 59.99]
    KDPG: [69.38, 69.86]

wu-2:
  notes: ["Wu et al., Table 2."]
  columns: &captions [learned.meteor, learned.cider,
                      learned.bleu_1, learned.bleu_2, learned.bleu_3, learned.bleu_4]
  rows:
    DCEV (quoted; supervised): [4.82, 17.29, 17.95, 7.69, 3.86, 2.20]
    SDVC (quoted; supervised): [8.82, 30.68, 17.92, 7.99, 2.94, 0.93]
    WSDECV (quoted; weak): [6.30, 18.77, 12.41, 5.50, 2.62, 1.27]
    ECG: [7.06, 14.25, 11.85, 5.64, 2.71, 1.33]

wu-3:
  notes: ["Wu et al., Table 3.", *auc]
  columns: [ranking.ar_100, ranking.auc]
  rows:
    Fully supervised BMN: [70.43, 71.42]
    Averaged weights: [67.89, 68.13]
    KDPG: [69.38, 69.86]
    KDPG + pairwise: [70.77, 72.05]

wu-4:
  notes: ["Wu et al., Table 4."]
  columns: *captions
  rows:
    Paragraphs only: [6.51, 12.83, 11.31, 5.31, 2.49, 1.20]
    Pairs only: [6.88, 13.92, 11.71, 5.52, 2.68, 1.39]
    ECG: [7.06, 14.25, 11.85, 5.64, 2.71, 1.33]

wu-5:
  notes:
    - Wu et al., Table 5. They name no direction; video to paragraph is a guess.
    - An R@1 above 50 gives a MedR of 1 under the standard definition, used above.
  columns: [to_text.r_1, to_text.medr]
  rows:
    PCM without image pretraining: [52.6, 1.8]
    PCM: [53.8, 1.8]

recipes:
  notes: ["Wang et al., End-to-End Dense Video Captioning with Parallel Decoding, ICCV 2021."]
  columns: [events.meteor, events.cider, events.soda_c]
  rows:
    PDVC, TSP features (quoted): [8.37, 31.14, 6.05]
