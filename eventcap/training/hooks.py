"""What happens around each step and epoch."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from rich.progress import Progress
from torch import Tensor

from eventcap.core.errors import EventcapError
from eventcap.core.progress import console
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
    """Records each epoch, keeps the best weights, and stops when they no longer improve."""

    def __init__(
        self, config: TrainConfig, job: Job, state: State, score: Callable[[], float] | None
    ) -> None:
        self.config, self.job, self.state, self.score = config, job, state, score
        self.steps: list[dict[str, Tensor]] = []

    def before_train(self, runner: Runner) -> None:
        runner.train_loop.stop_training = self._out_of_patience()

    def after_train_iter(self, runner: Runner, *_: Any, outputs: Any = None, **__: Any) -> None:
        self.steps.append(outputs)  # still tensors: reading one would make a GPU wait

    def after_train_epoch(self, runner: Runner) -> None:
        steps, self.steps = self.steps, []
        epoch = {key: torch.stack([s[key] for s in steps]).mean().item() for key in steps[0]}
        number = runner.epoch + 1
        if not math.isfinite(epoch["loss"]):
            raise EventcapError(
                f"{self.job.name}: the loss is {epoch['loss']} in epoch {number}; lower its lr"
            )
        self.state.history.append(epoch)
        if number > min(self.config.unscored_epochs, self.config.epochs - 1):
            with self.state.averaged():
                if self.score:
                    self.state.model.eval()
                    with torch.no_grad():
                        epoch[SCORE] = float(self.score())
                if not self.score or stale_epochs(self.state.history)[-1] == 0:
                    self.state.keep_as_best()
        runner.train_loop.stop_training = self._out_of_patience()

    def _out_of_patience(self) -> bool:
        waits = stale_epochs(self.state.history)
        return bool(waits and self.config.patience and waits[-1] >= self.config.patience)


class Checkpoint(Hook):
    def __init__(self, state: State, path: Path) -> None:
        self.state, self.path = state, path

    def after_train_epoch(self, runner: Runner) -> None:
        self.state.save(self.path)


class Curves(Hook):
    """DVCLive curves, which `dvc plots` shows, from the first epoch even after a resume."""

    def __init__(self, state: State, folder: Path) -> None:
        from dvclive import Live  # slow to import

        self.live = Live(str(folder), save_dvc_exp=False, dvcyaml=None)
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
