"""A training stage's seed, curves and checkpoints."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from pydantic import NonNegativeInt

from eventcap.core.files import remove
from eventcap.core.progress import console
from eventcap.training.config import Job
from stages.common import params, paths


@contextmanager
def training_job(name: str, *inputs: Path) -> Iterator[Job]:
    """Seed torch and give the job called `name`, such as `captioner/bmt_v_a`.

    Enter it once the stage has read its params, and name every file and folder that it reads:
    a checkpoint serves only a run with the same params, inputs and code.
    """
    seed = params.load_params("seed", NonNegativeInt)
    folder = paths.WORK / "checkpoints" / name
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:  # killing dvc leaves its stage running
        console.print(f"{name}: waiting for an earlier run of this stage to end")
        lock.acquire()
    try:
        state = folder / _fingerprint(inputs)
        for stale in set(folder.glob("*")) - {state}:
            remove(stale)
        torch.manual_seed(seed)
        yield Job(name, seed, state, paths.CURVES / name)
        remove(folder)
    finally:
        lock.release()


def _fingerprint(inputs: tuple[Path, ...]) -> str:
    ours = [m for name, m in sys.modules.items() if name.startswith(("eventcap.", "stages."))]
    code = sorted(Path(m.__file__) for m in [*ours, sys.modules["__main__"]] if m.__file__)
    files = [file for path in inputs for file in ([path] if path.is_file() else _files_in(path))]
    digest = hashlib.sha256(json.dumps(params.read_so_far, sort_keys=True).encode())
    for path in code + files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _files_in(folder: Path) -> list[Path]:
    # A stream's index holds the digest of its rows, which can be gigabytes.
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.suffix != ".f32")
