"""The challenge's protocol on plain pycocoevalcap, a call for each video and threshold.

This is the baseline of the scoring benchmarks and the reference of the scorer's tests, so it
shares no code with `eventcap`. It takes the JSON of the files: `results`, and the references.
"""

from collections import defaultdict
from statistics import fmean
from typing import Any

Json = dict[str, Any]


def overlap(first: list[float], second: list[float]) -> float:
    shared = max(0, min(first[1], second[1]) - max(first[0], second[0]))
    hull = max(first[1], second[1]) - min(first[0], second[0])
    return shared / (min(hull, second[1] - second[0] + first[1] - first[0]) + 1e-8)


def tokenized(sentences: list[str]) -> list[list[str]]:
    from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

    blanked = ["".join(c if c.isascii() else " " for c in sentence) for sentence in sentences]
    found = PTBTokenizer().tokenize({n: [{"caption": text}] for n, text in enumerate(blanked)})
    return [found.get(n, [""]) for n in range(len(sentences))]


def caption_scores(
    results: Json,
    references: list[Json],
    meteor: Any,
    tious: tuple[float, ...] = (0.3, 0.5, 0.7, 0.9),
    max_proposals: int = 1000,
    dummy: str = "abc123!@#",
) -> dict[str, float]:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    videos = sorted({video for file in references for video in file})
    totals: dict[str, float] = defaultdict(float)
    for tiou in tious:
        items = []
        for video in videos:
            files = [file[video] for file in references if video in file]
            events = [e for f in files for e in zip(f["timestamps"], f["sentences"], strict=True)]
            predictions = results.get(video, [])[:max_proposals]
            for own in predictions:
                hit = [text for span, text in events if overlap(own["timestamp"], span) >= tiou]
                items += [(video, own["sentence"], text) for text in hit or [dummy]]
            if predictions:
                grids = [
                    [
                        [overlap(p["timestamp"], s) > tiou for s in f["timestamps"]]
                        for p in predictions
                    ]
                    for f in files
                ]
                totals["precision"] += max(fmean(map(any, grid)) for grid in grids)
                totals["recall"] += max(fmean(map(any, zip(*g, strict=True))) for g in grids)

        hypotheses, truths = (tokenized([item[side] for item in items]) for side in (1, 2))
        corpora = defaultdict(list)
        for n, item in enumerate(items):
            corpora[item[0]].append(n)
        for members in corpora.values():
            corpus = {n: truths[n] for n in members}, {n: hypotheses[n] for n in members}
            for order, value in enumerate(Bleu(4).compute_score(*corpus, verbose=0)[0], start=1):
                totals[f"bleu_{order}"] += value
            for name, metric in {"meteor": meteor, "rouge_l": Rouge(), "cider": Cider()}.items():
                totals[name] += metric.compute_score(*corpus)[0]
    return {name: 100 * total / len(videos) / len(tious) for name, total in totals.items()}


def soda_c(results: Json, reference: Json, meteor: Any) -> float:
    """SODA_c on one reference file."""
    stories = []
    for video in (video for video in reference if video in results):
        events = zip(reference[video]["timestamps"], reference[video]["sentences"], strict=True)
        predictions = [(own["timestamp"], own["sentence"]) for own in results[video]]
        stories.append([sorted(side, key=lambda e: e[0][0]) for side in (events, predictions)])
    texts = iter(tokenized([text for story in stories for side in story for _, text in side]))

    scores = []
    for story in stories:
        true, predicted = ([(span, next(texts)) for span, _ in side] for side in story)
        best = [0.0] * (len(predicted) + 1)
        for span, text in true if predicted else ():
            as_references = {n: own for n, (_, own) in enumerate(predicted)}
            values = meteor.compute_score(as_references, dict.fromkeys(as_references, text))[1]
            above = best.copy()
            for n, (own_span, _) in enumerate(predicted):
                gain = overlap(own_span, span) * values[n]
                best[n + 1] = max(above[n + 1], best[n], above[n] + gain)
        precision, recall = best[-1] / max(len(predicted), 1), best[-1] / len(true)
        scores.append(2 * precision * recall / (precision + recall) if best[-1] else 0)
    return 100 * fmean(scores)


def average_recall(results: Json, reference: Json) -> dict[str, float]:
    """mmaction2's AR@AN and AUC."""
    from unittest.mock import patch

    import numpy as np
    from mmaction.evaluation.functional.accuracy import average_recall_at_avg_proposals

    events = {video: np.array(record["timestamps"]) for video, record in reference.items()}
    proposals = {
        video: np.array([[*p["segment"], p["score"]] for p in results.get(video, [])]).reshape(
            -1, 3
        )
        for video in reference
    }
    total = sum(map(len, proposals.values()))
    with patch.object(np, "trapz", np.trapezoid, create=True):  # its name before numpy 2
        _, curve, _, auc = average_recall_at_avg_proposals(events, proposals, total, 100)
    return {f"ar_{count}": 100 * curve[count - 1] for count in (1, 5, 10, 100)} | {"auc": auc}
