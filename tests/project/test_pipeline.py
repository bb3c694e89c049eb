"""The real dvc, on a project with the tiny profile."""

import json
import re
import shutil
import time
from collections import defaultdict
from pathlib import Path

import pytest

from eventcap.core.files import read_json, read_yaml


def ran(output):
    return set(re.findall(r"Running stage '([^']+)'", output))


@pytest.fixture(scope="module")
def audited(built):
    """Each stage's entry in dvc.lock, with what it really did."""
    records = map(json.loads, (built.parent / "audit.jsonl").read_text().splitlines())
    by_command = {record["command"]: record for record in records}
    stages = read_yaml(built / "dvc.lock")["stages"]
    return {name: (stage, by_command[stage["cmd"]]) for name, stage in stages.items()}


def test_a_run_builds_everything_and_a_second_does_nothing(built, shell):
    metrics = read_json(built / "reports/metrics/semantic.json")
    assert {"meteor", "soda_c", "signature", "true_segments", "blind"} <= set(metrics)
    names = [f"estevam-{n}" for n in range(1, 5)] + [f"wu-{n}" for n in range(1, 6)]
    wanted = {f"{name}.{suffix}" for name in names for suffix in ("md", "csv", "tex")}
    assert wanted <= {path.name for path in (built / "reports/tables").iterdir()}
    assert "synthetic" in (built / "reports/index.html").read_text()
    assert ran(shell(built, "dvc", "repro")) == set()
    assert shell(built, "git", "status", "--short") == ""


def test_each_stage_declares_all_that_it_imports_and_opens(built, audited):
    undeclared = set()
    for name, (stage, record) in audited.items():
        declared = [built / entry["path"] for entry in stage["deps"] + stage["outs"]]
        if built / "data/features" in declared:
            declared.append(built / "data/demo/captions/videos")
        assert all(Path(module).is_relative_to(built) for module in record["modules"])
        for path in map(Path, record["modules"] + record["opened"]):
            scratch = re.search(r"__pycache__|\.partial-|/\.(work|dvc|git)", str(path))
            counts = path.is_relative_to(built) and path.is_file() and not scratch
            counts &= path.name not in ("__init__.py", "params.yaml", "dvc.yaml", "dvc.lock")
            if counts and not any(map(path.is_relative_to, declared)) and name != "check":
                undeclared.add((name, str(path.relative_to(built))))
    assert undeclared == set()


def test_each_stage_declares_exactly_the_params_that_it_reads(audited):
    # DVC gives the three `evaluate` stages one list, so they count as one.
    declared, read = defaultdict(set), defaultdict(set)
    for name, (stage, record) in audited.items():
        group = "evaluate" if name.startswith("evaluate@") else name
        declared[group].update(stage.get("params", {}).get("params.yaml", {}))
        read[group].update(record["params"])
    assert read == declared


def test_editing_a_model_file_touches_only_the_stages_that_use_it(project, shell):
    with (project / "eventcap/proposals/anchor_training.py").open("a") as file:
        file.write("# edited\n")
    changed = json.loads(shell(project, "dvc", "status", "--json"))
    assert set(changed) == {"check", "anchors@bmt_v_sm"}
    # The model comes out the same, byte for byte, so nothing follows it.
    assert ran(shell(project, "dvc", "repro")) == set(changed)


def test_a_second_clean_run_gives_the_same_bytes(built, tmp_path, shell):
    shell(tmp_path, "git", "clone", built, ".")
    (tmp_path / "dvc.lock").unlink()
    shutil.rmtree(tmp_path / "reports")
    shell(tmp_path, "dvc", "repro", "score@semantic")
    for path in (
        "reports/metrics/semantic.json",
        "models/parts/anchors/bmt_v_sm/weights.safetensors",
    ):
        assert (tmp_path / path).read_bytes() == (built / path).read_bytes()


def test_an_experiment_reruns_from_the_codebook_and_shows_in_a_short_diff(project, shell):
    stages = ran(shell(project, "dvc", "exp", "run", "-S", "codebook.k=200"))
    assert {"codebook", "glove", "anchors@bmt_v_sm", "score@semantic", "tables"} <= stages
    spared = r"extract|render|captioner@|teach|student|matcher|pair|lstm|weak|@wu"
    assert not [stage for stage in stages if re.search(spared, stage)]
    diff = shell(project, "dvc", "metrics", "diff")
    assert "semantic.meteor" in diff and len(diff.splitlines()) < 25


def test_a_queued_sweep_uses_its_own_code_and_the_shared_features(project, shell):
    stage = project / "stages/codebook.py"
    original = stage.read_text()
    stage.write_text(
        original.replace("    fit_codebook(", "    print('own', config.k)\n    fit_codebook(")
    )
    shell(project, "dvc", "exp", "run", "--queue", "-S", "codebook.k=8,12", "codebook")
    stage.write_text(original)
    shell(project, "dvc", "queue", "start", "-j", "2")
    for _ in range(100):
        status = shell(project, "dvc", "queue", "status")
        if len(re.findall(r" (Success|Failed)$", status, re.M)) == 2:
            break
        time.sleep(3)
    tasks = re.findall(r"^(\w+) .* Success$", status, re.M)
    logs = [shell(project, "dvc", "queue", "logs", task) for task in tasks]
    assert sorted(re.search(r"own (\d+)", log)[1] for log in logs) == ["12", "8"]
    assert all(ran(log) == {"check", "codebook"} for log in logs)


def test_a_colleague_pulls_the_results_without_training(project, tmp_path, shell):
    shell(project, "dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    shell(project, "git", "commit", "--all", "--message", "Add a remote")
    shell(project, "dvc", "push")
    shell(tmp_path, "git", "clone", project, "colleague")
    shell(tmp_path / "colleague", "dvc", "pull")
    assert ran(shell(tmp_path / "colleague", "dvc", "repro")) == set()
    video = next((project / "data/demo/captions/videos").iterdir())
    told = shell(tmp_path / "colleague", "eventcap", "caption", video, "--model", "models/semantic")
    assert video.stem in told and '"sentence"' in told


def test_a_new_row_takes_yaml_alone(project, shell, edit_params):
    edit_params(
        project,
        """
        captioner: {models: {ears: {settings: vanilla, inputs: [audio]}}}
        caption:
          ears: {paper: estevam, captioner: captioner/ears, proposals: data/proposals/estevam/bmt_v_sm.json}
        tables: {show: {estevam-3: {rows: {ears: {label: Audio alone}}}}}
        """,  # noqa: E501
    )
    stages = ran(shell(project, "dvc", "repro", "tables"))
    assert {stage for stage in stages if stage.startswith("caption")} == {
        "captioner@ears",
        "caption@ears",
    }
    assert re.search(r"Audio alone *\| *\d", (project / "reports/tables/estevam-3.md").read_text())


def test_a_misspelt_key_stops_the_run_at_once(project, shell, edit_params):
    edit_params(project, "page: {exampels: 2}")
    output = shell(project, "dvc", "repro", fails=True)
    assert ran(output) == {"check"} and "page.exampels: unknown key" in output
