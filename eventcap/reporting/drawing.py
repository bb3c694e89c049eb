"""The look that all figures share, and SVG whose bytes depend on the figure alone."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255"]
GREY = "#667085"
WIDTH = 10  # inches

_METADATA = ("Date", "Creator", "Format", "Type")  # all left out
_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "eventcap",
    "svg.fonttype": "none",
    "text.parse_math": False,  # a sentence may hold dollar signs
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "grid.color": "#e4e7ec",
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph")  # the viewer's fonts draw the text
        yield


def panels(count: int, across: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = math.ceil(count / across)
    figure = Figure((WIDTH, height * down + 0.4), layout="constrained")
    grid = list(figure.subplots(down, across, squeeze=False, **options).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def shortened(text: str, width: int) -> str:
    """One printable line: XML has no place for control characters."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def wrapped(text: str, width: int, lines: int) -> str:
    return "\n".join(textwrap.wrap(shortened(text, (width - 8) * lines), width))


def svg(figure: Figure, data: str) -> str:
    """The figure, titled with the data set that it shows."""
    figure.suptitle(f"Data: {shortened(data, 80)}", x=0.995, ha="right", size=8, color=GREY)
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=130, metadata=dict.fromkeys(_METADATA))
    return text.getvalue()
