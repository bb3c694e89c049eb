"""The papers' figures, each from plain arrays and events."""

from collections.abc import Mapping, Sequence
from itertools import combinations, cycle, groupby
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from eventcap.data.store import Rows
from eventcap.data.video import Event
from eventcap.reporting.drawing import COLOURS, GREY, WIDTH, panels, shortened, wrapped
from eventcap.reporting.results import BLIND_LABEL

Words = NDArray[np.intp]
Series = Mapping[str, NDArray[np.float64]]  # (epochs, 2) by name: the epoch and the value

TIMELINE_EVENTS = 8  # a system's first ones; the figure counts the rest


def most_alike(videos: Mapping[str, Words]) -> list[str]:
    """The two videos that share the most codewords."""
    words = {video: set(own.tolist()) for video, own in videos.items()}
    pairs = combinations(words, 2)
    return list(max(pairs, key=lambda p: len(words[p[0]] & words[p[1]]), default=words))


def embed(vectors: Rows) -> NDArray[np.float32]:
    from sklearn.manifold import TSNE  # slow to import

    perplexity = min(30, (len(vectors) - 1) / 3)
    return TSNE(perplexity=perplexity, random_state=0).fit_transform(vectors)


def codebook(points: NDArray[np.float32], videos: Mapping[str, Words]) -> Figure:
    figure, (axes,) = panels(1, 1, 5.6)
    x, y = points.T
    axes.scatter(x, y, s=12, c="#b6bdc9", lw=0, rasterized=True, label="Codeword")
    for colour, (video, words) in zip(COLOURS, videos.items(), strict=False):
        path = points[[word for word, _ in groupby(words)]]
        axes.plot(*path.T, "-o", color=colour, lw=1, ms=4, alpha=0.8, label=shortened(video, 30))
        axes.plot(*path[0], "s", color=colour, ms=8)
    shared = sorted(set.intersection(*(set(words.tolist()) for words in videos.values())))
    axes.plot([], [], "s", color=GREY, ms=8, label="First clip")
    axes.scatter(
        x[shared], y[shared], s=130, fc="none", ec="black", label="In both videos", zorder=3
    )
    axes.set_axis_off()
    figure.legend(loc="outside right center")
    return figure


def recall(papers: Mapping[str, Mapping[str, Mapping[str, list[float]]]]) -> Figure:
    """A panel for each paper, with the AR curve of each of its rows."""
    figure, grid = panels(len(papers), 3, 4.2, sharey=True)
    for axes, (paper, curves) in zip(grid, papers.items(), strict=True):
        styles = cycle((colour, dashes) for dashes in ("-", "-.") for colour in COLOURS)
        for name, curve in curves.items():
            colour, dashes = (GREY, "--") if name == BLIND_LABEL else next(styles)
            label = shortened(name, 34)
            axes.plot(curve["proposals"], curve["recall"], dashes, color=colour, label=label)
            band = curve["proposals"], curve["low"], curve["high"]
            axes.fill_between(*band, color=colour, alpha=0.08, lw=0)
        axes.set(title=paper, xlabel="Average number of proposals", xscale="log", ylim=(0, 100))
        axes.set_xticks([1, 2, 5, 10, 20, 50, 100], ["1", "2", "5", "10", "20", "50", "100"])
        axes.minorticks_off()
        axes.grid()
        axes.legend(
            fontsize=8, loc="upper left", bbox_to_anchor=(0, -0.16), ncols=4 - min(len(grid), 3)
        )
    grid[0].set_ylabel("Average recall (%)")
    return figure


