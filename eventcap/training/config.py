"""The settings of a training run."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from eventcap.core.config import Config, Rate


class TrainConfig(Config):
    epochs: PositiveInt
    batch_size: PositiveInt
    lr: PositiveFloat
    # An epoch goes over a small set again until it has so many steps.
    min_steps: PositiveInt = 1
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    # For SGD the first is the momentum.
    betas: Annotated[list[Rate], Field(min_length=2, max_length=2)] = [0.9, 0.999]
    weight_decay: NonNegativeFloat = 0
    clip_norm: PositiveFloat | None = None
    warmup_epochs: NonNegativeFloat = 0
    # `step` divides the rate by ten every `decay_epochs`; `plateau` does so whenever the held-out
    # score has not improved for more than that many.
    schedule: Literal["constant", "cosine", "step", "plateau"] = "constant"
    decay_epochs: PositiveInt = 1
    # Stop after this many epochs without a better held-out score.
    patience: PositiveInt | None = None
    # The decay, a step, of a moving average of the weights, which is then the model.
    average: Rate = 0
    # `auto` multiplies in bfloat16 where the device has instructions for it.
    precision: Literal["auto", "float32"] = "auto"
    # Epochs before the first held-out score: spares the cost while the model is still poor.
    unscored_epochs: NonNegativeInt = 0


@dataclass(frozen=True)
class Job:
    """Which run this is. Without folders it keeps no checkpoint and writes no curves."""

    name: str = "training"
    seed: int = 0
    state: Path | None = None
    curves: Path | None = None
    trial_steps: int | None = None  # stop after so many, and say what an epoch would cost
    last: bool = True  # no training follows, so the team's other processes may go

    def phase(self, name: str, last: bool) -> "Job":
        """One of several trainings in a stage."""
        state, curves = (folder and folder / name for folder in (self.state, self.curves))
        return replace(self, name=f"{self.name}/{name}", state=state, curves=curves, last=last)
