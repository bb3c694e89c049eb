"""All that a run has learned so far, and its checkpoint.

Each epoch is seeded by its number and the learning rate follows from the history, so this is
enough to go on exactly. It is safetensors where mmengine's own checkpoints are pickles.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from eventcap.core.files import atomic

SCORE = "heldout"

History = list[dict[str, float]]
Weights = dict[str, Tensor]


def stale_epochs(history: History) -> list[int]:
    """For each scored epoch, how many have passed since the best score up to it."""
    best, stale = -float("inf"), [-1]
    for score in (epoch[SCORE] for epoch in history if SCORE in epoch):
        stale.append(0 if score > best else stale[-1] + 1)
        best = max(best, score)
    return stale[1:]


class State:
    def __init__(self, model: nn.Module, optimizer: Optimizer, averaged: bool) -> None:
        self.model, self.optimizer = model, optimizer
        self.history: History = []
        self.best: Weights = {}
        self._learned = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._average = {n: p.detach().clone() for n, p in self._learned.items() if averaged}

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

    def keep_as_best(self) -> None:
        self.best = {name: value.clone() for name, value in self.model.state_dict().items()}

    def save(self, path: Path) -> None:
        groups = {"model": self.model.state_dict(), "best": self.best, "average": self._average}
        groups |= {str(index): s for index, s in self.optimizer.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": value.detach().cpu().contiguous()
            for group, values in groups.items()
            for name, value in values.items()
        }
        with atomic(path) as scratch:
            save_file(tensors, scratch, {"history": json.dumps(self.history)})

    def restore(self, path: Path, device: torch.device) -> None:
        groups: dict[str, Weights] = {}
        with safe_open(path, "pt", str(device)) as file:
            self.history = json.loads(file.metadata()["history"])
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        self.model.load_state_dict(groups.pop("model"))
        self.best, self._average = groups.pop("best", {}), groups.pop("average", {})
        moments = {int(index): values for index, values in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
