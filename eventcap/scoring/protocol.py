"""The settings of the ActivityNet challenge's evaluator."""

from typing import Literal

from pydantic import Field

from eventcap.core.config import Config, Share


class Protocol(Config):
    """`variant` is the year, which decides what an unmatched prediction is scored against."""

    variant: Literal[2018, 2021] = 2018
    tious: list[Share] = Field(default=[0.3, 0.5, 0.7, 0.9], min_length=1, max_length=100)
    max_proposals: int = Field(default=1000, gt=0)


class RecallProtocol(Config):
    """The proposal task's settings: `max_proposals` is the largest average number a video."""

    tious: list[Share] = Field(
        default=[0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95],
        min_length=1,
        max_length=100,
    )
    max_proposals: int = Field(default=100, gt=0)
