import copy
import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from support import run_stages

from benchmarks.trained_project import write_project


class Project:
    """Runs stages in this process, in the working directory, on `params` as they now stand."""

    def __init__(self, params):
        self.params = params

    def run(self, *commands):
        Path("params.yaml").write_text(json.dumps(self.params))
        run_stages(".", *commands)


@pytest.fixture(scope="session")
def evaluated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    with chdir(folder):
        project = Project(write_project(videos=20, rows=3, proposals=10, codewords=30))
        project.run("evaluate estevam", "evaluate wu", "evaluate ours")
    return folder, project.params


@pytest.fixture
def project(evaluated, tmp_path, monkeypatch):
    folder, params = evaluated
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "project"))
    return Project(copy.deepcopy(params))
