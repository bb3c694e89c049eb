"""The stages that turn predictions into tables, figures and the page."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Result, measure

PAPERS = ("estevam", "wu", "ours")


def _stages(folder: str, *commands: str) -> None:
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    for command in commands:
        words = [sys.executable, "-m", *f"stages.{command}".split()]
        subprocess.run(words, cwd=folder, env=environment, check=True)


def _file_by_file(folder: str) -> None:
    """The same figures and intervals from the same scorer, less the video-blind row."""
    from eventcap.data.submission import read_captions, read_proposals
    from eventcap.scoring.proposals import score_proposals
    from eventcap.scoring.protocol import Protocol
    from eventcap.scoring.scorer import Scorer
    from stages.common import paths
    from stages.common.splits import load_references

    with chdir(folder):
        truth = load_references()
        for path in (paths.PROPOSALS / "estevam").iterdir():
            scores = score_proposals(read_proposals(path), truth)
            scores.intervals(), scores.curve()
        for row in (paths.CAPTIONS / "estevam").iterdir():
            scorer, top = Scorer(), read_captions(row / "top.json")
            true = [read_captions(path) for path in sorted(row.glob("true_*.json"))]
            scorer.true_segments(true, truth, soda=False, paragraphs=False).intervals()
            for protocol in (Protocol(variant=2018), Protocol(variant=2021)):
                scorer.captions(top, truth, protocol, soda=False, paragraphs=False).intervals()


def _invent(folder: str, videos: int, rows: int, codewords: int = 200) -> None:
    from benchmarks.trained_project import write_project

    with chdir(folder):
        write_project(videos, rows, codewords=codewords)


def evaluate(videos: int, rows: int) -> Result:
    with TemporaryDirectory() as folder:
        _invent(folder, videos, rows)
        ours = measure(_stages, folder, "evaluate estevam")
        return Result(ours, measure(_file_by_file, folder), "our scorer, started for each row")


def render(videos: int, rows: int, codewords: int) -> Result:
    with TemporaryDirectory() as folder:
        _invent(folder, videos, rows, codewords)
        _stages(folder, *(f"evaluate {paper}" for paper in PAPERS))
        return Result(measure(_stages, folder, "tables", "figures", "page"), None)


BENCHMARKS: dict[str, Callable[[], Result]] = {
    "evaluate-small": partial(evaluate, 100, 9),
    "evaluate-large": partial(evaluate, 1000, 9),
    "report-small": partial(render, 100, 4, 200),
    "report-large": partial(render, 1000, 4, 1500),
}
