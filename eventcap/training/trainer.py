"""Every model trains here, on one mmengine Runner."""

import multiprocessing
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset

from eventcap.core.device import default_device, resolve_precision
from eventcap.core.errors import EventcapError, needs_mmlab
from eventcap.core.progress import console
from eventcap.modeling.batching import Indices, shuffled_batches
from eventcap.training import team
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import History, State

with needs_mmlab():
    from mmengine import dist
    from mmengine.hooks import Hook
    from mmengine.model import BaseModel, MMDistributedDataParallel
    from mmengine.optim import OptimWrapper
    from mmengine.runner import EpochBasedTrainLoop, Runner

    from eventcap.training import hooks

Losses = dict[str, Tensor]
COUNT = "count"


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

    In a team, the losses of a batch's shares are weighted by their examples, unless the loss is
    a mean over something else and gives the number of those as `COUNT`.
    """
    if not np.size(examples.lengths):
        raise EventcapError(f"{job.name}: there is nothing to train on")
    if job.trial_steps:
        config = config.model_copy(update={"epochs": 1})
    device = default_device()
    optimizer = _optimizer(model.to(device), config)
    bar = Progress(console=console, disable=not (console.is_terminal and team.leads()))
    with tempfile.TemporaryDirectory() as work_dir, bar:
        state = State(model, optimizer, config.average > 0, job.state or Path(work_dir, "state"))
        state.restore()
        epochs = _Epochs(examples, config, job, state.history)
        callbacks: list[Hook] = [
            hooks.Schedule(config, state),
            hooks.Monitor(config, job, state, heldout_score),
        ]
        if team.leads():
            callbacks += [hooks.Curves(state, job.curves)] if job.curves else []
            callbacks += [hooks.Forecast(job, epochs.whole)] if job.trial_steps else []
            callbacks.append(hooks.Report(job, state, bar))
        half = resolve_precision(config.precision, device) == torch.bfloat16
        _QuietRunner(
            model=_Objective(_Loss(model, loss), device, half, config.clip_norm),
            work_dir=work_dir,
            train_dataloader=epochs.loader(device),
            train_cfg={"type": _Loop, "max_epochs": config.epochs, "done": len(state.history)},
            optim_wrapper=OptimWrapper(optimizer),
            custom_hooks=callbacks,
            launcher="pytorch" if team.size() > 1 else "none",
            # mmengine would otherwise force this process to fork its children.
            env_cfg={"mp_cfg": {"mp_start_method": multiprocessing.get_start_method()}},
            randomness={"seed": job.seed},
            experiment_name=uuid.uuid4().hex,  # mmengine keeps loggers by name, for good
            log_level="ERROR",
            default_scope=None,
        ).train()
        if team.leads():
            state.restore_best()
    for weights in model.state_dict().values():
        dist.broadcast(weights)
    if job.last:
        team.dismiss()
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
    """This process's share of the next epoch's batches, each with its number of examples.
    All their randomness follows from the seed and the epoch's number."""

    def __init__(self, examples: Examples, config: TrainConfig, job: Job, history: History) -> None:
        self.examples, self.size, self.job, self.history = examples, config.batch_size, job, history
        steps = -(-len(np.asarray(examples.lengths)) // self.size)
        self.passes = -(-config.min_steps // steps)
        self.whole = self.passes * steps

    def __len__(self) -> int:
        return min(self.whole, self.job.trial_steps or self.whole)

    def __iter__(self) -> Iterator[tuple[Any, Tensor]]:
        rng, rank = np.random.default_rng([self.job.seed, len(self.history)]), team.rank()
        torch.manual_seed(int(rng.integers(2**62)) + rank)
        lengths, passes = self.examples.lengths, range(self.passes)
        batches = [batch for _ in passes for batch in shuffled_batches(lengths, self.size, rng)]
        rng = rng.spawn(rank)[-1] if rank else rng
        for indices in batches[: len(self)]:
            share = indices[rank :: team.size()]
            # Every process must take part in every step, if only with a weight of zero.
            batch = self.examples.collate(share if len(share) else indices[:1], rng)
            yield batch, torch.tensor(float(len(share)))

    def loader(self, device: torch.device) -> DataLoader[Any]:
        return DataLoader(
            self,
            batch_size=None,  # batches arrive whole
            collate_fn=_whole,
            pin_memory=device.type == "cuda",
            generator=torch.Generator(),  # of its own, to leave torch's seeded one alone
        )


class _Loss(nn.Module):
    """The loss as a module, which is what data parallelism wraps."""

    def __init__(self, model: nn.Module, loss: Callable[[Any], Losses]) -> None:
        super().__init__()
        self.model, self.loss = model, loss

    def forward(self, batch: Any) -> Losses:
        return self.loss(batch)


class _Objective(BaseModel):
    def __init__(
        self, loss: nn.Module, device: torch.device, half: bool, clip_norm: float | None
    ) -> None:
        super().__init__()
        if team.size() > 1:
            loss = MMDistributedDataParallel(loss, gradient_as_bucket_view=True)
        self.loss, self.device = loss, device
        self.half_precision, self.clip_norm = half, clip_norm

    def init_weights(self) -> None:
        """Models arrive initialised, and some trained."""

    def forward(self, share: tuple[Any, Tensor]) -> Losses:
        batch, examples = to_device(share, self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.half_precision):
            losses: Losses = self.loss(batch)
        count = losses.pop(COUNT, examples)
        if team.size() == 1:
            return losses
        count = count * (examples > 0).float()
        mean_count = count.clone()
        dist.all_reduce(mean_count, "mean")
        return {name: value * count / mean_count for name, value in losses.items()}

    def train_step(self, share: tuple[Any, Tensor], optim_wrapper: OptimWrapper) -> Losses:
        losses = self(share)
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
        return model  # already on its device, and wrapped
