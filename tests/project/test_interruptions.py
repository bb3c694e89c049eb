"""Kills, stale checkpoints and a full disk, on the tiny project."""

import os
import re
import signal
import sys
import time

import kills
import psutil
import pytest

from stages.common import params
from stages.common.jobs import training_job

STAGE, PART = "finder@best-weak", "models/parts/finder/best-weak"
LONG = "finder: {settings: {train: {epochs: 60}}}"


def test_random_kills_end_in_the_results_of_an_unbroken_run(tmp_path):
    assert kills.differences(tmp_path, "tiny", ["score@best-weak"], kills=4, seed=0) == []


def test_a_stage_ends_with_dvc_and_goes_on_from_its_checkpoint(project, shell, edit_params):
    edit_params(project, LONG)
    weights = project / PART / "weights.safetensors"
    dvc = kills.start(project, ["--single-item", STAGE])
    kills.read_until(dvc, "epoch 3/")
    kills.kill(dvc, "dvc")  # returns once the stage has closed its output too
    assert not weights.exists()
    assert "going on after epoch" in kills.finish(project, ["--single-item", STAGE])[0]
    resumed = weights.read_bytes()

    # As when DVC is killed after the stage has ended, but before it has recorded that.
    again = kills.finish(project, ["--single-item", "--force", STAGE])[0]
    assert "going on after epoch 60" in again and weights.read_bytes() == resumed
    kills.finish(project, ["--single-item", "--force", "folders"])
    assert "going on" not in kills.finish(project, ["--single-item", "--force", STAGE])[0]
    assert weights.read_bytes() == resumed


def test_a_lock_that_dvc_was_killed_while_writing_is_put_back(project):
    lock = project / "dvc.lock"
    whole = lock.read_bytes()
    dvc = kills.start(project, ["--single-item", "--force", "prepare", "extract"])
    kills.read_until(dvc, "> python -m stages.extract")
    os.kill(dvc.pid, signal.SIGSTOP)
    family = psutil.Process(dvc.pid).children(recursive=True)
    while any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family):
        time.sleep(0.1)
    lock.write_bytes(whole[: whole.index(b"path:", 8192) + 2])
    kills.kill(dvc, "both")
    assert "Running stage" not in kills.finish(project, [])[0]
    assert lock.read_bytes() == whole


@pytest.mark.parametrize("change", ["nothing", "params", "data", "code"])
def test_a_checkpoint_serves_only_the_same_run(tmp_path, monkeypatch, change):
    monkeypatch.chdir(tmp_path)
    trial = dict.fromkeys(["steps", "val_videos", "taught_videos"])
    settings = {"seed": 0, "distributed": {"processes": 1, "machines": 1}, "trial": trial}
    monkeypatch.setattr(params, "_all_params", lambda: settings)
    monkeypatch.setattr(params, "read_so_far", {})
    data, code = tmp_path / "data.json", tmp_path / "model.py"
    monkeypatch.setitem(sys.modules, "eventcap.model", type("Module", (), {"__file__": code}))
    for path in (data, code):
        path.write_text("1")
    with pytest.raises(KeyboardInterrupt), training_job("stage/name", data) as job:
        job.state.mkdir(parents=True)
        raise KeyboardInterrupt
    if change == "params":
        settings["seed"] = 1
    elif change != "nothing":
        {"data": data, "code": code}[change].write_text("2")
    with training_job("stage/name", data) as again:
        assert again.state.exists() == (change == "nothing")
    assert job.state.exists() == (change != "nothing")  # in case the change is undone


@pytest.mark.parametrize("stage", ["prepare", "extract", STAGE, "bundle@weak", "page"])
def test_a_failed_write_names_the_file_and_leaves_nothing_half_written(project, shell, stage):
    before = {path: path.read_bytes() for path in project.glob("[dmr]*/**/*.*") if path.is_file()}
    # A cap on the size of files fails a write as a full disk does.
    command = f"ulimit -f 1; exec python -B -m stages.{stage.replace('@', ' ')}"
    last = shell(project, "bash", "-c", command, fails=True).splitlines()[-1]
    assert last.startswith(("error: data/", "error: models/", "error: reports/", "error: .work/"))
    assert re.search("File too large|disk full", last) and ".partial" not in last
    kept = {path for path in before if "curves" not in path.parts}
    assert {path for path in kept if path.read_bytes() != before[path]} == set()
    assert not list(project.rglob(".partial-*"))
