"""GloVe vectors for codewords, with the gradient written out, which is faster than autograd.

Shapes: C codewords, D width, N cells of a batch.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from eventcap.core.config import Config
from eventcap.core.errors import EventcapError
from eventcap.core.progress import progress
from eventcap.data.store import Rows


class GloveConfig(Config):
    width: PositiveInt
    max_count: PositiveFloat  # where a cell's weight stops growing
    power: PositiveFloat
    lr: PositiveFloat
    batch_size: PositiveInt
    epochs: PositiveInt
    patience: PositiveInt
    vectors: Literal["sum", "word"]  # w + w~ as in the authors' code, or the paper's w


class Cells(NamedTuple):
    word: Tensor  # N
    context: Tensor
    weight: Tensor
    log_count: Tensor

    @classmethod
    def of(cls, counts: NDArray[np.float32], config: GloveConfig) -> "Cells":
        word, context = np.nonzero(counts)
        found = torch.from_numpy(counts[word, context])
        weight = (found / config.max_count).pow(config.power).clamp(max=1)
        return cls(torch.from_numpy(word), torch.from_numpy(context), weight, found.log())


class Glove:
    """Rows are [w, b, 1] and [w~, 1, b~], so that one dot product is the whole prediction."""

    def __init__(self, words: int, width: int, generator: torch.Generator) -> None:
        self.tables = torch.zeros(2, words, width + 2)
        self.tables[..., :width].uniform_(-1, 1, generator=generator)
        self.tables[0, :, -1] = self.tables[1, :, -2] = 1
        self.gradient = torch.zeros_like(self.tables)

    def backward(self, cells: Cells) -> Tensor:
        """The batch's mean loss; its gradient is left in `gradient`."""
        word = self.tables[0].index_select(0, cells.word)
        context = self.tables[1].index_select(0, cells.context)
        error = torch.linalg.vecdot(word, context).sub_(cells.log_count)
        weighted = cells.weight * error / len(error)
        slope = 2 * weighted[:, None]
        self.gradient.zero_()
        self.gradient[0].index_add_(0, cells.word, context.mul_(slope))
        self.gradient[1].index_add_(0, cells.context, word.mul_(slope))
        self.gradient[0, :, -1] = self.gradient[1, :, -2] = 0
        return weighted @ error


def fit_glove(
    counts: NDArray[np.float32], config: GloveConfig, seed: int
) -> tuple[Rows, list[float]]:
    """The vectors (C,D) of the epoch with the lowest loss, and each epoch's loss."""
    cells, generator = Cells.of(counts, config), torch.Generator().manual_seed(seed)
    if not len(cells.word):
        raise EventcapError("glove: no training video has two clips, so nothing co-occurs")
    model = Glove(len(counts), config.width, generator)
    model.tables.grad = model.gradient
    optimizer = torch.optim.Adagrad([model.tables], config.lr, fused=True)
    losses: list[float] = []
    best, best_epoch = model.tables, 0
    for epoch in progress(range(config.epochs), "GloVe"):
        order = torch.randperm(len(cells.word), generator=generator)
        total = torch.zeros(())
        for batch in zip(*(part[order].split(config.batch_size) for part in cells), strict=True):
            total += model.backward(Cells(*batch)) * len(batch[0])
            optimizer.step()
        losses.append(total.item() / len(order))
        if not math.isfinite(losses[-1]):
            raise EventcapError(f"glove: the loss is {losses[-1]}; lower glove.lr")
        if losses[-1] <= losses[best_epoch]:
            best, best_epoch = model.tables.clone(), epoch
        elif epoch - best_epoch >= config.patience:
            break
    vectors = best.sum(0) if config.vectors == "sum" else best[0]
    return vectors[:, : config.width].contiguous().numpy(), losses
