"""Recognising a project: a folder with its own copy of this package, which its models need."""

import os
from pathlib import Path

_MARKS = ("dvc.yaml", ".dvc", "stages", "profiles", "eventcap/cli.py")


def is_project(folder: Path) -> bool:
    return all((folder / mark).exists() for mark in _MARKS)


def enclosing_project(folder: Path) -> Path | None:
    """The project that `folder` lies in. As with git, one that another user owns does not count."""
    root = next(filter(is_project, (folder, *folder.parents)), None)
    if root and hasattr(os, "getuid") and (root / "eventcap").stat().st_uid != os.getuid():
        return None
    return root
