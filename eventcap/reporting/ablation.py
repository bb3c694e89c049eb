"""Experiments as a table and a plot, with the mean and deviation over seeds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eventcap.core.errors import EventcapError, some
from eventcap.reporting.drawing import house_style, panels, shortened, svg
from eventcap.reporting.experiments import Run
from eventcap.reporting.results import data_label
from eventcap.reporting.sheets import Block, Cell, Sheet

SEED = "seed"
_COLUMNS_A_BLOCK = 6


@dataclass(frozen=True)
class Ablation:
    """`summary` has a row for each setting of `params`, and mean, std and count for each metric."""

    params: list[str]
    metrics: list[str]
    summary: pd.DataFrame
    data: str
    notes: list[str]

    @classmethod
    def of(cls, runs: Sequence[Run], params: Sequence[str], metrics: Sequence[str]) -> "Ablation":
        """Without `params`, those that vary; without `metrics` patterns, the figures that do."""
        params = _swept(runs, list(dict.fromkeys(params)))
        # A later run of the same settings and seed replaces the earlier one.
        latest = {json.dumps([run.params.get(key) for key in [*params, SEED]]): run for run in runs}
        kept = sorted(latest.values(), key=lambda run: [_order(run.params.get(k)) for k in params])
        settings = [[_text(run.params.get(key)) for key in params] for run in kept]
        scores = pd.DataFrame(
            [run.metrics for run in kept], pd.MultiIndex.from_tuples(settings, names=params)
        )
        chosen = _chosen(scores, metrics)
        grouped = scores[chosen].groupby(level=params, sort=False)
        summary = grouped.agg(["mean", "std", "count"])

        notes = ["Mean ± sample standard deviation over seeds; in brackets, the number of seeds."]
        notes.append(f"Experiments: {', '.join(run.name for run in kept)}.")
        if replaced := [run.name for run in runs if run not in kept]:
            notes.append(f"Replaced by later runs of the same settings: {', '.join(replaced)}.")
        if others := [run.name for run in kept if run.code != kept[0].code]:
            notes.append(f"Run with other code than {kept[0].name}: {', '.join(others)}.")
        if scores[chosen].isna().any(axis=None):
            notes.append("An experiment counts only for the figures whose stages it ran.")
        first = runs[0].params
        data = data_label(first.get("data.name", "unnamed"), first.get("data.synthetic", False))
        return cls(params, chosen, summary, data, notes)

    def sheet(self, name: str) -> Sheet:
        table = self.summary.reset_index()
        labels = [
            ", ".join(f"{key} = {value}" for key, value in zip(self.params, row, strict=True))
            for row in table[self.params].to_numpy()
        ]
        blocks = []
        for first in range(0, len(self.metrics), _COLUMNS_A_BLOCK):
            shown = self.metrics[first : first + _COLUMNS_A_BLOCK]
            cells = pd.DataFrame(
                {
                    metric.rpartition(".")[::2]: [_cell(*row) for row in table[metric].to_numpy()]
                    for metric in shown
                },
                labels,
            )
            notes = self.notes if shown[-1] == self.metrics[-1] else []
            blocks.append(Block("ablation", f"Measured on {self.data}", cells, notes))
        table.columns = [".".join(filter(None, column)) for column in table.columns]
        title = f"Ablation of {' and '.join(self.params)}"
        return Sheet(name, title, blocks, table.assign(data=self.data))

    def plot(self) -> str:
        """An SVG panel for each metric: a grid for two params, otherwise points with error bars."""
        with house_style():
            figure, grid = panels(len(self.metrics), 3, 3)
            for axes, metric in zip(grid, self.metrics, strict=True):
                (self._grid if len(self.params) == 2 else self._points)(axes, self.summary[metric])
                axes.set_title(shortened(metric, 44))
            return svg(figure, self.data)

    def _points(self, axes: Axes, figures: pd.DataFrame) -> None:
        places = range(len(figures))
        labels = [shortened(", ".join(np.atleast_1d(setting)), 24) for setting in figures.index]
        axes.errorbar(places, figures["mean"], figures["std"].fillna(0), fmt="o", capsize=3)
        slanted: dict[str, Any] = (
            {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 30 else {}
        )
        axes.set_xticks(places, labels, **slanted)
        axes.set(xlabel=", ".join(self.params), xlim=(-0.5, len(figures) - 0.5))
        axes.grid(axis="y")

    def _grid(self, axes: Axes, figures: pd.DataFrame) -> None:
        across, down = (sorted(figures.index.unique(key), key=_by_value) for key in self.params)
        means, deviations = (
            figures[key].unstack(0).loc[down, across].to_numpy() for key in ("mean", "std")
        )
        # Only the paler half of the colours, on which black figures can be read.
        low, high = np.nanmin(means), np.nanmax(means)
        axes.pcolormesh(means, cmap="Blues", vmin=low, vmax=2 * high - low + 1e-9, ec="white")
        for y, x in np.argwhere(~np.isnan(means)):
            spread = "" if np.isnan(deviations[y, x]) else f"\n±{deviations[y, x]:.2f}"
            axes.text(
                x + 0.5, y + 0.5, f"{means[y, x]:.2f}{spread}", ha="center", va="center", size=8
            )
        axes.set_xticks(np.arange(len(across)) + 0.5, [shortened(v, 12) for v in across])
        axes.set_yticks(np.arange(len(down)) + 0.5, [shortened(v, 12) for v in down])
        axes.set(xlabel=self.params[0], ylabel=self.params[1])
        axes.spines[:].set_visible(False)


def _swept(runs: Sequence[Run], params: list[str]) -> list[str]:
    keys = list(dict.fromkeys(key for run in runs for key in run.params))
    varied = [k for k in keys if any(r.params.get(k) != runs[0].params.get(k) for r in runs)]
    varied = [key for key in varied if key != SEED]
    if unknown := [key for key in params if key not in keys]:
        raise EventcapError(
            f"params.yaml has no single setting {some(unknown)}; the experiments vary "
            f"{some(varied, 6) or 'only the seed'}"
        )
    if {"data.name", "data.synthetic"} & set(varied):
        raise EventcapError("the experiments ran on different data; choose some with --only")
    if params and (others := [key for key in varied if key not in params]):
        raise EventcapError(
            f"the experiments also differ in {some(others)}, which a mean over seeds would hide; "
            "name that too, or choose experiments with --only"
        )
    return params or varied or ["data.name"]


def _chosen(scores: pd.DataFrame, patterns: Sequence[str]) -> list[str]:
    known = list(scores.columns)
    if not known:
        raise EventcapError("the experiments have no up-to-date metrics; run an evaluate stage")
    for pattern in patterns:
        if not any(fnmatchcase(metric, pattern) for metric in known):
            raise EventcapError(
                f"no up-to-date metric matches {pattern}; there are {some(known, 6)}"
            )
    matched = [metric for p in patterns for metric in known if fnmatchcase(metric, p)]
    return list(dict.fromkeys(matched)) or [m for m in known if scores[m].nunique() > 1] or known


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _order(value: Any) -> tuple[float, str]:
    return _by_value(_text(value))


def _by_value(text: str) -> tuple[float, str]:
    """Numbers in their order, then the rest alphabetically."""
    try:
        return float(text), ""
    except ValueError:
        return np.inf, text


def _cell(mean: float, deviation: float, seeds: float) -> Cell:
    if not seeds:
        return Cell()
    return Cell(f"{mean:.2f}", f"± {deviation:.2f} ({seeds:.0f})" if seeds > 1 else "(1)")
