"""Which rows exist. params.yaml decides: a folder may still hold the files of removed ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from eventcap.core.config import Name
from eventcap.core.errors import EventcapError
from stages.common import paths
from stages.common.params import PARAMS, load_params


def entries(key: str) -> dict[str, Any]:
    """The items of a `foreach` stage, by name."""
    return load_params(key, dict[Name, Any])


def of_paper(key: str, paper: str) -> list[str]:
    return [name for name, entry in entries(key).items() if entry["paper"] == paper]


def distinct(paper: str, *groups: Iterable[str]) -> list[str]:
    names = [name for group in groups for name in group]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise EventcapError(f"{PARAMS}: two rows of {paper} are named {repeated[0]}")
    return names


def event_files() -> dict[str, Path]:
    """The selected events of each recipe, zero-shot baseline and ablated recipe."""
    ours = paths.CAPTIONS / "ours"
    groups = [
        {name: paths.PREDICTIONS / f"{name}.json" for name in entries("recipes")},
        {name: ours / name / "selected.json" for name in entries("zero_shot")},
        {name: ours / "ablation" / f"{name}.json" for name in entries("ablation")},
    ]
    distinct("ours", *groups)
    return {name: path for group in groups for name, path in group.items()}
