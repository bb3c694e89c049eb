"""`eventcap ablation`."""

from pathlib import Path
from typing import Annotated

import typer

from eventcap.core.errors import EventcapError


def ablation(
    params: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PARAM...]", help="The swept settings. Default: all that vary, but the seed."
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="PATTERN",
            help="Headline figures, such as 'estevam.bmt_v_sm.*'. Default: all that vary.",
        ),
    ] = None,
    only: Annotated[str, typer.Option(metavar="PATTERN", help="Experiments, by name.")] = "*",
    rev: Annotated[str, typer.Option(help="The commit that they started from.")] = "HEAD",
    name: Annotated[
        str | None, typer.Option(help="Of the files written. Default: after the settings.")
    ] = None,
) -> None:
    """Turn finished DVC experiments into a table and a plot.

    Run it in the project's folder. It writes reports/ablations/NAME.{md,csv,tex,svg}, with the
    deviation over seeds; two settings are drawn as a grid.
    """
    import re

    from eventcap.core.config import Name, validate
    from eventcap.core.files import write_text
    from eventcap.reporting.ablation import Ablation
    from eventcap.reporting.experiments import finished_runs

    if not Path("dvc.yaml").is_file():
        raise EventcapError(f"{Path.cwd()}: no dvc.yaml here; run this in the project's folder")
    if name is not None:
        validate(Name, name, "--name")
    runs = finished_runs(Path(), rev, only)
    if not runs:
        named = "" if only == "*" else f" named {only}"
        raise EventcapError(
            f"no finished experiment{named} starts from {rev}, trials aside; see `dvc exp show -A`"
        )
    found = Ablation.of(runs, params or [], metrics or [])
    name = name or re.sub(r"[^\w-]", "-", "_".join(found.params))[:100]
    folder, sheet = Path("reports/ablations"), found.sheet(name)
    write_text(folder / f"{name}.svg", found.plot())
    sheet.write(folder)
    print(sheet.markdown(), end="")
    typer.echo(f"wrote {folder / name}.{{md,csv,tex,svg}}", err=True)
