"""What happens around each step and epoch."""

import math
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from mmengine import dist
from mmengine.hooks import Hook
from mmengine.runner import Runner
from rich.progress import Progress
from torch import Tensor

from eventcap.core.errors import EventcapError
from eventcap.core.progress import console
from eventcap.training import team
from eventcap.training.config import Job, TrainConfig
from eventcap.training.state import SCORE, History, State, stale_epochs


def learning_rate(config: TrainConfig, epochs_done: float, history: History) -> float:
    """The rate for the step that ends at `epochs_done`."""
    rate = config.lr * min(1, epochs_done / config.warmup_epochs if config.warmup_epochs else 1)
    match config.schedule:
        case "cosine":
            return rate * (1 + math.cos(math.pi * epochs_done / config.epochs)) / 2
        case "step":
            return rate * 0.1 ** (len(history) // config.decay_epochs)
        case "plateau":
            waits = stale_epochs(history)
            return rate * 0.1 ** sum(w > 0 and w % (config.decay_epochs + 1) == 0 for w in waits)
    return rate


class Schedule(Hook):
    def __init__(self, config: TrainConfig, state: State) -> None:
        self.config, self.state = config, state

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        done = runner.epoch + (batch_idx + 1) / len(runner.train_dataloader)
        for group in self.state.optimizer.param_groups:
            group["lr"] = learning_rate(self.config, done, self.state.history)

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        # The average starts short, or it would hold on to the random weights.
        self.state.update_average(min(self.config.average, runner.iter / (runner.iter + 9)))


class Monitor(Hook):
    """Records and saves each epoch, and stops when the held-out score no longer improves."""

    def __init__(
        self, config: TrainConfig, job: Job, state: State, score: Callable[[], float] | None
    ) -> None:
        self.config, self.job, self.state, self.score = config, job, state, score
        self.steps: list[dict[str, Tensor]] = []

    def before_train(self, runner: Runner) -> None:
        runner.train_loop.stop_training = self._ended()

    def after_train_iter(self, runner: Runner, *_: Any, outputs: Any = None, **__: Any) -> None:
        self.steps.append(outputs)  # still tensors: reading one would make a GPU wait

    def after_train_epoch(self, runner: Runner) -> None:
        steps, self.steps = self.steps, []
        means = torch.stack([torch.stack([s[key] for s in steps]).mean() for key in steps[0]])
        dist.all_reduce(means, "mean")
        epoch = dict(zip(steps[0], means.tolist(), strict=True))
        self._require_finite("the loss", math.isfinite(epoch["loss"]))
        self._require_finite("a weight", self.state.is_finite())
        if self.score and runner.epoch >= min(self.config.unscored_epochs, self.config.epochs - 1):
            epoch[SCORE] = self._scored(self.score)
            self._require_finite("the held-out score", math.isfinite(epoch[SCORE]))
        self.state.history.append(epoch)
        runner.train_loop.stop_training = ended = self._ended()
        if team.leads():
            self.state.save(ended)

    def _scored(self, score: Callable[[], float]) -> float:
        value = torch.zeros((), dtype=torch.float64)
        if team.leads():
            self.state.model.eval()
            with self.state.averaged(), torch.no_grad():
                value += float(score())
        dist.broadcast(value)
        return value.item()

    def _require_finite(self, what: str, finite: bool) -> None:
        if not finite:
            number = len(self.state.history) + 1
            raise EventcapError(
                f"{self.job.name}: {what} is NaN or infinite in epoch {number}; lower its lr"
            )

    def _ended(self) -> bool:
        waited = self.state.epochs_since_best >= (self.config.patience or math.inf)
        return waited or len(self.state.history) >= self.config.epochs


class Forecast(Hook):
    """Says what a whole epoch would cost at a trial's pace. The first step only warms up."""

    def __init__(self, job: Job, steps_an_epoch: int) -> None:
        self.name, self.steps_an_epoch = job.name, steps_an_epoch
        self.times: list[float] = []

    def after_train_iter(self, runner: Runner, *_: Any, outputs: Any = None, **__: Any) -> None:
        outputs["loss"].item()  # waits for a GPU
        self.times.append(time.perf_counter())

    def after_train(self, runner: Runner) -> None:
        if len(self.times) > 1:
            pace = (self.times[-1] - self.times[0]) / (len(self.times) - 1)
            console.print(
                f"{self.name}  trial: at {pace:.3g} s a step, an epoch of {self.steps_an_epoch} "
                f"steps would take {pace * self.steps_an_epoch / 60:.1f} minutes"
            )


class Curves(Hook):
    """DVCLive curves, which `dvc plots` shows, from the first epoch even after a resume."""

    def __init__(self, state: State, folder: Path) -> None:
        from dvclive import Live  # slow to import

        try:
            self.live = Live(str(folder), save_dvc_exp=False, dvcyaml=None)
        except sqlite3.OperationalError as error:  # it opens DVC's databases
            raise EventcapError(
                f"{folder}: DVCLive cannot start: {error}; is a disk full?"
            ) from None
        self.state, self.written = state, 0

    def after_train_epoch(self, runner: Runner) -> None:
        for epoch in self.state.history[self.written :]:
            self.live.step = self.written = self.written + 1
            for name, value in epoch.items():
                self.live.log_metric(name, value)

    before_train = after_train_epoch


class Report(Hook):
    """A bar on a terminal, and a line an epoch in a log."""

    def __init__(self, job: Job, state: State, bar: Progress) -> None:
        self.name, self.state, self.bar = job.name, state, bar

    def before_train(self, runner: Runner) -> None:
        if runner.epoch:
            console.print(f"{self.name}: going on after epoch {runner.epoch}")
        self.task = self.bar.add_task(self.name, total=runner.max_iters, completed=runner.iter)

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        self.bar.advance(self.task)

    def after_train_epoch(self, runner: Runner) -> None:
        epoch = self.state.history[-1]
        figures = "  ".join(f"{key} {epoch[key]:.4g}" for key in ("loss", SCORE) if key in epoch)
        line = f"{self.name}  epoch {runner.epoch + 1}/{runner.max_epochs}  {figures}"
        self.bar.update(self.task, description=line)
        if not console.is_terminal:
            console.print(line)
