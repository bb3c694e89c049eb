"""The one error that users see, and how a program reports it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class EventcapError(Exception):
    """A fault in the user's input or set-up. The message names the file or key, and the cause."""


def some(names: Sequence[str], shown: int = 3) -> str:
    """The first few of `names`, for a message."""
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(printable, names[:shown])) + more


def printable(text: str, most: int = 120) -> str:
    """A user's id or key, short and on one line, for a message."""
    return (text if text.isprintable() else repr(text))[:most]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Exit with one line, not a traceback, when the fault is not the program's."""
    try:
        yield
    except EventcapError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    except MemoryError:
        sys.exit("error: out of memory")
    except KeyboardInterrupt:
        sys.exit(130)


@contextmanager
def needs_mmlab() -> Iterator[None]:
    """Around imports of mmengine or mmaction2, which load a desktop build of OpenCV."""
    try:
        yield
    except ImportError as error:
        raise EventcapError(
            f"cannot import OpenMMLab's packages ({error}); on Debian or Ubuntu they need "
            "`apt-get install libgl1 libglib2.0-0`"
        ) from None
