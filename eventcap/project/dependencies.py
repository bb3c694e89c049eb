"""The code that each stage depends on, worked out from its imports.

A dependency that dvc.yaml lacks gives stale results without a word, so none is written by hand.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml

PACKAGES = ("eventcap", "stages")
# DVC's time grows with the number of dependencies, so a stage depends on a package as a whole.
# These are the exceptions: they hold rival models, and an edit to one must spare the others.
FILE_BY_FILE = {
    *PACKAGES,
    *(f"eventcap/{name}" for name in ("captioning", "proposals", "semantics", "story")),
}


class _Body(BaseModel):
    cmd: str | list[str]
    deps: list[str] = []


class _Dag(BaseModel):
    stages: dict[str, dict[str, Any]]


def read_dag(path: Path, yaml: YAML | None = None) -> Any:
    if not path.exists():
        raise EventcapError(f"{Path.cwd()}: no {path} here; run this in the project's folder")
    dag = read_yaml(path, yaml)
    validate(_Dag, dag, path)
    for name, body in stage_bodies(dag):
        validate(_Body, body, path, f"stages.{name}")
    return dag


def stage_bodies(dag: Any) -> Iterator[tuple[str, Any]]:
    for name, stage in dag["stages"].items():
        yield name, stage.get("do", stage)


def is_code(dependency: str) -> bool:
    return dependency.split("/")[0] in PACKAGES


def code_dependencies(root: Path, command: str) -> list[str]:
    """The files and folders behind a command such as `python -m stages.codebook`."""
    words = command.split()
    pending = _module_files(root, words[words.index("-m") + 1]) if "-m" in words[:-1] else []
    files: set[Path] = set()
    while pending:
        if (file := pending.pop()) not in files:
            files.add(file)
            pending += [f for module in _imports(root, file) for f in _module_files(root, module)]
    with_code = (file.relative_to(root) for file in files if _has_code(file))

    def place(file: Path) -> Path:
        siblings = filter(_has_code, (root / file.parent).glob("*.py"))
        apart = file.parent.as_posix() in FILE_BY_FILE and not files.issuperset(siblings)
        return file if apart else Path(*file.parts[:2])

    return sorted({place(file).as_posix() for file in with_code}, key=lambda p: (p[0] != "s", p))


def missing_dependencies(root: Path, dag: Any) -> dict[str, list[str]]:
    missing = {}
    for name, body in stage_bodies(dag):
        listed = body.get("deps", [])
        needed = code_dependencies(root, str(body["cmd"]))
        missing[name] = [p for p in needed if not any(Path(p).is_relative_to(d) for d in listed)]
    return {name: places for name, places in missing.items() if places}


def update_dependencies(root: Path, dag: Any) -> None:
    """Give each stage of a loaded dvc.yaml the code that it imports, ahead of its data."""
    for _, body in stage_bodies(dag):
        listed = body.setdefault("deps", [])
        data = [dependency for dependency in listed if not is_code(dependency)]
        wanted = code_dependencies(root, str(body["cmd"])) + data
        if wanted != listed and not set(listed).issuperset(PACKAGES):
            listed.clear()
            listed.extend(wanted)


def wrap_lists(text: str) -> str:
    """Break long lines of `key: [a, b]` under their bracket. ruamel.yaml indents them unevenly."""

    def wrapped(line: re.Match[str]) -> str:
        rules: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
        return textwrap.fill(line[0], 100, subsequent_indent=" " * len(line[1]), **rules)

    return re.sub(r"^( +(?:deps|params|outs): \[)[^#\n]*\]$", wrapped, text, flags=re.MULTILINE)


def _module_files(root: Path, module: str) -> list[Path]:
    """What importing `module` runs: the file, and the `__init__.py` of each package above it."""
    parts = module.split(".")
    if parts[0] not in PACKAGES:
        return []
    packages = [root.joinpath(*parts[:depth], "__init__.py") for depth in range(1, len(parts) + 1)]
    candidates = [*packages, root.joinpath(*parts).with_suffix(".py")]
    return [path for path in candidates if path.is_file()]


def _imports(root: Path, file: Path) -> Iterator[str]:
    for node in _import_nodes(file.read_bytes(), file):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        else:
            above = file.relative_to(root).parts[: -node.level] if node.level else ()
            module = ".".join([*above, *filter(None, [node.module])])
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


@cache
def _import_nodes(source: bytes, file: Path) -> list[ast.Import | ast.ImportFrom]:
    nodes = ast.walk(_parse(source, file))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def _parse(source: bytes, file: Path) -> ast.Module:
    try:
        return ast.parse(source, file)
    except SyntaxError as error:
        raise EventcapError(f"{file}: line {error.lineno}: {error.msg}") from None


def _has_code(file: Path) -> bool:
    if file.name != "__init__.py":
        return True
    module = _parse(file.read_bytes(), file)
    return len(module.body) > (ast.get_docstring(module) is not None)
