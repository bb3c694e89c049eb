"""How a stage starts."""

import sys
from collections.abc import Callable

from eventcap.core.errors import plain_errors


def run(main: Callable[..., None]) -> None:
    """Call `main` with the command line's words: the name of the item, for a `foreach` stage."""
    with plain_errors():
        main(*sys.argv[1:])
