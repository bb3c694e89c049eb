"""From a user's folder, through `init`, to the prepared data."""

import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import run_stages, write_video

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_json, read_yaml
from eventcap.data.annotations import read_annotations
from eventcap.data.dataset import DataConfig, load_dataset
from eventcap.project.create import TEMPLATE, create_project
from eventcap.project.discovery import describe_folder

HEADER = "video,start,end,sentence\n"
CUE = "0:01 --> 0:03\nСобака бежит.\n"
RGB = {"kind": "imported", "files": "{id}.npy", "family": "f", "width": 2, "normalize": True}


def table(numbers, end=3):
    return HEADER + "".join(f"clip{n}.mp4,1,{end},Собака бежит.\n" for n in numbers)


def fill(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")


def prepared(kind, split):
    return {v.id: v for v in read_annotations(Path(f"data/prepared/{kind}/{split}_1.json"))}


@pytest.mark.parametrize("layout", ["csv", "srt"])
def test_durations_come_from_the_videos_and_new_videos_move_no_other(
    tmp_path, eventcap, monkeypatch, layout
):
    def add(numbers):
        for number in numbers:
            pictures = np.zeros((4 + number, 16, 16, 3), np.uint8)
            write_video(tmp_path / f"mine/videos/clip{number}.mp4", pictures, fps=1)
        labels = {"My labels.csv": table(range(numbers.stop))}
        cues = {f"videos/clip{number}.srt": CUE for number in numbers}
        fill(tmp_path / "mine", labels if layout == "csv" else cues)

    add(range(5))
    status, out, _ = eventcap("init lab --profile videos --data mine")
    assert status == 0 and "Validation: 20% of those videos" in out
    assert read_yaml(tmp_path / "lab/params.yaml")["data"]["split"]["val"] == 0.2
    monkeypatch.chdir("lab")
    run_stages(".", "prepare")
    assert read_json(Path("reports/data.json"))["videos"] == {"train": 3, "heldout": 1, "val": 1}
    before = prepared("references", "val").keys()
    add(range(5, 20))
    run_stages(".", "prepare")
    val = prepared("references", "val")
    assert len(val) > 1 and val.keys() & {f"clip{number}" for number in range(5)} == before
    for key, video in (val | prepared("events", "train")).items():
        assert (video.duration, video.paragraph) == (4 + int(key[4:]), ("Собака бежит.",))


def test_durations_come_from_rows_of_a_known_stride_or_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(stride):
        files = {"train": ["train.csv"], "val": ["val.csv"], "word_vectors": None}
        data = {"name": "", "synthetic": False, "root": ".", "heldout": 0.1} | files
        extract = {"streams": {"rgb": RGB | {"stride": stride}}}
        fill(tmp_path, {"params.yaml": json.dumps({"data": data, "extract": extract})})
        run_stages(tmp_path, "prepare")

    fill(tmp_path, {"train.csv": table([0, 1], end=5.2), "val.csv": table([2, 3], end=5.2)})
    for number in range(3):
        np.save(tmp_path / f"clip{number}.npy", np.ones((10, 2)))
    run(stride=0.5)
    assert read_json(Path("reports/data.json"))["repairs"] == {"clipped to the video": 2}
    val = prepared("references", "val")  # unaltered, and with the video that has no features
    assert [(v.duration, v.events[0].end) for v in val.values()] == [(5, 5.2), (5.2, 5.2)]
    with pytest.raises(EventcapError, match="gives no durations; set videos, or"):
        run(stride=None)
    fill(tmp_path, {"train.csv": table([0, 1], end=3000)})
    with pytest.raises(EventcapError, match=r"train\.csv: most events end after their video"):
        run(stride=0.5)
    fill(tmp_path, {"train.csv": table([0, 1], end=0.000116)})
    with pytest.raises(EventcapError, match=r"train\.csv: every event ends within a second"):
        run(stride=2)


def discover(root, files):
    fill(root, files)
    params = {"data": {"train": [], "val": []}, "extract": {}}
    describe_folder(root, params)
    return params["data"]["train"], params["data"]["val"], "split" in params["data"]


STEP = {"duration": 9, "annotations": [{"segment": [0, 1], "sentence": "chop"}]}
BOTH = {"a": STEP | {"subset": "training"}, "b": STEP | {"subset": "validation"}}
SOME = table(range(3))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a_train.tsv": "", "Valid.csv": "", "values.csv": ""}, (["a_train.tsv"], ["Valid.csv"])),
        ({"train.txt": SOME, "val.txt": SOME}, (["train.txt"], ["val.txt"])),
        ({"train.csv": SOME, "val.txt": SOME + "faulty"}, (["train.csv"], ["val.txt"])),
        ({"a.csv": SOME, "train.txt": "clip0\nclip1\n", "test.txt": SOME}, (["a.csv"], [])),
        ({"a.csv": SOME, "train.txt": "clip0\nclip1"}, (["a.csv"], [])),
        ({"a.csv": "video,text,split\na,x,train\nb,x,val"}, (["a.csv"], ["a.csv"])),
        ({"train/a.srt": CUE, "val/b.vtt": CUE}, (["train"], ["val"])),
        ({"all.csv": SOME, "val.csv": "", "test.csv": ""}, (["all.csv"], ["val.csv"])),
        ({"labels/a.csv": SOME, "a.info.json": "[]", "README.txt": "Hi"}, (["labels/a.csv"], [])),
        ({f"{name}.srt": CUE for name in "abc"}, (["."], [])),
        ({"cook.json": json.dumps({"database": BOTH})}, (["cook.json"], ["cook.json"])),
    ],
)
def test_init_finds_the_annotations(tmp_path, files, expected):
    assert discover(tmp_path, files) == (*expected, not expected[1])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": SOME, "b.csv": SOME}, "a.csv, b.csv all hold annotations"),
        ({"a.csv": SOME + "x,1,two,Go", "a.srt": CUE}, "line 5: the end 'two'"),
        ({"a.xlsx": ""}, "save its sheet as CSV"),
        ({"train.csv": SOME, "val.xlsx": ""}, "val.xlsx: a workbook"),
        ({"a.csv": table([0, 1])}, "needs at least 3"),
        ({"a.txt": SOME + "x,1,two,Go"}, r"a\.txt: line 5: the end 'two'"),
        ({"a.mp4": ""}, "no annotations in it"),
    ],
)
def test_init_does_not_guess(tmp_path, files, cause):
    with pytest.raises(EventcapError, match=cause):
        discover(tmp_path, files)


