import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import activated

from eventcap.commands.ablation import ablation
from eventcap.core.errors import EventcapError
from eventcap.reporting.ablation import Ablation
from eventcap.reporting.experiments import Run

PIPELINE = """
stages:
  fit:
    cmd: test ${k} -gt 0 && expr ${k} + ${seed} > model.txt
    params: [k, seed]
    outs: [model.txt]
  near:
    cmd: 'echo "{\\"row\\": {\\"f1\\": $(cat model.txt)}}" > near.json'
    deps: [model.txt]
    metrics: [{near.json: {cache: false}}]
  far:
    cmd: 'echo "{\\"f1\\": ${seed}}" > far.json'
    params: [seed]
    metrics: [{far.json: {cache: false}}]
"""
PARAMS = "k: 10\nseed: 0\ntrial: {steps: null}\ndata: {name: toy, synthetic: true}\n"


def run(name, score, **params):
    data = {"data.name": "demo", "data.synthetic": True}
    return Run(name, {"seed": 0, "k": 10, "window": 5} | data | params, {"a.f1": score, "b.f1": 7})


def svg_words(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_mean_and_sample_deviation_over_seeds_in_numeric_order():
    runs = [run("a", 1, k=1000), run("b", 3, k=1000, seed=1), run("c", 5, k=1000, seed=2)]
    found = Ablation.of([*runs, run("old", 0, k=200), run("new", 4, k=200)], [], [])
    assert (found.params, found.metrics) == (["k"], ["a.f1"])
    sheet = found.sheet("k")
    assert sheet.csv().splitlines() == [
        "k,a.f1.mean,a.f1.std,a.f1.count,data",
        "200,4.0000,,1,demo (synthetic data)",
        "1000,3.0000,2.0000,3,demo (synthetic data)",
    ]
    assert "3.00 ± 2.00 (3)" in sheet.markdown()
    assert "Replaced by later runs of the same settings: old." in sheet.markdown()
    assert {"200", "1000", "Data: demo (synthetic data)"} <= set(svg_words(found.plot()))


def test_two_settings_make_a_grid_that_may_have_holes():
    cells = [(100, 5), (100, 15), (20, 15)]
    runs = [run(f"{k}-{w}", k + w / 100, k=k, window=w) for k, w in cells]
    words = svg_words(Ablation.of(runs, ["k", "window"], ["a.*"]).plot())
    assert words[:6] == ["20", "100", "k", "5", "15", "window"]
    assert words[6:9] == ["100.05", "20.15", "100.15"]  # by row, from the bottom


@pytest.mark.parametrize(
    ("other", "params", "metrics", "message"),
    [
        ({"window": 9}, ["k"], [], "also differ in window"),
        ({"k": 9}, ["kk"], [], "no single setting kk; the experiments vary k"),
        ({"k": 9}, ["k"], ["c.*"], r"no up-to-date metric matches c\.\*"),
        ({"data.name": "uca"}, [], [], "different data"),
    ],
)
def test_experiments_that_do_not_make_one_table_are_refused(other, params, metrics, message):
    with pytest.raises(EventcapError, match=message):
        Ablation.of([run("a", 1), run("b", 2, **other)], params, metrics)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_real_experiments_count_only_when_finished_and_up_to_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")

    def shell(line):
        return subprocess.run(line, shell=True, env=activated(), capture_output=True).returncode

    Path("dvc.yaml").write_text(PIPELINE)
    Path("params.yaml").write_text(PARAMS)
    Path("stages").mkdir()
    Path("stages/fit.py").write_text("")
    assert not shell("git init -q && dvc init && dvc repro && git add -A && git commit -m start")
    with pytest.raises(EventcapError, match="no finished experiment starts from HEAD"):
        ablation()

    assert not shell("dvc exp run --temp -S k=20 -S seed=1")
    assert not shell("dvc exp run --temp near -S k=20 -S seed=3")  # far.json is the parent's
    Path("stages/fit.py").write_text("# changed")
    assert not shell("dvc exp run --temp fit -S k=30 -n edited")  # and here near.json is
    assert not shell("dvc exp run --temp -S k=50 -S trial.steps=4")
    assert not shell("dvc exp run --queue -S k=40")
    assert shell("dvc exp run --temp -S k=0")
    ablation(["k"], ["*"])
    table = pd.read_csv("reports/ablations/k.csv", index_col="k")
    assert list(table.index) == [20, 30]
    assert re.search(r"other code than \S+: edited\.", Path("reports/ablations/k.md").read_text())
    assert list(table["near.row.f1.count"]) == [2, 0]
    assert table.loc[20, "near.row.f1.mean"] == 22
    assert list(table["far.f1.mean"]) == [1, 0]
    assert {p.suffix for p in Path("reports/ablations").iterdir()} == {
        ".md",
        ".csv",
        ".tex",
        ".svg",
    }
    with pytest.raises(EventcapError, match="nowhere"):
        ablation(rev="nowhere")