def gates(students: Mapping[str, Sequence[Mapping[str, Any]]], labels: Mapping[str, str]) -> Figure:
    """A panel for each student, with each teacher's mean weight in each epoch."""
    figure, grid = panels(len(students), 4, 2.8, sharey=True)
    teachers = dict.fromkeys(row["teacher"] for rows in students.values() for row in rows)
    colours, lines = dict(zip(teachers, cycle(COLOURS), strict=False)), {}
    for axes, (student, rows) in zip(grid, students.items(), strict=True):
        own = dict.fromkeys(row["teacher"] for row in rows)
        for name in own:
            points = [(row["epoch"], row["weight"]) for row in rows if row["teacher"] == name]
            (lines[name],) = axes.plot(*np.transpose(points), ".-", c=colours[name])
        axes.axhline(1 / len(own), color=GREY, ls="--", lw=0.8, zorder=0)
        axes.set(title=wrapped(labels.get(student, student), 30, 2), xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    # From zero, or a gate that hardly moves would look decisive.
    grid[0].set(ylabel="Gate weight", ylim=(0, 1.15 * grid[0].get_ylim()[1]))
    names = [shortened(labels.get(name, name), 34) for name in lines]
    figure.legend(lines.values(), names, loc="outside lower center", ncols=4)
    return figure


def curves(stages: Mapping[str, Mapping[str, Series]]) -> Figure:
    """For each stage, the loss and the held-out score of the models that it trains."""
    heights = [max(1.7, 0.19 * len(models)) for models in stages.values()]
    figure = Figure((WIDTH, sum(heights) + 0.5), layout="constrained")
    grid = figure.subplots(len(stages), 2, squeeze=False, height_ratios=heights)
    for (left, right), (stage, models) in zip(grid, stages.items(), strict=True):
        styles = cycle((colour, dashes) for dashes in ("-", "--", ":") for colour in COLOURS)
        for (name, series), (colour, dashes) in zip(models.items(), styles, strict=False):
            for axes, key in ((left, "loss"), (right, "heldout")):
                points = series.get(key, np.empty((0, 2)))
                marker = "o" if len(points) == 1 else ""
                axes.plot(*points.T, ls=dashes, marker=marker, ms=3, lw=1.2, c=colour, label=name)
        left.set_title(f"{stage}: training loss")
        right.set_title("held-out score")
        for axes in (left, right):
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            axes.yaxis.set_major_locator(MaxNLocator(3))
        right.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, borderaxespad=0.2)
        if not any("heldout" in series for series in models.values()):
            right.set_title("")
            right.set_axis_off()
    figure.supxlabel("Epoch", size=9)
    return figure


def timelines(videos: Mapping[str, tuple[float, Mapping[str, Sequence[Event]]]]) -> Figure:
    """For each video's duration and systems, the truth first: a bar and a sentence an event."""
    lines = [
        sum(min(max(len(events), 1), TIMELINE_EVENTS + 1) + 0.5 for events in systems.values())
        for _, systems in videos.values()
    ]
    figure = Figure((WIDTH, 0.27 * sum(lines) + 0.8 * len(lines) + 0.3), layout="constrained")
    grid = figure.subplots(len(videos), 2, squeeze=False, height_ratios=lines, width_ratios=[4, 5])
    for (bars, texts), (video, (duration, systems)) in zip(grid, videos.items(), strict=True):
        line, starts = 0.0, []
        for events, colour in zip(systems.values(), cycle([GREY, *COLOURS]), strict=False):
            starts.append(line)
            ordered = sorted(events, key=lambda event: event.start)
            for event in ordered[:TIMELINE_EVENTS]:
                bars.barh(line, event.end - event.start, 0.6, event.start, color=colour)
                texts.text(
                    0,
                    line,
                    wrapped(event.sentence, 78, 2),
                    va="center",
                    size=7.5,
                    linespacing=1,
                    in_layout=False,
                )
                line += 1
            if (rest := len(events) - TIMELINE_EVENTS) > 0 or not events:
                remark = f"and {rest} more" if events else "no events"
                texts.text(0, line, remark, va="center", size=7.5, color=GREY, style="italic")
                line += 1
            line += 0.5
        for axes in (bars, texts):
            axes.set_ylim(line - 0.75, -0.75)
            for start in starts[1:]:
                axes.axhline(start - 0.75, color="#e4e7ec", lw=0.8)
        bars.set_yticks(starts, [shortened(name, 26) for name in systems], color="black")
        bars.set(title=shortened(video, 60), xlim=(0, duration), xlabel="Seconds")
        texts.set_axis_off()
    return figure
