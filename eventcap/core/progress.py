"""Progress bars and notes, on standard error so that results can be piped."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def progress(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    quiet = not console.is_terminal
    return track(items, title, total=total, console=console, transient=True, disable=quiet)
