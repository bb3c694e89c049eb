"""One array in a .npy or .csv file. Nothing is unpickled."""

import io
import math
import os
import warnings
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from eventcap.core.files import read_text


class NpyFile:
    """Has the shape and type of its array at once, and reads the values for `np.asarray`."""

    def __init__(self, path: Path) -> None:
        with path.open("rb", buffering=0) as file:
            start = file.read(10)  # the signature, the version and the length of the header
            size = int.from_bytes(start[8:], "little") + 2 * (start[6:7] != b"\1")
            header = start + file.read(size)
            stored = os.fstat(file.fileno()).st_size - len(header)
        self.path, self._offset = path, len(header)
        self.shape, self._by_columns, self.dtype = _parse_header(header)
        if self.dtype.hasobject:
            raise ValueError("it holds pickled objects")
        if min(self.shape, default=0) < 0 or stored < math.prod(self.shape) * self.dtype.itemsize:
            raise ValueError(f"{stored} bytes for the shape {self.shape}")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        with self.path.open("rb", buffering=0) as file:
            values = np.fromfile(file, self.dtype, math.prod(self.shape), offset=self._offset)
        return values.reshape(self.shape, order="F" if self._by_columns else "C")


@lru_cache(4096)  # numpy takes longer over a header than over a short video's rows
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    first = npy.read_magic(file) == (1, 0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return npy.read_array_header_1_0(file) if first else npy.read_array_header_2_0(file)
    except (SyntaxError, TokenError, TypeError, LookupError, RecursionError, MemoryError):
        raise ValueError("its header is damaged") from None


def read_csv_rows(path: Path) -> NDArray[np.float32]:
    lines = read_text(path).strip().splitlines()
    if lines and lines[0].startswith(",") and _is_header(lines[0].split(",")[1:]):
        lines = [line.partition(",")[2] for line in lines[1:]]  # pandas numbers the rows too
    elif lines and _is_header(lines[0].split(",")):
        del lines[0]
    with warnings.catch_warnings(action="ignore"):
        return np.loadtxt(lines, np.float32, comments=None, delimiter=",", quotechar='"', ndmin=2)


def _is_header(cells: list[str]) -> bool:
    """Names, such as f0, or the column numbers that pandas writes. `nan` is a value."""
    if len(cells) > 1 and cells == list(map(str, range(len(cells)))):
        return True
    first = cells[0].strip('"# ').lower()
    return first[:1].isalpha() and first not in ("nan", "inf", "infinity")
