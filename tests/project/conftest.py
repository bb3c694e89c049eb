import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from support import activated

from eventcap.project.profiles import dump_yaml, overlay, round_trip_yaml


@pytest.fixture(scope="session")
def shell():
    """Run a command as a user with the environment activated would, and give all that it prints."""

    def run(folder, *command, fails=False, **variables):
        environment = activated() | variables
        result = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(result.returncode) == fails, result.stdout
        assert "Traceback" not in result.stdout, result.stdout
        return result.stdout

    return run


@pytest.fixture(scope="session")
def edit_params():
    def edit(project, changes):
        params = round_trip_yaml().load(project / "params.yaml")
        overlay(params, round_trip_yaml().load(changes))
        (project / "params.yaml").write_text(dump_yaml(params))

    return edit


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id, shell):
    """The tiny project after one whole run, committed, and beside it the record of each stage.
    Parallel workers share it."""
    own = tmp_path_factory.getbasetemp()
    root = (own if worker_id == "master" else own.parent) / "pipeline"
    lab = root / "lab"
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            root.mkdir()
            shutil.copy(Path(__file__).with_name("audit.py"), root / "sitecustomize.py")
            shell(root, "eventcap", "init", "lab", "--profile", "tiny")
            shell(lab, "dvc", "repro", PYTHONPATH=str(root), STAGE_AUDIT=str(root / "audit.jsonl"))
            shell(lab, "git", "add", "--all")
            shell(lab, "git", "commit", "--message", "Run")
    return lab


@pytest.fixture
def project(built, tmp_path):
    return Path(shutil.copytree(built, tmp_path / "lab"))
