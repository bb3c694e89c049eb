"""A stream's projection onto the principal components of its training rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from eventcap.core.errors import EventcapError
from eventcap.data.store import Rows

_FILE = "pca.safetensors"
FITTED_ROWS = 50_000  # 0.8 GB of C3D rows, and a hundred for each of its 500 components


@dataclass(frozen=True)
class Pca:
    mean: Rows
    components: Rows

    @classmethod
    def fit(cls, videos: Iterable[Rows], total_rows: int, width: int, name: str) -> "Pca":
        """Fit on all rows or, where there are too many, on evenly spaced ones."""
        from sklearn.decomposition import PCA

        step, seen, sample = max(1, -(-total_rows // FITTED_ROWS)), 0, []
        for rows in videos:
            sample.append(rows[-seen % step :: step].copy())
            seen += len(rows)
        fitted = np.concatenate(sample) if sample else np.empty((0, 0))
        if width > min(fitted.shape):
            raise EventcapError(
                f"the stream {name}: pca is {width}, but the training videos give only "
                f"{len(fitted)} rows of width {fitted.shape[1]}; lower it, or set it to null"
            )
        pca = PCA(width, copy=False, random_state=0).fit(fitted)
        return cls(pca.mean_, np.ascontiguousarray(pca.components_))

    @classmethod
    def load(cls, folder: Path) -> "Pca":
        return cls(**load_file(folder / _FILE))

    def save(self, folder: Path) -> None:
        save_file({"mean": self.mean, "components": self.components}, folder / _FILE)

    def __call__(self, rows: Rows) -> Rows:
        # Sums in float64 round to the same float32 in whatever order threads add them.
        return np.matmul(rows - self.mean, self.components.T, dtype=np.float64).astype(np.float32)
