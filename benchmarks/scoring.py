"""`eventcap score` and `compare`, start-up included, against plain pycocoevalcap.

Ours always prints every metric, SODA_c and sacrebleu's among them. The `-first` benchmark starts
with an empty cache folder, as the first run on a machine does.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import plain_scoring
from benchmarks.harness import Result, Timing, measure, real_data

BASELINE = "pycocoevalcap, a call for each video and threshold"
# How many of a video's 100 sentences can differ; about 36 are drawn, as in `dense-200`.
DISTINCT_SENTENCES = 40


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _case(name: str) -> tuple[Path, list[Path]]:
    folder = real_data("scoring") / name
    return folder / "predictions.json", sorted(folder.glob("references_*.json"))


def _command(arguments: list[object], cache: str) -> None:
    command = [sys.executable, "-m", "eventcap", *map(str, arguments), "--json"]
    env = os.environ | {"XDG_CACHE_HOME": cache}
    subprocess.run(command, check=True, capture_output=True, env=env)


def _ours(*arguments: object, first: bool = False) -> Timing:
    with tempfile.TemporaryDirectory() as cache:
        if not first:
            predictions, references = _case("sparse-300")
            _command(["score", predictions, *references], cache)
        return measure(_command, list(arguments), cache)


def _plain(submissions: list[Path], reference_paths: list[Path], soda: bool) -> None:
    from pycocoevalcap.meteor.meteor import Meteor

    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # the tokenizer's chatter
    references = [_load(path) for path in reference_paths]
    for path in submissions:
        results = _load(path)["results"]
        plain_scoring.caption_scores(results, references, Meteor())
        # SODA is a program of its own, run once for each reference file.
        for reference in references if soda else ():
            plain_scoring.soda_c(results, reference, Meteor())


def _score(case: str, soda: bool, first: bool = False) -> Result:
    predictions, references = _case(case)
    ours = _ours("score", predictions, *references, first=first)
    name = f"{BASELINE}, {'with' if soda else 'without'} SODA_c"
    return Result(ours, measure(_plain, [predictions], references, soda), name)


def score_full() -> Result:
    """Every validation video, with 100 random spans and sentences from the training set."""
    folder = real_data("annotations") / "activitynet-captions"
    references = [folder / "val_1.json", folder / "val_2.json"]
    pool = [text for video in _load(folder / "train.json").values() for text in video["sentences"]]
    draw, results = random.Random(0), {}
    for video, record in _load(references[0]).items():
        sentences = draw.sample(pool, DISTINCT_SENTENCES)
        spans = [sorted(draw.uniform(0, record["duration"]) for _ in "ab") for _ in range(100)]
        results[video] = [{"sentence": draw.choice(sentences), "timestamp": span} for span in spans]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "predictions.json"
        path.write_text(json.dumps({"results": results}))
        return Result(_ours("score", path, *references), None)


def compare() -> Result:
    """A submission against itself with each video's sentences reversed."""
    predictions, references = _case("sparse-300")
    results = {
        video: [a | {"sentence": b["sentence"]} for a, b in zip(own, own[::-1], strict=True)]
        for video, own in _load(predictions)["results"].items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        rival = Path(scratch) / "rival.json"
        rival.write_text(json.dumps({"results": results}))
        ours = _ours("compare", predictions, rival, *references)
        baseline = measure(_plain, [predictions, rival], references, True)
    return Result(ours, baseline, f"{BASELINE}, on both files, with no bootstrap")


def score_proposals() -> Result:
    predictions, references = _case("proposals-ar")
    ours = _ours("score", predictions, *references, first=True)
    baseline = measure(_mmaction_recall, predictions, references[0])
    return Result(ours, baseline, "mmaction2's average recall, import included")


def _mmaction_recall(predictions: Path, reference: Path) -> None:
    plain_scoring.average_recall(_load(predictions)["results"], _load(reference))


BENCHMARKS = {
    "score-dense": partial(_score, "dense-200", soda=False),
    "score-sparse": partial(_score, "sparse-300", soda=True),
    "score-sparse-first": partial(_score, "sparse-300", soda=True, first=True),
    "score-full": score_full,
    "score-proposals": score_proposals,
    "compare": compare,
}
