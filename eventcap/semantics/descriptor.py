"""The Sm stream: each clip becomes the GloVe vector of its nearest codeword."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from eventcap.core.files import atomic
from eventcap.data.store import Rows

SM = "sm"


@dataclass(frozen=True)
class Codebook:
    """Centres among the raw rows of `stream`."""

    stream: str
    centres: Rows

    @cached_property
    def _half_norms(self) -> Rows:
        return 0.5 * np.einsum("ij,ij->i", self.centres, self.centres)

    def words(self, rows: Rows) -> NDArray[np.intp]:
        return np.argmax(rows @ self.centres.T - self._half_norms, axis=1)

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            save_file({"centres": self.centres}, scratch, {"stream": self.stream})

    @classmethod
    def load(cls, path: Path) -> "Codebook":
        with safe_open(path, "numpy") as file:
            return cls(file.metadata()["stream"], file.get_tensor("centres"))


@dataclass(frozen=True)
class Descriptor:
    codebook: Codebook
    vectors: Rows
