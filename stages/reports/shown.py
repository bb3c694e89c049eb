"""The evaluated rows, as the tables, the figures and the page take them."""

from pathlib import Path
from typing import get_args

from eventcap.core.config import Paper
from eventcap.data.submission import read_captions
from eventcap.reporting.config import TablesConfig
from eventcap.reporting.examples import Examples
from eventcap.reporting.results import Results, data_label, load_results
from stages.common import paths
from stages.common.params import load_params
from stages.common.splits import load_references
from stages.reports.rows import entries

FIGURES = paths.REPORTS / "figures"
PAPERS = dict(zip(get_args(Paper), ["Estevam et al.", "Wu et al.", "Our recipes"], strict=True))


def results() -> dict[str, Results]:
    return {paper: load_results(paths.DETAILS / paper) for paper in PAPERS}


def data() -> str:
    """The data set's name, and that of the subset of videos if one was chosen."""
    label = data_label(load_params("data.name", str), load_params("data.synthetic", bool))
    videos = Path(load_params("evaluate.videos", str))
    return label if videos.parent == paths.VIDEOS else f"{label}, videos of {videos.name}"


def streams() -> set[str]:
    speech = {"speech"} if load_params("extract.speech", object) else set()
    return load_params("extract.streams", dict[str, object]).keys() | speech


def labels(paper: str) -> dict[str, str]:
    return load_params("tables", TablesConfig).labels(paper)


def examples() -> Examples:
    names = entries("recipes")
    predictions = {name: read_captions(paths.PREDICTIONS / f"{name}.json") for name in names}
    return Examples(load_references(), predictions, results()["ours"], labels("ours"))
