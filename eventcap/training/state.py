"""All that a run has learned so far, and the folder that it can go on from.

Each epoch is seeded by its number and the learning rate follows from the history, so this is
enough to go on exactly. It is safetensors where mmengine's own checkpoints are pickles.

FOLDER/checkpoint.safetensors   weights, optimiser and history, while there are epochs to come
FOLDER/best-N.safetensors       the weights after epoch N: on disk, as they can be gigabytes
FOLDER/history.json             once the run is over
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from eventcap.core.files import atomic, read_json, remove, write_json

SCORE = "heldout"

History = list[dict[str, float]]


def stale_epochs(history: History) -> list[int]:
    """For each scored epoch, how many have passed since the best score up to it."""
    best, stale = -float("inf"), [-1]
    for score in (epoch[SCORE] for epoch in history if SCORE in epoch):
        stale.append(0 if score > best else stale[-1] + 1)
        best = max(best, score)
    return stale[1:]


class State:
    def __init__(
        self, model: nn.Module, optimizer: Optimizer, averaged: bool, folder: Path
    ) -> None:
        self.model, self.optimizer, self.folder = model, optimizer, folder
        self.history: History = []
        self._learned = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._average = {n: p.detach().clone() for n, p in self._learned.items() if averaged}
        self._checkpoint, self._ended = folder / "checkpoint.safetensors", folder / "history.json"

    @property
    def epochs_since_best(self) -> int:
        """Without held-out scores, the last epoch is the best."""
        return [0, *stale_epochs(self.history)][-1]

    @torch.no_grad()
    def is_finite(self) -> bool:
        return bool(nn.utils.get_total_norm(self._learned.values()).isfinite())

    @torch.no_grad()
    def update_average(self, decay: float) -> None:
        for name, average in self._average.items():
            average.lerp_(self._learned[name], 1 - decay)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within the block, the model has its averaged weights, if it keeps any."""

        def swap() -> None:
            for name, average in self._average.items():
                self._average[name], self._learned[name].data = self._learned[name].data, average

        swap()
        yield
        swap()

    def save(self, ended: bool) -> None:
        """After an epoch. At any moment, the folder holds all of this epoch or of the last."""
        if self.epochs_since_best == 0 and (ended or SCORE in self.history[-1]):
            with self.averaged():
                _write(self._best, self.model.state_dict())
        if ended:
            write_json(self._ended, self.history)
        else:
            groups = {"model": self.model.state_dict(), "average": self._average}
            groups |= {str(i): s for i, s in self.optimizer.state_dict()["state"].items()}
            tensors = {f"{g}/{name}": x for g, own in groups.items() for name, x in own.items()}
            _write(self._checkpoint, tensors, history=json.dumps(self.history))
        needed = {self._best, self._ended if ended else self._checkpoint}
        for path in set(self.folder.iterdir()) - needed:
            remove(path)

    def restore(self) -> None:
        if self._ended.exists():
            self.history = read_json(self._ended)
        elif self._checkpoint.exists():
            self._restore_checkpoint()

    def restore_best(self) -> None:
        self.optimizer.state.clear()  # twice the size of the weights
        self.model.load_state_dict(load_file(self._best))

    @property
    def _best(self) -> Path:
        return self.folder / f"best-{len(self.history) - self.epochs_since_best}.safetensors"

    def _restore_checkpoint(self) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(self._checkpoint, "pt", backend="pread") as file:
            self.history = json.loads(file.metadata()["history"])
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(key)
        self.model.load_state_dict(groups.pop("model"))
        for name, average in groups.pop("average", {}).items():
            self._average[name].copy_(average)
        moments = {int(index): values for index, values in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def _write(path: Path, tensors: Mapping[str, Tensor], **metadata: str) -> None:
    with atomic(path) as scratch:
        save_file({name: x.cpu().contiguous() for name, x in tensors.items()}, scratch, metadata)
        with scratch.open("r+b") as file:  # on the disk before it replaces the last, for power cuts
            os.fsync(file.fileno())
