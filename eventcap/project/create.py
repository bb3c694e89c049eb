"""A new DVC project, with its own copy of the DAG and the source."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

from eventcap.core.errors import EventcapError
from eventcap.core.files import write_text
from eventcap.project.discovery import describe_folder
from eventcap.project.profiles import dump_yaml, profile_params

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries these inside the package; a checkout has them beside it.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
FOLDERS = ("stages", "profiles")
FILES = ("dvc.yaml", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore")
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def create_project(folder: Path, profile: str, data: Path | None) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise EventcapError(f"{folder}: not empty, and not an eventcap project; name a new folder")
    params = _params(TEMPLATE, folder, profile, data)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        skip = shutil.ignore_patterns("__pycache__", "template")
        for source in (PACKAGE, *(TEMPLATE / name for name in FOLDERS)):
            shutil.copytree(source, scratch / source.name, ignore=skip)
        (scratch / ".dvc").mkdir()
        for name in FILES:
            shutil.copyfile(TEMPLATE / name, scratch / name)
        write_text(scratch / "params.yaml", dump_yaml(params))
        _first_commit(scratch, f"Start an eventcap project with the {profile} profile")
        # Moved into the folder, not renamed over it: it may be the shell's working directory.
        folder.mkdir(parents=True, exist_ok=True)
        for entry in scratch.iterdir():
            shutil.move(entry, folder)


def switch_profile(folder: Path, profile: str, data: Path | None) -> Path | None:
    """Rewrite params.yaml. Settings that git does not hold move to the file that is returned."""
    text, path = dump_yaml(_params(folder, folder, profile, data)), folder / "params.yaml"
    backup = None
    if path.exists() and path.read_bytes() != _git(folder, "show", "HEAD:./params.yaml").stdout:
        backups = (folder / f"params.{number}.yaml.bak" for number in count(1))
        backup = next(path for path in backups if not os.path.lexists(path))
        shutil.copyfile(path, backup)
    write_text(path, text)
    return backup


def _params(template: Path, folder: Path, profile: str, data: Path | None) -> Any:
    params = profile_params(template / "profiles", profile, data and Path(os.path.realpath(data)))
    if data:
        root = Path(params["data"]["root"])
        if not root.is_dir():
            raise EventcapError(f"{root}: no such folder; the {profile} profile reads it")
        if Path(os.path.realpath(folder)).is_relative_to(root):
            raise EventcapError(f"{folder}: inside the data folder {root}; make it elsewhere")
        if not params["data"]["train"]:
            describe_folder(root, params)
    return params


def _first_commit(folder: Path, message: str) -> None:
    steps = [["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", message]]
    # DVC commits each experiment too, so a missing identity is set for the project.
    for key, stand_in in ("user.name", "eventcap"), ("user.email", "eventcap@localhost"):
        if _git(folder, "config", key).returncode:
            steps.insert(1, ["config", key, stand_in])
    for step in steps:
        if (result := _git(folder, *step)).returncode:
            raise EventcapError(
                f"git {step[0]} failed: {' '.join(result.stderr.decode(errors='replace').split())}"
            )


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    if not shutil.which("git"):
        raise EventcapError("git was not found, and DVC needs it: install it and try again")
    # Set in a hook or by `git rebase --exec`, these would turn each command on another repository.
    own = {key: value for key, value in os.environ.items() if key not in _OTHER_REPOSITORY}
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, capture_output=True, check=False, env=own)
