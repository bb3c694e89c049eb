"""The processes that train one model together. Alone, a process is a team of one.

Each takes a share of every batch, so the steps and the learning rates stay those of one process.
Only the first, the leader, scores and writes.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

from eventcap.core.errors import EventcapError

# The others wait while the leader scores the held-out videos.
_PATIENCE = timedelta(hours=12)


class Dismissed(Exception):
    """The last training is over, and what remains is the leader's work."""


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def leads() -> bool:
    return rank() == 0


def meet() -> None:
    if size() > 1:
        distributed.barrier()


def dismiss() -> None:
    if not leads():
        raise Dismissed


@contextmanager
def joined() -> Iterator[None]:
    """Join the processes that torchrun started. mmengine's own `init_dist` insists on a GPU."""
    if gpus := torch.cuda.device_count():
        if (processes := int(os.environ["LOCAL_WORLD_SIZE"])) > gpus:
            raise EventcapError(f"{processes} processes need a GPU each, but there are {gpus}")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if gpus else "gloo", timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()
