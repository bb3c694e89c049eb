"""A table of params.yaml as a sheet: our rows, their paired differences, the published rows."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml
from eventcap.reporting.config import VIEWS, Row, Table, TablesConfig
from eventcap.reporting.results import BLIND, BLIND_LABEL, Result, Results
from eventcap.reporting.sheets import Block, Cell, Sheet
from eventcap.scoring.scores import interval

PUBLISHED = Path(__file__).with_name("published.yaml")

Column = tuple[str, str]  # view and metric


@dataclass(frozen=True)
class Line:
    """A row of any block. A figure is a value, followed by its interval if it has one."""

    label: str
    figures: dict[Column, list[float]]
    note: str = ""
    cautions: Sequence[str] = ()  # the scorer's notes, which CSV has no footer for


def build_sheets(
    config: TablesConfig, papers: Mapping[str, Results], data: str, streams: Collection[str]
) -> list[Sheet]:
    """`data` names the data set, and `streams` is what it has."""
    return [
        _Builder(name, table, papers[table.paper], streams, config.left_out).sheet(data)
        for name, table in config.show.items()
    ]


class _Builder:
    def __init__(
        self,
        name: str,
        table: Table,
        results: Results,
        streams: Collection[str],
        left_out: Mapping[str, str],
    ) -> None:
        self.name, self.table, self.streams, self.left_out = name, table, streams, left_out
        self.scored = set(results)
        self.rows = {**table.rows, BLIND: Row(label=BLIND_LABEL)}
        self.views = list(dict.fromkeys(column.split(".")[0] for column in table.columns))
        self.found: Results = {}
        for key, row in self.rows.items():
            taken: dict[Any, str] = row.take
            sources = {view: results.get(taken.get(view, key), {}) for view in self.views}
            self.found[key] = {view: own[view] for view, own in sources.items() if view in own}
        self.columns = [each for column in table.columns for each in self._variants(column)]

    def sheet(self, data: str) -> Sheet:
        measured = [self._measured(name) for name in self.rows]
        parts = [("measured", f"Measured on {data}", measured, self._notes(measured))]
        if differences := [line for pair in self.table.compare if (line := self._gain(*pair))]:
            note = (
                "Paired bootstrap over videos, with 95% intervals. Bold: the interval excludes 0. "
                "The rest are within noise. Variation between training seeds is not included."
            )
            parts.append(("difference", f"Differences on {data}", differences, [note]))
        if published := _published().get(self.name):
            heading = "Published on ActivityNet Captions, not produced here"
            parts.append(("published", heading, _quoted(published), published["notes"]))

        blocks, records = [], []
        signatures = " ".join(dict.fromkeys(found.signature for found in self._all_found()))
        for kind, heading, lines, notes in parts:
            shown = [c for c in self.columns if any(c in line.figures for line in lines)]
            if shown or kind == "measured":
                cells = _cells(lines, shown or self.columns, signed=kind == "difference")
                blocks.append(Block(kind, heading, cells, notes))
                signature = "" if kind == "published" else signatures
                records += [self._record(line, heading, signature) for line in lines]
        return Sheet(self.name, self.table.title, blocks, pd.DataFrame(records))

    def _all_found(self, view: str | None = None) -> list[Result]:
        views = [view] if view else self.views
        return [own[each] for each in views for own in self.found.values() if each in own]

    def _variants(self, column: str) -> list[Column]:
        """A column, and the same under the other evaluator where that was run too."""
        view, metric = column.split(".")
        scored = {name for found in self._all_found(view) for name in found.metrics}
        if scored and metric not in scored:
            raise EventcapError(
                f"tables.show.{self.name}: the rows of {self.table.paper} have no {column}"
            )
        return [(view, m) for m in [metric, *sorted(scored & {f"{metric}_2018", f"{metric}_2021"})]]

    def _measured(self, name: str) -> Line:
        own = self.found[name]
        figures = {
            (view, metric): [own[view].metrics[metric], *own[view].intervals.get(metric, [])]
            for view, metric in self.columns
            if view in own
        }
        label = self.rows[name].label
        cautions = list(dict.fromkeys(note for found in own.values() for note in found.notes))
        if len(own) == len(self.views):
            return Line(label, figures, "", cautions)
        lacking = [view for view in self.views if view not in own]
        what = f"{', '.join(VIEWS[view][0] for view in lacking)} left out" if own else "left out"
        return Line(label, figures, f"{what}: {self._reason(name, lacking[0])}", cautions)

    def _reason(self, name: str, view: Any) -> str:
        if name == BLIND:
            return "there is no row to set it beside"
        if missing := [stream for stream in self.rows[name].needs if stream not in self.streams]:
            return f"the data has no {' or '.join(missing)}"
        for key in (name, self.name, self.table.paper):
            if key in self.left_out:
                return self.left_out[key]
        source = self.rows[name].take.get(view, name)
        if source in self.scored:
            return f"{source} is not scored in the view {view}"
        return f"params.yaml defines no {source} for the paper {self.table.paper}"

    def _gain(self, name: str, base: str) -> Line | None:
        figures = {}
        for view, metric in self.columns:
            a, b = self.found[name].get(view), self.found[base].get(view)
            if a and b and a.signature == b.signature:
                # Chance has no draws: it is the same on every resample.
                first, second = (np.asarray(x.draws.get(metric, x.metrics[metric])) for x in (a, b))
                gain = a.metrics[metric] - b.metrics[metric]
                figures[view, metric] = [gain, *interval((first - second).round(10))]
        label = f"{self.rows[name].label} against {self.rows[base].label}"
        return Line(label, figures) if figures else None

    def _notes(self, lines: Sequence[Line]) -> list[str]:
        remarks = [(line.note, line.label) for line in lines if line.note]
        remarks += [(caution, line.label) for line in lines for caution in line.cautions]
        labels: dict[str, list[str]] = defaultdict(list)
        for remark, label in dict.fromkeys(remarks):
            labels[remark].append(label)
        notes = [f"{'; '.join(names)}: {remark}" for remark, names in labels.items()]
        notes = [note if note.endswith((".", "”")) else f"{note}." for note in notes]
        if self._all_found():
            notes.insert(0, "In brackets: 95% bootstrap intervals over videos.")
        for view in self.views:
            signed = {found.signature: found.coverage for found in self._all_found(view)}
            for signature, coverage in signed.items():
                count = coverage.get("videos") or coverage["queries"]
                unit = "annotated videos" if view == "gt" else "videos"
                notes.append(f"{VIEWS[view][0]}, {count} {unit}: {signature}")
        years = {metric[-4:] for view, metric in self.columns if metric not in VIEWS[view][1]}
        notes += [f"Columns marked ({year}): the same, with protocol:{year}." for year in years]
        return notes

    def _record(self, line: Line, source: str, signature: str) -> dict[str, Any]:
        record: dict[str, Any] = {"row": line.label, "source": source}
        for column in self.columns:
            figure = [*line.figures.get(column, []), None, None, None]
            for suffix, value in zip(("", ".low", ".high"), figure, strict=False):
                record[".".join(column) + suffix] = None if value is None else float(value)
        note = " ".join(filter(None, [line.note, *line.cautions]))
        return record | {"note": note, "signature": signature}


@cache
def _published() -> dict[str, Any]:
    return read_yaml(PUBLISHED)


def _quoted(published: Mapping[str, Any]) -> list[Line]:
    columns = [tuple(column.split(".")) for column in published["columns"]]
    return [
        Line(label, {c: [v] for c, v in zip(columns, values, strict=True) if v is not None})
        for label, values in published["rows"].items()
    ]


def _cells(lines: Sequence[Line], columns: Sequence[Column], signed: bool) -> pd.DataFrame:
    def cell(figure: Sequence[float]) -> Cell:
        texts = [f"{value:{'+' if signed else ''}z.2f}".replace("-", "−") for value in figure]
        if len(figure) < 3:
            return Cell(texts[0]) if texts else Cell()
        return Cell(texts[0], f"[{texts[1]}, {texts[2]}]", signed and figure[1] * figure[2] > 0)

    return pd.DataFrame(
        [[cell(line.figures.get(column, [])) for column in columns] for line in lines],
        [line.label for line in lines],
        pd.MultiIndex.from_tuples([_headings(*column) for column in columns]),
    )


def _headings(view: str, metric: str) -> tuple[str, str]:
    group, headings = VIEWS[view]
    return group, headings.get(metric) or f"{headings[metric[:-5]]} ({metric[-4:]})"
