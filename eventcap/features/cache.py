"""Each video's rows, kept as they are made, so that a run computes only what no earlier one did."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from eventcap.core.files import atomic
from eventcap.data.store import Track

# Everything else in this package can change a row.
_BOOKKEEPING = {
    "build",
    "config",
    "durations",
    "extracted",
    "imported",
    "inputs",
    "pca",
    "ray_executor",
}
_BLOCKS, _BLOCK_BYTES = 16, 2**14


@cache
def _code_digest() -> str:
    modules = sorted(p for p in Path(__file__).parent.glob("*.py") if p.stem not in _BOOKKEEPING)
    return hashlib.sha256(b"".join(path.read_bytes() for path in modules)).hexdigest()


def file_key(path: Path) -> str:
    """Changes when a video does, but not when its folder moves, and needs no full read."""
    status = path.stat()
    digest = hashlib.sha256(f"{status.st_size} {status.st_mtime_ns} ".encode())
    # From all over the file: an archive's videos can share their size, their date and a title.
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(status.st_size * block // _BLOCKS)
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:32]


class RowCache:
    """The rows of one stream. `identity` is all that they depend on, bar the video and the code."""

    def __init__(self, root: Path, identity: str) -> None:
        self.folder = root / hashlib.sha256((identity + _code_digest()).encode()).hexdigest()[:16]

    def describe(self, key: str) -> tuple[int, float] | None:
        """A video's row count and duration, or None unless its entry is whole."""
        try:
            with safe_open(self.folder / key, "numpy") as entry:
                return entry.get_slice("rows").get_shape()[0], float(entry.metadata()["duration"])
        except (OSError, SafetensorError):
            return None

    def read(self, key: str) -> Track:
        with safe_open(self.folder / key, "numpy") as entry:
            return Track(entry.get_tensor("rows"), float(entry.metadata()["stride"]))

    def write(self, key: str, track: Track, duration: float) -> None:
        times = {"stride": repr(float(track.stride)), "duration": repr(float(duration))}
        with atomic(self.folder / key) as scratch:
            save_file({"rows": np.ascontiguousarray(track.rows)}, scratch, times)
