"""A project made by `eventcap init` has its own copy of this package, which its models need."""

import os
from pathlib import Path

_MARKS = ("dvc.yaml", ".dvc", "stages", "eventcap/cli.py")


def enclosing_project(folder: Path) -> Path | None:
    """The project that `folder` lies in. As with git, one that another user owns does not count."""
    for root in (folder, *folder.parents):
        if all((root / mark).exists() for mark in _MARKS):
            owner = (root / "eventcap").stat().st_uid
            return root if not hasattr(os, "getuid") or owner == os.getuid() else None
    return None
