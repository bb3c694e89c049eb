"""`eventcap compare`."""

import json
from typing import Annotated

import typer

from eventcap.commands.score import (
    AsJson,
    MaxProposals,
    References,
    Tious,
    Variant,
    coverage,
    score_arguments,
    table,
)


def compare(
    first: Annotated[str, typer.Argument(metavar="PREDICTIONS_A", help="The baseline.")],
    second: Annotated[str, typer.Argument(metavar="PREDICTIONS_B", help="Its rival.")],
    references: References,
    tious: Tious = None,
    max_proposals: MaxProposals = None,
    variant: Variant = 2018,
    resamples: Annotated[int, typer.Option(min=100, max=100_000, help="Bootstrap draws.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the draws.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Test whether one submission beats another.

    For each metric, by a paired bootstrap over videos: B minus A, its 95% interval and a
    two-sided p.
    """
    from eventcap.scoring.scores import compare as paired_bootstrap

    a, b = score_arguments([first, second, *references], 2, tious, max_proposals, variant)
    rows = {name: row._asdict() for name, row in paired_bootstrap(a, b, resamples, seed).items()}
    signature = f"{a.signature}|resamples:{resamples}|seed:{seed}"
    if as_json:
        counts = {"coverage_a": a.coverage, "coverage_b": b.coverage}
        notes = {f"notes_{side}": " ".join(s.notes) for side, s in (("a", a), ("b", b)) if s.notes}
        print(json.dumps({**rows, "signature": signature, **counts, **notes}))
    else:
        print(table("metric", rows), end="\n\n")
        print(f"a: {coverage(a)}", f"b: {coverage(b)}", signature, sep="\n")
