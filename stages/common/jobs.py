"""A training stage's processes, seed, curves and checkpoints."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch

from eventcap.core.locks import exclusive
from eventcap.training import team
from eventcap.training.config import Job
from stages.common import params, paths
from stages.common.keeper import discard, discard_once_recorded
from stages.common.launch import in_team
from stages.common.trial import load_trial


@contextmanager
def training_job(name: str, *inputs: Path) -> Iterator[Job]:
    """Seed torch and give the job called `name`, such as `captioner/bmt_v_a`.

    Enter it once the stage has read its params, and name every file and folder that it reads:
    a checkpoint serves only a run with the same params, inputs and code. Of several processes,
    only the first goes on after the last training.
    """
    seed, steps = params.load_seed(), load_trial().steps
    folder = paths.CHECKPOINTS / name
    with in_team(), ExitStack() as held:
        state = folder / _fingerprint(inputs)
        if team.leads():
            lock = folder.with_name(f"{folder.name}.lock")
            held.enter_context(exclusive(lock, f"{name}: waiting for another run of it to end"))
            # The latest stays, so that undoing an edit does not cost days of training.
            others = sorted(set(folder.glob("*")) - {state}, key=lambda path: path.stat().st_mtime)
            for stale in others[:-1]:
                discard(stale)
        team.meet()
        torch.manual_seed(seed)
        yield Job(name, seed, state, paths.CURVES / name, steps)
        discard_once_recorded(state)


def _fingerprint(inputs: tuple[Path, ...]) -> str:
    ours = [m for name, m in sys.modules.items() if name.startswith(("eventcap.", "stages."))]
    sources = (getattr(module, "__file__", None) for module in [*ours, sys.modules["__main__"]])
    code = sorted(Path(source) for source in sources if source)
    files = [file for path in inputs for file in ([path] if path.is_file() else _files_in(path))]
    digest = hashlib.sha256(json.dumps(params.read_so_far, sort_keys=True).encode())
    for path in code + files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _files_in(folder: Path) -> list[Path]:
    # A stream's index holds the digest of its rows, which can be gigabytes.
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.suffix != ".f32")
