"""The real stages, one after another in this process."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import inside, run_stages

from eventcap.core.errors import EventcapError
from eventcap.data.submission import read_proposals
from eventcap.features.config import ExtractConfig
from stages.common import params
from stages.weak import checks

STAGES = [
    "prepare",
    "extract",
    "teacher_data action",
    "teacher_data highlight",
    "teacher action",
    "teacher highlight",
    "student kdpg",
    "supervised_bmn supervised",
    "text_features",
    "image_features stills",
    "matcher plain",
    "pretrained_matcher pcm",
    "embed pcm",
    "pairing pairwise",
    "paragraph_lstm vanilla",
    "pair_lstm ecg",
    "bundle weak",
]


def fresh(project, folder, *changes):
    """The project's data and params, and nothing that was made from them."""
    shutil.copytree(project / "data/demo", folder / "data/demo")
    text = (project / "params.yaml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "params.yaml").write_text(text)
    return folder


def problems():
    keys = checks.Blocks.model_fields
    blocks = checks.Blocks(**{key: params.load_params(key, object) for key in keys})
    extract = params.load_params("extract", ExtractConfig)
    broken = [
        f"no {name}" for _, name, known in checks.references(blocks, extract) if name not in known
    ]
    return [*broken, *checks.name_clashes(blocks), *checks.missing(blocks, extract, 0, [])]


def read(path):
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak")
    shutil.copy(Path(__file__).with_name("params.yaml"), folder)
    run_stages(folder, "render demo", *STAGES)
    return folder


def test_no_training_timestamp_or_validation_sentence_reaches_the_bundle(project, tmp_path):
    other, rng = fresh(project, tmp_path), np.random.default_rng(0)
    train, val = (other / "data/demo/captions" / name for name in ("train.json", "val_1.json"))
    for path in (train, val):
        videos = read(path)
        for video in videos.values():  # some spans come out reversed, or outside the video
            shape = (len(video["sentences"]), 2)
            video["timestamps"] = rng.uniform(-2, 1.2 * video["duration"], shape).tolist()
            if path == val:
                video["sentences"] = ["Quite another thing."] * shape[0]
        path.write_text(json.dumps(videos))
    run_stages(other, *STAGES)
    files = [p.relative_to(project) for p in (project / "models").rglob("*") if p.is_file()]
    changed = {p.parent for p in files if (project / p).read_bytes() != (other / p).read_bytes()}
    assert changed == {Path("models/parts/supervised_bmn/supervised")}
    assert sum(p.parts[1] == "weak" and p.name == "weights.safetensors" for p in files) == 2


def test_each_stage_leaves_what_the_tables_read(project):
    val = read(project / "data/demo/captions/val_1.json")
    for name in ("action", "highlight", "kdpg", "supervised", "pairwise"):
        found = read_proposals(project / f"data/proposals/wu/{name}.json")
        assert found.keys() == val.keys()
        for video, proposals in found.items():
            assert len(proposals.spans) == 10
            assert 0 <= proposals.spans.min() < proposals.spans.max() <= val[video]["duration"]
    embeddings = load_file(project / "data/embeddings/wu/pcm.safetensors")
    assert embeddings["videos"].shape == embeddings["paragraphs"].shape == (4, 16)
    gates = read(project / "data/gates/wu/kdpg.json")
    assert [(g["epoch"], g["teacher"]) for g in gates[-2:]] == [(3, "action"), (3, "highlight")]
    assert list((project / "reports/curves/student/kdpg").rglob("gate_action.tsv"))
    assert (project / "reports/curves/pairing/pairwise/round_2").is_dir()
    paragraphs = read(project / "data/prepared/paragraphs/train_1.json")
    pairs = read(project / "data/pairs/pairwise/train_1.json")
    assert all(pairs[key]["sentences"] == video["sentences"] for key, video in paragraphs.items())


def test_a_teacher_leaves_out_validation_and_held_out_videos(project, tmp_path):
    other = fresh(project, tmp_path, ("root: data/demo/action", "root: data/demo/captions"))
    splits = {
        s: read(project / f"data/prepared/videos/{s}_1.json") for s in ("train", "heldout", "val")
    }
    marks = {"subset": "training", "annotations": [{"segment": [1, 3]}]}
    database = {key[2:]: v | marks for videos in splits.values() for key, v in videos.items()}
    (other / "data/demo/captions/annotations.json").write_text(json.dumps({"database": database}))
    run_stages(other, "prepare", "extract", "teacher_data action")
    used = [key for path in (other / "data/teachers/action").glob("*_1.json") for key in read(path)]
    assert sorted(f"v_{key}" for key in used) == sorted(splits["train"])


def test_a_teacher_with_nothing_to_hold_out_is_refused_under_its_own_name(project, tmp_path):
    other = fresh(project, tmp_path)
    path = other / "data/demo/action/annotations.json"
    path.write_text(json.dumps({"database": dict([next(iter(read(path)["database"].items()))])}))
    for made in ("prepared", "features"):
        (other / "data" / made).symlink_to(project / "data" / made)
    with pytest.raises(EventcapError, match=r"teacher_data\.action\.heldout"):
        run_stages(other, "teacher_data action")


def test_a_teacher_with_other_features_is_refused(project, tmp_path):
    imported = (
        '{frames: {kind: imported, files: "{id}.npy", family: c3d, width: 8, normalize: true}}'
    )
    other = fresh(project, tmp_path, ("streams: {}", f"streams: {imported}"))
    for video in (other / "data/demo/action/videos").iterdir():
        np.save(other / f"data/demo/action/{video.stem}.npy", np.ones((9, 8)))
    with pytest.raises(EventcapError, match=r"frames is c3d .* must read the same family"):
        run_stages(other, "prepare", "extract", "teacher_data action")
    assert not (other / "data/teachers/action").exists()


def test_the_check_lists_every_broken_name_and_missing_file(project, tmp_path):
    with inside(fresh(project, tmp_path / "sound")):
        assert problems() == []
    changes = ("[action, highlight]", "[action, hilight]"), ("start: vanilla", "start: plain")
    with inside(fresh(project, tmp_path / "broken", *changes)):
        shutil.rmtree("data/demo/images/images")
        Path("data/demo/action/videos/action0001.mp4").unlink()
        Path("data/demo/highlight/annotations.json").unlink()
        found = problems()
    expected = [
        "no hilight",
        "no plain",
        "action0001",
        "highlight/annotations.json",
        "images: lacks",
    ]
    assert all(part in line for part, line in zip(expected, found, strict=True))
