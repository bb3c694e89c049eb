import threading
from pathlib import Path

import numpy as np
import pytest
from support import write_video

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml
from eventcap.core.locks import exclusive
from eventcap.project.create import TEMPLATE
from eventcap.project.profiles import profile_params
from stages import check

FILES = {
    "p.json": '{"results": {"a": [{"segment": [0, 1], "score": 1}]}}',
    "r.csv": "a,0,1,Go",
    "bad.npy": "\x93NUMPY\1\0\4\0{(3\n",
    "notes": "mine",
}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("scor", "No such command 'scor'"),
        ("score p.json", "Missing argument 'REFERENCES'"),
        ("score p.json r.csv --tiou half", "Invalid value for '--tiou'"),
        ("score p.json r.csv --tiou 50", "less than or equal to 1"),
        ("score p.json r.xlsx", "save its sheet as CSV"),
        ("score p.json r.sbv", "save these subtitles as SRT or WebVTT"),
        ("score p.json .", "a folder without .srt or .vtt files"),
        ("score r.csv p.json", "r.csv: not valid JSON"),
        ("score bad.npy bad.npy", "bad.npy: not a .npy array"),
        ("compare p.json gone.json r.csv", "gone.json: No such file"),
        ("init notes", "notes: Not a directory"),
        ("init .", "not empty"),
        ("init lab --profile videos --data loop", "loop: no such folder"),
        ("init lab --profile video", "no profile video"),
        ("sync", "run this in the project's folder"),
        ("ablation", "run this in the project's folder"),
        ("caption r.csv", "needs --model and --features"),
        ("caption a.mp4 --format doc", "Invalid value for '--format'"),
        ("caption a.mp4 -o notes/a.json", "notes: not a folder"),
        ("caption a.mp4 -o dangling.json --force", "exists, and is not a file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(tmp_path, eventcap, line, cause):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "latin-1")
    write_video(tmp_path / "a.mp4", np.zeros((16, 16, 16, 3), np.uint8))
    Path("loop").symlink_to("loop")
    Path("dangling.json").symlink_to("unmounted/a.json")
    before = set(tmp_path.iterdir())
    status, out, err = eventcap(line)
    assert status and not out and len(err.splitlines()) == 1 and cause in err
    assert set(tmp_path.iterdir()) == before and Path("notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("dag", "cause"),
    [
        ("\n", "dvc.yaml: the file is empty"),
        ("stages:\n\ta: 1", "dvc.yaml: line 2: not valid YAML"),
        ("stages:\xa0{}\nplots: []", "dvc.yaml: line 1: not valid YAML: a no-break space"),
        ("stages: {a: {deps: []}}", "dvc.yaml: stages.a.cmd: Field required"),
        ("stages: {a: {cmd: python -m stages.a}}", "a.py: line 1: "),
    ],
)
def test_sync_names_a_broken_file(tmp_path, eventcap, dag, cause):
    (tmp_path / "stages").mkdir()
    (tmp_path / "stages/a.py").write_text("def (")
    (tmp_path / "dvc.yaml").write_text(dag, "utf-8")
    assert cause in eventcap("sync")[2]
    assert (tmp_path / "dvc.yaml").read_text("utf-8") == dag


@pytest.mark.parametrize(
    ("profile", "cause"),
    [("extends: mine", "leads back to it"), ("data: !keep [rot]", "data: !keep takes a list of")],
)
def test_a_broken_profile_is_named(tmp_path, profile, cause):
    (tmp_path / "demo.yaml").write_text("data: {root: a}")
    (tmp_path / "mine.yaml").write_text(profile)
    with pytest.raises(EventcapError, match=rf"mine\.yaml: .*{cause}"):
        profile_params(tmp_path, "mine", None)


def test_a_renamed_stream_is_one_line_however_many_keys_name_it():
    params = read_yaml(TEMPLATE / "profiles/demo.yaml")
    params["extract"]["streams"]["motion"] = params["extract"]["streams"].pop("flow")
    (line,) = check.setting_faults(validate(check.Params, params, ""))
    assert line.startswith("captioner.models.visual_only.inputs: there is no flow; choose from")
    assert "motion" in line and line.endswith(" more)")


def test_a_second_run_says_that_it_waits_and_then_goes_on(tmp_path, monkeypatch):
    said, order = threading.Event(), []
    monkeypatch.setattr("eventcap.core.locks.console.print", lambda _: said.set())

    def second():
        with exclusive(tmp_path / "lock", "waiting"):
            order.append("second")

    with exclusive(tmp_path / "lock", "waiting"):
        assert not said.is_set()
        (thread := threading.Thread(target=second)).start()
        assert said.wait(60)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
