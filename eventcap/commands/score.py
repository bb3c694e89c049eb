"""`eventcap score`, and the options that `eventcap compare` shares with it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eventcap.core.errors import EventcapError

if TYPE_CHECKING:
    from eventcap.scoring.scores import Scores

References = Annotated[
    list[str],
    typer.Argument(metavar="REFERENCES", help="JSON or CSV files, or subtitles; scored together."),
]
Tious = Annotated[
    list[float] | None,
    typer.Option(
        "--tiou",
        metavar="T ...",
        help="Overlap thresholds. Default: 0.3 0.5 0.7 0.9, and 0.5 to 0.95 for average recall.",
    ),
]
MaxProposals = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        help="Predictions that count, a video. Default: 1000, and 100 for average recall.",
    ),
]
Variant = Annotated[
    int, typer.Option("--protocol", metavar="YEAR", help="The evaluator of 2018 or of 2021.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def score(
    predictions: Annotated[
        str, typer.Argument(metavar="PREDICTIONS", help="A captions or proposals submission.")
    ],
    references: References,
    tious: Tious = None,
    max_proposals: MaxProposals = None,
    variant: Variant = 2018,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% intervals.")] = False,
    per_tiou: Annotated[bool, typer.Option("--per-tiou", help="Add each threshold.")] = False,
    per_video: Annotated[bool, typer.Option("--per-video", help="Add each video.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score captions or proposals as the official evaluators do.

    Given two .npy files of embeddings whose rows are partners, score retrieval.
    """
    (scores,) = score_arguments([predictions, *references], 1, tious, max_proposals, variant)
    details: dict[str, Any] = {}
    if intervals:
        details["intervals"] = scores.intervals()
    if per_tiou:
        details["per_tiou"] = scores.per_tiou()
    if per_video:
        details["per_video"] = scores.per_video()
    if as_json:
        print(json.dumps(scores.summary() | details))
        return

    rows = {name: {"score": value} for name, value in scores.metrics().items()}
    for name, interval in details.get("intervals", {}).items():
        rows[name] |= interval._asdict()
    for name, value in scores.chance.items():
        rows[name]["chance"] = value
    for tiou, metrics in details.get("per_tiou", {}).items():
        for name, value in metrics.items():
            rows[name][f"@{tiou:g}"] = value
    if per_video:
        print(table("video", details["per_video"]), end="\n\n")
    print(table("metric", rows), end="\n\n")
    print(coverage(scores), scores.signature, sep="\n")


def score_arguments(
    arguments: Sequence[str],
    submissions: int,
    tious: Sequence[float] | None,
    max_proposals: int | None,
    variant: int,
) -> list["Scores"]:
    """Score the first `submissions` files against the rest, and print what a reader must know."""
    from eventcap.scoring.files import score_all

    # An option takes one value, so the 0.5 of `--tiou 0.3 0.5` arrives among the files.
    numbers = [word for word in arguments if tious and re.fullmatch(r"\d*\.?\d+", word)]
    files = [word for word in arguments if word not in numbers]
    if len(files) <= submissions:
        raise EventcapError("name at least one reference file after the predictions")
    tious = sorted({*tious, *map(float, numbers)}) if tious else None
    results = score_all(files[:submissions], files[submissions:], tious, max_proposals, variant)
    for file, scores in zip(files, results, strict=False):
        for note in scores.notes:
            typer.echo(f"note: {file}: {note}", err=True)
    return results


def coverage(scores: "Scores") -> str:
    counts = scores.coverage.items()
    return ", ".join(f"{count} {name.removeprefix('videos_')}" for name, count in counts)


def table(title: str, rows: Mapping[str, Mapping[str, float]]) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[title, *columns]] + [
        [name, *(f"{row[c]:.{3 if c == 'p' else 2}f}" if c in row else "" for c in columns)]
        for name, row in rows.items()
    ]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in lines
    )
