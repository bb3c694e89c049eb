"""What a `kill -9` of DVC would otherwise leave: a stage that runs on, a finished training that
DVC has not recorded, and half a dvc.lock.

DVC rewrites its lock in place after every stage, and refuses to start from a torn one. So each
stage sets a copy aside, and a small process that outlives DVC puts it back if need be.
"""

import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil

from eventcap.core.files import atomic, remove, write_text
from eventcap.core.processes import is_alive
from stages.common import paths

LOCK = Path("dvc.lock")
SPARE = paths.WORK / LOCK
_WATCHED = paths.WORK / "dvc.pid"
_FINISHED = "finished"
_STAGE = "DVC_STAGE"  # set for each command that DVC runs


def follow_dvc() -> None:
    """If DVC started this stage, end when it does, and have its lock looked after."""
    if _STAGE not in os.environ:
        return
    dvc = next(p for p in psutil.Process().parents() if _STAGE not in p.environ())
    _end_with(dvc.pid)
    os.register_at_fork(after_in_child=partial(_end_with, dvc.pid))  # a pool's workers too
    if "LOCAL_RANK" in os.environ:  # the process that started torchrun has done the rest
        return
    for mark in list(paths.CHECKPOINTS.glob(f"*/*/*/{_FINISHED}")):
        if mark.read_text() != os.environ[_STAGE]:
            discard(mark.parent)
    if LOCK.exists():
        with atomic(SPARE) as scratch:
            scratch.write_bytes(LOCK.read_bytes())
    identity = f"{dvc.pid} {dvc.create_time()}"
    if not _WATCHED.exists() or _WATCHED.read_text() != identity:
        subprocess.Popen(
            [sys.executable, "-m", __name__, str(dvc.pid)],
            env={name: value for name, value in os.environ.items() if name != _STAGE},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        write_text(_WATCHED, identity)


def discard(state: Path) -> None:
    """Renamed first, as half of a training's state would pass for all of it."""
    doomed = paths.WORK / "discarded"
    remove(doomed)
    if state.exists():
        remove(state.rename(doomed))


def discard_once_recorded(state: Path) -> None:
    """Under DVC, that is when another stage starts."""
    if _STAGE in os.environ:
        write_text(state / _FINISHED, os.environ[_STAGE])
    else:
        discard(state)


def is_torn(lock: str, spare: str) -> bool:
    """A run never removes a stage from the lock, and DVC writes in blocks, not lines."""
    return not lock.endswith("\n") or lock.count("\n    cmd: ") < spare.count("\n    cmd: ")


def _wait_for(pid: int) -> None:
    while is_alive(pid):
        time.sleep(0.05)


def _end_with(pid: int) -> None:
    def watch() -> None:
        _wait_for(pid)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _keep(dvc: int) -> None:
    _wait_for(dvc)
    if SPARE.exists() and is_torn(LOCK.read_text(errors="replace"), SPARE.read_text()):
        SPARE.replace(LOCK)  # a full disk tears it too, and has no room for a copy


if __name__ == "__main__":
    _keep(int(sys.argv[1]))
