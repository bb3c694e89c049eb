"""Settings of the `tables`, `figures` and `page` blocks."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from eventcap.core.config import Config, Name, Paper
from eventcap.reporting.results import BLIND, BLIND_LABEL, View

_SPANS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_TEXT = {f"bleu_{n}": f"BLEU-{n}" for n in range(1, 5)}
_TEXT |= {"meteor": "METEOR", "rouge_l": "ROUGE-L", "cider": "CIDEr"}
_STORY = _TEXT | _SPANS | {"soda_c": "SODA_c"}
_RANKING = {f"ar_{n}": f"AR@{n}" for n in (1, 5, 10, 100)} | {"auc": "AUC"}
_RETRIEVAL = {f"r_{n}": f"R@{n}" for n in (1, 5, 10, 50)} | {"medr": "MedR"}

# Each view's heading, and the headings of its metrics.
VIEWS: dict[str, tuple[str, dict[str, str]]] = {
    "gt": ("GT proposals", _TEXT),
    "learned": ("Learned proposals", _STORY),
    "events": ("Selected events", _STORY),
    "proposals": ("Proposals", _SPANS),
    "ranking": ("Ranked proposals", _RANKING),
    "to_text": ("Video to paragraph", _RETRIEVAL),
    "to_video": ("Paragraph to video", _RETRIEVAL),
}


def _known_column(column: str) -> str:
    view, _, metric = column.partition(".")
    if view not in VIEWS:
        raise ValueError(f"{column!r}: write VIEW.METRIC, with a view among {', '.join(VIEWS)}")
    if metric not in VIEWS[view][1]:
        raise ValueError(f"{column!r}: {view} has {', '.join(VIEWS[view][1])}")
    return column


class Row(Config):
    label: str
    needs: list[Name] = []  # streams, whose absence explains that of the row
    take: dict[View, Name] = {}  # views that come from a row of another name


class Table(Config):
    title: str
    paper: Paper
    columns: list[Annotated[str, AfterValidator(_known_column)]] = Field(min_length=1)
    rows: dict[Name, Row] = Field(min_length=1)
    compare: list[Annotated[list[Name], Field(min_length=2, max_length=2)]] = []

    @model_validator(mode="after")
    def _compares_its_own_rows(self) -> Self:
        for name in (name for pair in self.compare for name in pair):
            if name not in self.rows and name != BLIND:
                raise ValueError(f"compare names {name}, which is not among the rows")
        return self


class TablesConfig(Config):
    left_out: dict[Name, str]  # why a row, or the missing rows of a table or paper, are not there
    show: dict[Name, Table]

    def labels(self, paper: str) -> dict[str, str]:
        """What the first of a paper's tables to show each row calls it."""
        tables = [table for table in reversed(self.show.values()) if table.paper == paper]
        return {n: row.label for t in tables for n, row in t.rows.items()} | {BLIND: BLIND_LABEL}


class FiguresConfig(Config):
    codebook_videos: list[str] = Field(max_length=2)
    codebook_seconds: PositiveFloat
    timeline_videos: list[str] = Field(max_length=4)


class PageConfig(Config):
    title: str
    examples: int = Field(ge=0, le=20)
    thumbnails: int = Field(ge=0, le=16)