def test_a_split_of_several_files_gives_a_reference_for_each_annotation(tmp_path):
    fill(tmp_path, {"1.csv": table(range(20)), "2.csv": table(range(10, 40))})
    settings = {"name": "", "synthetic": False, "root": str(tmp_path), "word_vectors": None}
    settings |= {"train": ["1.csv", "2.csv"], "val": [], "heldout": 0.1}
    with pytest.raises(EventcapError, match="set either val, or split"):
        validate(DataConfig, settings, "")
    data = load_dataset(validate(DataConfig, settings | {"split": {"val": 0.5, "seed": 0}}, ""))
    first, second = ({int(video.id[4:]) for video in file} for file in data.val)
    trained = {int(video.id[4:]) for file in data.train + data.heldout for video in file}
    assert first == set(range(40)) - trained and second == first & set(range(10, 20))


def test_init_leaves_an_enclosing_repository_alone_and_reports_no_usage(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "--quiet", tmp_path / "thesis"], check=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "thesis/.git"))
    create_project(tmp_path / "lab", "tiny", None)
    assert not list((tmp_path / "thesis/.git/refs/heads").iterdir())
    assert "analytics = false" in (tmp_path / "lab/.dvc/config").read_text()
    code = "import stages, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    bare = {"PATH": os.environ["PATH"]}
    assert (
        subprocess.check_output([sys.executable, "-c", code], cwd=TEMPLATE, env=bare) == b"True\n"
    )


def test_dvc_sees_weights_that_are_replaced_under_the_same_name(tmp_path, monkeypatch):
    from dvc.repo import Repo

    monkeypatch.setattr(logging.getLogger("dvc"), "handlers", [])  # they outlive a test's capture
    streams = {"rgb": {"weights": "my/i3d.pth"}, "frames": {"weights": "hf://a/b"}, "audio": {}}
    params = {"extract": {"streams": streams}, "text_features": {"weights": None}, "zero_shot": {}}
    links = "data/linked_weights/extract"
    assert links in read_yaml(TEMPLATE / "dvc.yaml")["stages"]["extract"]["deps"]
    dag = {"stages": {"extract": {"cmd": "echo", "deps": [links]}}}
    files = {"params.yaml": json.dumps(params), "dvc.yaml": json.dumps(dag), "my/i3d.pth": "old"}
    fill(tmp_path, files | {".dvc/config": "[core]\nno_scm = true\nanalytics = false\n"})
    monkeypatch.chdir(tmp_path)
    run_stages(tmp_path, "weights")
    with Repo(config={"core": {"site_cache_dir": str(tmp_path / ".dvc/site")}}) as repo:
        assert repo.reproduce() and not repo.status()
        fill(tmp_path, {"my/i3d.pth": "newer"})
        assert list(repo.status()) == ["extract"]
