"""The `eventcap` command."""

import importlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from eventcap.commands import ablation, caption, compare, init, score, sync
from eventcap.core.errors import plain_errors
from eventcap.core.startup import spare_the_collector
from eventcap.project.place import enclosing_project

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("eventcap", version("eventcap"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the release and exit.")
    ] = False,
) -> None:
    """Find the events in a long video and write a sentence for each."""


for command in (
    init.init,
    sync.sync,
    caption.caption,
    score.score,
    compare.compare,
    ablation.ablation,
):
    app.command()(command)


def main() -> None:
    spare_the_collector()
    with plain_errors():
        project = enclosing_project(Path.cwd()) if sys.argv[1:2] == ["caption"] else None
        if project and not (project / "eventcap").samefile(Path(__file__).parent):
            _run_copy(project)
        else:
            _run()


def _run() -> None:
    """A mistake on the command line gets one line too, in place of Typer's four."""
    try:
        sys.exit(app(standalone_mode=len(sys.argv) == 1) or 0)
    except typer.TyperException as error:
        print(f"error: {error.format_message().rstrip('.')}; see --help", file=sys.stderr)
        sys.exit(error.exit_code)


def _run_copy(project: Path) -> None:
    """Hand over to a project's own package: its models were trained with that code."""
    print(f"using the code in {project / 'eventcap'}", file=sys.stderr)
    for name in [name for name in sys.modules if name.partition(".")[0] == "eventcap"]:
        del sys.modules[name]
    sys.path.insert(0, str(project))
    importlib.import_module("eventcap.cli").main()
