"""Reading with clear errors, and writing so that a half-written output never looks finished."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from safetensors import SafetensorError

from eventcap.core.errors import EventcapError
from eventcap.core.limits import (
    MAX_JSON_BYTES,
    MAX_TEXT_BYTES,
    MAX_YAML_BYTES,
    MAX_YAML_DEPTH,
    MAX_YAML_VALUES,
)
from eventcap.core.processes import is_alive

_PIECE = 2**16  # bytes
_PARTIAL = ".partial-"
_SCRATCH = re.compile(r"\.partial-(\d{1,9})[-~]")


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    chunks: list[bytes] = []
    try:
        size, read = path.stat().st_size, 0
        with path.open("rb") as file:  # in pieces, if it is a pipe, which has no size
            while max(size, read) <= limit and (chunk := file.read(max(size - read, _PIECE))):
                chunks.append(chunk)
                read += len(chunk)
    except OSError as error:
        raise EventcapError(f"{path}: {error.strerror}") from None
    if max(size, read) > limit:
        raise EventcapError(f"{path}: larger than the limit of {limit / 2**20:g} MB")
    return b"".join(chunks)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, or the UTF-16 that spreadsheets and PowerShell save."""
    try:
        content = read_bytes(path, limit)
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise EventcapError(f"{path}: not UTF-8 (byte {error.start}); save it as UTF-8") from None
    except MemoryError:
        raise EventcapError(f"{path}: too large for the memory that is left") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, MAX_JSON_BYTES), path)


def parse_json(text: str, where: object) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise EventcapError(f"{where}: the key {key!r:.60} appears twice in one object")
        return found

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise EventcapError(f"{where}: the file is empty") from None
        found = text[error.pos : error.pos + 20]
        near = f"at {found!r}" if found else "the text ends there"
        raise EventcapError(f"{where}: not valid JSON: {error}; {near}") from None
    except ValueError:
        raise EventcapError(f"{where}: holds a number with thousands of digits") from None
    except RecursionError:
        raise EventcapError(f"{where}: nested too deeply") from None
    except MemoryError:
        raise EventcapError(f"{where}: too large for the memory that is left") from None


def read_yaml(path: Path, yaml: YAML | None = None) -> Any:
    """YAML 1.2, as DVC reads it: under 1.1, the `1e-06` that DVC writes would be a string."""
    text, yaml = read_text(path, MAX_YAML_BYTES), yaml or YAML(typ="safe", pure=True)
    if not text.strip():
        raise EventcapError(f"{path}: the file is empty")
    yaml.max_depth = MAX_YAML_DEPTH
    try:
        if "*" in text:
            _require_finite(path, text)
        return yaml.load(text)
    except (MaxDepthExceededError, RecursionError):
        raise EventcapError(f"{path}: nested over the limit of {MAX_YAML_DEPTH} levels") from None
    except MarkedYAMLError as error:
        cause = f"not valid YAML: {error.problem or error.context}"
        if mark := error.problem_mark or error.context_mark:
            line = text[mark.index - mark.column :].partition("\n")[0]
            cause = f"line {mark.line + 1}: {cause}; at {line!r:.50}"
        if odd := re.search(r":\xa0|^ *\xa0", text, re.MULTILINE):
            number = text.count("\n", 0, odd.start()) + 1
            cause = f"line {number}: not valid YAML: a no-break space; type a plain one"
    # ruamel.yaml lets out whatever a bad date, tag or key raises.
    except (YAMLError, ValueError, TypeError, LookupError, AttributeError, AssertionError) as error:
        cause = f"not valid YAML: {error}"
    raise EventcapError(f"{path}: {' '.join(cause.split()):.300}")


def _require_finite(path: Path, text: str) -> None:
    """A few lines of aliases can stand for billions of values, or hold themselves."""
    pending, count = [(YAML(typ="safe", pure=True).compose(text), 0)], 0
    while pending:
        node, depth = pending.pop()
        if depth > MAX_YAML_DEPTH:
            raise RecursionError
        if node and isinstance(node.value, list):
            inner = [n for item in node.value for n in (item if type(item) is tuple else [item])]
            pending += [(child, depth + 1) for child in inner]
            if (count := count + len(inner)) > MAX_YAML_VALUES:
                raise EventcapError(f"{path}: over the limit of {MAX_YAML_VALUES} values")


def list_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The files in and below `folder`, by name. Hidden files and folders are passed over."""
    found, seen = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a second link to it, or a loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


def leaves_folder(name: str) -> bool:
    """Whether `name`, joined to a folder, could lead out of it, on any system."""
    if "\0" in name:
        return True
    if not any(sign in name for sign in ("/", "\\", ":", "..")):
        return False
    path = PureWindowsPath(name)  # knows both separators, and drives
    return bool(path.anchor) or ".." in path.parts


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_leftovers(path.parent.absolute())
    scratch, old = (path.with_name(f"{_PARTIAL}{os.getpid()}{sign}{path.name}") for sign in "-~")
    remove(scratch)
    try:
        yield scratch
        if scratch.is_dir() and path.exists():
            path.replace(old)  # deleting it in place could leave half of it
        scratch.replace(path)
    except shutil.Error as error:  # a list of the files that could not be copied
        raise EventcapError(f"{final_name(path)}: {final_name(error.args[0][0][2])}") from None
    except OSError as error:
        if not error.errno:
            raise
        # A failed write, as on a full disk, names no file.
        raise OSError(error.errno, error.strerror, final_name(error.filename or path)) from None
    except SafetensorError as error:
        raise EventcapError(f"{final_name(path)}: {error}") from None
    finally:
        if old.exists() and not path.exists():
            old.replace(path)
        remove(scratch)
        remove(old)


def final_name(path: object) -> str:
    """Where a path within a scratch folder will be."""
    return _SCRATCH.sub("", str(path))


@cache
def _clear_leftovers(folder: Path) -> None:
    """Of processes that were killed while they wrote."""
    for path in folder.glob(f"{_PARTIAL}*"):
        if (found := _SCRATCH.match(path.name)) and not is_alive(int(found[1])):
            remove(path)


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
