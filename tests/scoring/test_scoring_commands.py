"""Submission files, and the commands that read them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from eventcap.cli import app
from eventcap.core.errors import EventcapError
from eventcap.data.annotations import write_annotations
from eventcap.data.submission import read_captions, read_proposals, write_captions, write_proposals
from eventcap.data.video import Event, Proposals, Video
from eventcap.scoring.files import score

EVENTS = [Event(4, 10, "The dog sits in a café."), Event(0, 4, "A dog runs in the park.")]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_annotations(tmp_path / "r.json", [Video("v_a", 10, tuple(EVENTS))])
    write_captions(tmp_path / "good.json", {"v_a": EVENTS})
    write_captions(tmp_path / "half.json", {"a": EVENTS[:1]})
    spans = np.array([[0, 2.4], [4, 10]])
    write_proposals(tmp_path / "spans.json", {"a": Proposals(spans, np.array([0.2, 0.9]))})


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def test_submissions_read_back(tmp_path):
    assert json.loads((tmp_path / "good.json").read_bytes()).keys() == {
        "version",
        "external_data",
        "results",
    }
    assert read_captions(tmp_path / "good.json") == {"v_a": EVENTS}
    assert read_proposals(tmp_path / "good.json")["v_a"].spans.tolist() == [[4, 10], [0, 4]]
    assert read_proposals(tmp_path / "spans.json")["a"].spans.tolist() == [[4, 10], [0, 2.4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": []}', "not a submission"),
        ('{"results": {"a": [{"timestamp": [0, 1]}]}}', r"results\.a\.0\.sentence"),
        ('{"results": {"a": [{"sentence": "", "timestamp": [0, NaN]}]}}', "finite"),
        ('{"results": {"a": [{"segment": [0, 1, 2], "score": 1}]}}', r"results\.a\.0\.segment"),
        ('{"results": {"b": [{"segment": [0, 1], "score": 1}]}}', "no video in common"),
    ],
)
def test_a_bad_submission_is_named(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(EventcapError, match=rf"^bad\.json: .*{message}"):
        score("bad.json", "r.json")


def test_json_equals_the_function_and_needs_no_torch():
    program = "import sys; sys.modules['torch'] = None; from eventcap.cli import main; main()"
    command = [sys.executable, "-c", program, "score", "good.json", "r.json", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed == score("good.json", "r.json").summary()
    for name in ("bleu_4", "meteor", "rouge_l", "f1", "soda_c", "sacrebleu", "chrf"):
        assert printed[name] == pytest.approx(100)


@pytest.mark.parametrize(
    "arguments",
    [
        "spans.json r.json --tiou 0.5 0.7",
        "--tiou 0.5 0.7 spans.json r.json",
        "spans.json r.json --tiou 0.7 --tiou .5",
    ],
)
def test_several_thresholds(arguments):
    printed = json.loads(run(f"score {arguments} --json --per-tiou"))
    assert {t: row["ar_100"] for t, row in printed["per_tiou"].items()} == {"0.5": 100, "0.7": 50}


def test_tables():
    lines = run("score spans.json r.json --tiou 0.5 --max-proposals 1 --intervals --per-video")
    rows = [line.split() for line in lines.splitlines()]
    assert ["a", "100.00", "50.00", "66.67", "50.00", "0.25"] in rows
    assert ["recall", "50.00", "50.00", "50.00"] in rows


def test_compare():
    printed = json.loads(run("compare half.json good.json r.json --json"))
    assert [printed["recall"][key] for key in ("a", "b", "difference")] == [50, 100, 50]


def test_retrieval_from_files():
    np.save("videos.npy", np.eye(4))
    np.save("texts.npy", np.eye(4)[[0, 1, 3, 2]])
    printed = json.loads(run("score videos.npy texts.npy --json"))
    assert (printed["r_1"], printed["chance_r_1"], printed["medr"]) == (50, 25, 2)
    np.save("texts.npy", np.array([{}]))
    with pytest.raises(EventcapError, match=r"texts\.npy: not a \.npy array"):
        score("videos.npy", "texts.npy")


def test_both_commands_say_when_the_metrics_cannot_read_the_script(tmp_path):
    (tmp_path / "r.csv").write_text("a,0,4,一只狗在跑。", "utf-8")
    for line, key in ("score good.json", "notes"), ("compare good.json good.json", "notes_b"):
        result = CliRunner().invoke(app, f"{line} r.csv --json".split())
        assert "not ASCII" in result.stderr and "not ASCII" in json.loads(result.stdout)[key]
