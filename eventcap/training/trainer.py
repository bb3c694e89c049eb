"""Every model trains here, on one mmengine Runner."""

import multiprocessing
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset

from eventcap.core.device import default_device, has_fast_bfloat16
from eventcap.core.errors import EventcapError, needs_mmlab
from eventcap.core.progress import console
from eventcap.modeling.batching import Indices, shuffled_batches
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History, State

with needs_mmlab():
    from mmengine.hooks import Hook
    from mmengine.model import BaseModel
    from mmengine.optim import OptimWrapper
    from mmengine.runner import EpochBasedTrainLoop, Runner

    from eventcap.training import hooks

Losses = dict[str, Tensor]


@dataclass(frozen=True)
class Examples:
    """A training set.

    `lengths` has a row an example; those with similar rows share a batch, and equal rows leave
    the order random. `collate` makes the batch, as tensors within tuples, lists and dicts, and
    draws any randomness from the generator that it is given.
    """

    lengths: ArrayLike
    collate: Callable[[Indices, np.random.Generator], Any]


def train(
    model: nn.Module,
    loss: Callable[[Any], Losses],
    examples: Examples,
    config: TrainConfig,
    job: Job,
    heldout_score: Callable[[], float] | None = None,
) -> History:
    """Minimise `loss(batch)["loss"]`, log its other scalars, and leave `model` in eval mode.

    The model ends with the weights of the epoch whose `heldout_score` was highest, or of the
    last. A run that finds a checkpoint in `job.state` goes on from it, to the same result.
    """
    if not np.size(examples.lengths):
        raise EventcapError(f"{job.name}: there is nothing to train on")
    device = default_device()
    state = State(model.to(device), _optimizer(model, config), averaged=config.average > 0)
    checkpoint = job.state and job.state / "checkpoint.safetensors"
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint, device)
        console.print(f"{job.name}: going on after epoch {len(state.history)}")
    bar = Progress(console=console, disable=not console.is_terminal)
    callbacks: list[Hook] = [
        hooks.Schedule(config, state),
        hooks.Monitor(config, job, state, heldout_score),
        *([hooks.Checkpoint(state, checkpoint)] if checkpoint else []),
        *([hooks.Curves(state, job.curves)] if job.curves else []),
        hooks.Report(job, state, bar),
    ]
    epochs = _Epochs(examples, config.batch_size, job.seed, state.history)
    # Batches arrive whole, and the loader's own generator leaves torch's seeded one alone.
    loader = DataLoader(epochs, batch_size=None, collate_fn=_whole, generator=torch.Generator())
    half = config.precision == "auto" and has_fast_bfloat16(device)
    with tempfile.TemporaryDirectory() as work_dir, bar:
        _QuietRunner(
            model=_Objective(model, loss, device, half, config.clip_norm),
            work_dir=work_dir,
            train_dataloader=loader,
            train_cfg={"type": _Loop, "max_epochs": config.epochs, "done": len(state.history)},
            optim_wrapper=OptimWrapper(state.optimizer),
            custom_hooks=callbacks,
            # mmengine would otherwise force this process to fork its children.
            env_cfg={"mp_cfg": {"mp_start_method": multiprocessing.get_start_method()}},
            randomness={"seed": job.seed},
            experiment_name=uuid.uuid4().hex,  # mmengine keeps loggers by name, for good
            log_level="ERROR",
            default_scope=None,
        ).train()
    model.load_state_dict(state.best)
    model.eval()
    return state.history


def to_device(batch: Any, device: torch.device) -> Any:
    match batch:
        case dict():
            return {key: to_device(value, device) for key, value in batch.items()}
        case tuple() if hasattr(batch, "_fields"):
            return type(batch)(*(to_device(value, device) for value in batch))
        case tuple() | list():
            return type(batch)(to_device(value, device) for value in batch)
        case Tensor():
            return batch.to(device, non_blocking=True)
    return batch


def _optimizer(model: nn.Module, config: TrainConfig) -> torch.optim.Optimizer:
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    (first, second), decay = config.betas, config.weight_decay
    if config.optimizer == "sgd":
        return torch.optim.SGD(learned, config.lr, momentum=first, weight_decay=decay, fused=True)
    adam = torch.optim.AdamW if config.optimizer == "adamw" else torch.optim.Adam
    return adam(learned, config.lr, (first, second), weight_decay=decay, fused=True)


def _whole(batch: Any) -> Any:
    return batch


class _Epochs(IterableDataset[Any]):
    """The next epoch's batches. All its randomness follows from the seed and its number."""

    def __init__(self, examples: Examples, size: int, seed: int, history: History) -> None:
        self.examples, self.size, self.seed, self.history = examples, size, seed, history
        self.count = -(-len(np.asarray(examples.lengths)) // size)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Any]:
        rng = np.random.default_rng([self.seed, len(self.history)])
        torch.manual_seed(int(rng.integers(2**62)))
        for indices in shuffled_batches(self.examples.lengths, self.size, rng):
            yield self.examples.collate(indices, rng)


class _Objective(BaseModel):
    def __init__(
        self,
        model: nn.Module,
        loss: Callable[[Any], Losses],
        device: torch.device,
        half: bool,
        clip_norm: float | None,
    ) -> None:
        super().__init__()
        self.model, self.loss, self.device = model, loss, device
        self.half_precision, self.clip_norm = half, clip_norm

    def init_weights(self) -> None:
        """Models arrive initialised, and some trained."""

    def forward(self, batch: Any) -> Losses:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.half_precision):
            return self.loss(to_device(batch, self.device))

    def train_step(self, batch: Any, optim_wrapper: OptimWrapper) -> Losses:
        losses = self(batch)
        optim_wrapper.backward(losses["loss"])
        if self.clip_norm:  # mmengine's own clipping reads the norm back at each step
            nn.utils.clip_grad_norm_(self.parameters(), self.clip_norm, foreach=True)
        optim_wrapper.step()
        optim_wrapper.zero_grad()
        return {name: value.detach().float() for name, value in losses.items()}


class _Loop(EpochBasedTrainLoop):
    def __init__(
        self, runner: Runner, dataloader: DataLoader[Any], max_epochs: int, done: int
    ) -> None:
        super().__init__(runner, dataloader, max_epochs)
        self._epoch, self._iter = done, done * len(dataloader)


class _QuietRunner(Runner):
    """Without the default hooks, which pickle, and the survey of the machine, which is slow."""

    def register_default_hooks(self, hooks: Any = None) -> None: ...

    def _log_env(self, env_cfg: Any) -> None: ...

    def dump_config(self) -> None: ...

    def build_visualizer(self, visualizer: Any = None) -> None: ...

    def wrap_model(self, model_wrapper_cfg: Any, model: nn.Module) -> nn.Module:
        return model  # already on its device
