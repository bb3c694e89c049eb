import json
import shutil
from pathlib import Path

import pytest

from eventcap.core.errors import EventcapError
from eventcap.data.submission import read_captions
from eventcap.reporting.results import load_results
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.scorer import Scorer
from stages.common.splits import load_references


def results(paper):
    return load_results(Path("reports/details", paper))


def test_rows_scored_together_equal_a_row_scored_alone(project):
    found, scorer = results("estevam")["row1"]["learned"], Scorer()
    top = read_captions(Path("data/captions/estevam/row1/top.json"))
    old, new = (
        scorer.captions(
            top, load_references(), Protocol(variant=year), soda=False, paragraphs=False
        )
        for year in (2018, 2021)
    )
    assert found.metrics == pytest.approx(old.metrics() | {"meteor_2021": new.metrics()["meteor"]})
    assert found.metrics["meteor_2021"] > found.metrics["meteor"]
    assert found.intervals["cider"] == pytest.approx(old.intervals()["cider"])
    assert found.signature == old.signature


def test_an_exact_row_scores_100_in_every_view_and_beats_the_blind_row(project):
    for paper, view, metric in [
        ("estevam", "gt", "bleu_4"),
        ("estevam", "proposals", "f1"),
        ("wu", "ranking", "ar_100"),
        ("wu", "to_text", "r_1"),
        ("wu", "to_video", "r_1"),
        ("ours", "events", "soda_c"),
    ]:
        rows = results(paper)
        assert rows["row0"][view].metrics[metric] == pytest.approx(100, abs=1e-3)
        assert 0 < rows["blind"][view].metrics[metric] < 90
    assert results("wu")["blind"]["to_text"].metrics["r_1"] == 100 / 20


def test_headlines_are_few_rounded_and_labelled(project):
    headlines = json.loads(Path("reports/headlines/wu.json").read_text())
    assert list(headlines) == ["data", "row0", "row1", "row2"]
    assert headlines["data"] == "synthetic"
    exact = results("wu")["row2"]["ranking"].metrics["ar_100"]
    assert headlines["row2"].keys() == {"ar_100", "r_1"}
    assert headlines["row2"]["ar_100"] == round(exact, 2)


def test_files_of_a_removed_row_are_not_scored(project):
    del project.params["student"]["models"]["row1"], project.params["embed"]["row1"]
    project.run("evaluate wu")
    assert Path("data/proposals/wu/row1.json").exists()
    assert results("wu").keys() == {"row0", "row2", "blind"}


def test_a_subset_changes_the_videos_the_signature_and_the_tables_heading(project):
    before = results("wu")["row1"]["ranking"]
    Path("few.json").write_text(json.dumps({f"val{n}": {"duration": 1} for n in range(5)}))
    project.params["evaluate"]["videos"] = "few.json"
    project.run("evaluate wu", "tables")
    after = results("wu")["row1"]
    assert after["ranking"].coverage["videos"] == after["to_text"].coverage["queries"] == 5
    assert after["ranking"].signature != before.signature
    assert "videos of few.json" in Path("reports/tables/wu-1.md").read_text()

    Path("few.json").write_text(json.dumps({"other": {"duration": 1}}))
    with pytest.raises(EventcapError, match=r"few\.json: shares no video"):
        project.run("evaluate wu")


def test_supplied_proposals_are_scored_as_a_row(project):
    shutil.copy("data/proposals/wu/row1.json", "theirs.json")
    project.params["supplied"] = {"theirs": {"paper": "wu", "file": "theirs.json"}}
    project.run("supplied theirs", "evaluate wu")
    rows = results("wu")
    assert rows["theirs"]["ranking"].metrics == rows["row1"]["ranking"].metrics


@pytest.mark.parametrize(("name", "message"), [("row0", "two rows"), ("blind", "is kept for")])
def test_a_name_that_is_taken_is_refused(project, name, message):
    project.params["supplied"] = {name: {"paper": "wu", "file": "theirs.json"}}
    with pytest.raises(EventcapError, match=message):
        project.run("evaluate wu")


def test_the_blind_row_needs_no_training_timestamps(project):
    timed = Path("data/prepared/events/train_1.json")
    videos = json.loads(timed.read_text())
    timed.unlink()
    untimed = {key: {"duration": 9, "sentences": ["A.", "B.", "C."]} for key in videos}
    Path("data/prepared/paragraphs").mkdir()
    Path("data/prepared/paragraphs/train_1.json").write_text(json.dumps(untimed))
    project.run("evaluate wu")
    assert "the same 6 spans" in results("wu")["blind"]["ranking"].notes[0]  # of three parts
