"""One run at a time: killing dvc leaves its stage running, and the next run must not race it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from eventcap.core.progress import console


@contextmanager
def exclusive(path: Path, waiting: str) -> Iterator[None]:
    """Hold the lock file `path`. If another process has it, print `waiting` and wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        console.print(waiting)
        held = lock.acquire()
    with held:
        yield
