"""Reading with clear errors, and writing so that a half-written output never looks finished."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from eventcap.core.errors import EventcapError

MAX_TEXT_BYTES = 2**30  # 1,000 captions for each ActivityNet validation video take 0.6 GB


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise EventcapError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 30} GB")
        return path.read_bytes()
    except OSError as error:
        raise EventcapError(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise EventcapError(f"{path}: not UTF-8 (byte {error.start}); save it as UTF-8") from None


def read_json(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise EventcapError(f"{path}: the key {key!r} appears twice in one object")
        return found

    try:
        return json.loads(read_bytes(path), object_pairs_hook=unique)
    except UnicodeDecodeError as error:
        raise EventcapError(f"{path}: not UTF-8 (byte {error.start}); save it as UTF-8") from None
    except ValueError as error:
        raise EventcapError(f"{path}: not valid JSON: {error}") from None
    except RecursionError:
        raise EventcapError(f"{path}: nested too deeply") from None


def read_yaml(path: Path) -> Any:
    """YAML 1.2, as DVC reads it: under 1.1, the `1e-06` that DVC writes would be a string."""
    try:
        return YAML(typ="safe", pure=True).load(read_text(path))
    except YAMLError as error:
        raise EventcapError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    remove(scratch)
    try:
        yield scratch
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object, indent: int | None = 2) -> None:
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")
