"""Projects made by `eventcap init`, and commands run in them as a user would."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks import stage_timer
from benchmarks.harness import Timing


def shell(folder: Path, *command: object, **variables: str) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1"} | variables
    words = [str(word) for word in command]
    subprocess.run(words, cwd=folder, env=environment, check=True, stdout=sys.stderr)


def new_project(folder: Path, profile: str, changes: Any, data: Path | None = None) -> Path:
    from eventcap.project.profiles import dump_yaml, overlay, round_trip_yaml

    shell(folder, "eventcap", "init", "lab", "--profile", profile, *["--data", data] * bool(data))
    project = folder / "lab"
    params = round_trip_yaml().load(project / "params.yaml")
    overlay(params, changes)
    (project / "params.yaml").write_text(dump_yaml(params))
    return project


def timed_stages(project: Path) -> dict[str, Timing]:
    """Run `dvc repro`. The times include each stage's start-up, but not DVC's own hashing."""
    timer = stage_timer.install(project.parent)
    shell(project, "dvc", "repro", SHELL=str(timer))
    return stage_timer.timings(timer)
