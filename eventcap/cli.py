"""The `eventcap` command."""

import typer

from eventcap.commands import caption, compare, init, score
from eventcap.core.errors import plain_errors

app = typer.Typer(
    help="Find the events in a long video and write a sentence for each.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (init.init, caption.caption, score.score, compare.compare):
    app.command()(command)


def main() -> None:
    with plain_errors():
        app()
