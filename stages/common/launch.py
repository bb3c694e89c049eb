"""The `distributed` block: a training stage starts itself again, under torchrun."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, NoReturn

import torch
from pydantic import Field, PositiveInt

from eventcap.core.config import Config
from eventcap.core.errors import EventcapError
from eventcap.training import team
from stages.common.params import PARAMS, load_params

Rendezvous = Annotated[str, Field(pattern=r"^[\w.-]+:\d+$")]


class DistributedConfig(Config):
    processes: PositiveInt  # on each machine
    machines: PositiveInt


@contextmanager
def in_team() -> Iterator[None]:
    """Run the block in every process that params.yaml asks for."""
    config = load_params("distributed", DistributedConfig)
    wanted, started = config.processes * config.machines, int(os.environ.get("WORLD_SIZE", 1))
    if wanted > 1 and "TORCHELASTIC_RUN_ID" not in os.environ:
        _torchrun(config)
    if started != wanted:
        raise EventcapError(f"{PARAMS}: distributed asks for {wanted} processes, not {started}")
    if wanted == 1:
        yield
        return
    try:
        with team.joined():
            yield
    except team.Dismissed:
        os._exit(0)  # gloo's threads abort an interpreter that shuts down so soon after their work


def _torchrun(config: DistributedConfig) -> NoReturn:
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    # torchrun takes a machine's number from PET_NODE_RANK.
    meeting = ["--standalone", "--local-addr=127.0.0.1"]
    if config.machines > 1:
        meeting = [f"--rdzv-endpoint={load_params('rendezvous', Rendezvous)}"]
    sizes = [f"--nnodes={config.machines}", f"--nproc-per-node={config.processes}"]
    threads = str(max(1, torch.get_num_threads() // config.processes))
    os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads)
    try:
        run.main([*meeting, *sizes, "--no-python", sys.executable, *sys.orig_argv[1:]])
    except ChildFailedError:
        raise EventcapError("a training process failed, for the reason above") from None
    sys.exit(0)
