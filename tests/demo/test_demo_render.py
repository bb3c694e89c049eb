import json
import os
import re
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from support import ROOT

from eventcap.data.annotations import read_annotations
from eventcap.demo import render
from eventcap.demo.language import read_meaning
from eventcap.demo.render import RenderConfig, render_demo

SETTINGS = {
    "train_videos": 30,
    "val_videos": 6,
    "teacher_videos": 10,
    "images": 24,
    "side": 64,
    "fps": 5,
}
# Which channels a colour lights, against the grey backdrop.
LIT = {
    (1, 0, 0): "red",
    (0, 1, 0): "green",
    (0, 0, 1): "blue",
    (1, 1, 0): "yellow",
    (1, 0, 1): "purple",
    (1, 1, 1): "white",
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("render") / "demo"
    render_demo(folder, RenderConfig(**SETTINGS), seed=0)
    return folder


@pytest.fixture(scope="module")
def train(demo):
    return read_annotations(demo / "captions/train.json")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def decode(path):
    with av.open(path) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = list(container.decode(video=0))
        pixels = np.stack([frame.to_ndarray(format="rgb24") for frame in frames])
        return np.array([frame.time for frame in frames]), pixels


def painted(pixels):
    return np.abs(pixels.astype(int) - 127).max(axis=-1) > 70


def look(frame):
    """The colour, shape and centre of a picture's one object, from its pixels alone."""
    mask = painted(frame)
    ys, xs = np.nonzero(mask)
    box = mask[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]
    if box.shape[1] > 2 * box.shape[0]:
        shape = "bar"
    elif not box[box.shape[0] // 2, box.shape[1] // 2]:
        shape = "ring"
    else:
        shape = "square" if box.mean() > 0.8 else "triangle"
    return LIT[tuple(np.median(frame[mask], axis=0) > 127)], shape, np.array([xs.mean(), ys.mean()])


def during(times, spans):
    spans = np.asarray(spans)
    return (spans[:, :1] <= times) & (times < spans[:, 1:])


def test_the_pixels_show_what_the_sentences_say_and_nothing_between_them(demo, train):
    headings = {(-1, 0): "left", (1, 0): "right", (0, -1): "up", (0, 1): "down"}
    for video in train:
        times, pixels = decode(demo / f"captions/videos/{video.id}.mp4")
        assert len(times) == video.duration * SETTINGS["fps"]
        showing = during(times, video.spans)
        assert np.array_equal(painted(pixels).any(axis=(1, 2)), showing.any(axis=0))
        for event, shown in zip(video.events, showing, strict=True):
            first, *_, last = pixels[shown & (showing.sum(axis=0) == 1)]
            colour, shape, origin = look(first)
            travel = look(last)[2] - origin
            motion = headings[tuple(np.round(travel / np.abs(travel).max()))]
            assert (colour, shape, motion) == read_meaning(event.sentence).visible


def test_events_are_in_order_overlap_sometimes_and_defeat_equal_splits(train):
    overlaps, ious = [], []
    for video in train:
        starts, ends = video.spans.T
        assert (np.diff(starts) > 0).all()
        overlaps += list(starts[1:] < ends[:-1])
        cuts = np.linspace(0, video.duration, len(starts) + 1)
        shared = np.minimum(ends, cuts[1:]) - np.maximum(starts, cuts[:-1])
        ious += list(shared.clip(0) / (np.maximum(ends, cuts[1:]) - np.minimum(starts, cuts[:-1])))
    assert 0.05 < np.mean(overlaps) < 0.3
    assert np.mean(ious) < 0.45


def test_the_second_annotation_agrees_in_meaning_but_not_in_words_or_times(demo, train):
    first, second = (read_annotations(demo / f"captions/val_{n}.json") for n in (1, 2))
    assert [v.id for v in first] == [v.id for v in second]
    assert not {v.id for v in first} & {v.id for v in train}
    for one, two in zip(first, second, strict=True):
        assert list(map(read_meaning, one.paragraph)) == list(map(read_meaning, two.paragraph))
        assert one.paragraph != two.paragraph
        assert 0 < np.abs(one.spans - two.spans).max() < 1
        assert two.spans.min() >= 0
        assert two.spans.max() <= two.duration


def test_audio_tells_the_sound_well_but_not_perfectly(demo, train):
    pooled, sounds = [], []
    for video in train:
        rows = np.load(demo / f"captions/audio/{video.id}.npy")
        assert rows.shape == (int(video.duration / 0.96), 128)
        for event, inside in zip(
            video.events, during((np.arange(len(rows)) + 0.5) * 0.96, video.spans), strict=True
        ):
            pooled.append(rows[inside].mean(axis=0))
            sounds.append(str(read_meaning(event.sentence).sound))
    pooled, (_, sounds) = np.array(pooled), np.unique(sounds, return_inverse=True)
    centres = np.array([pooled[::2][sounds[::2] == kind].mean(axis=0) for kind in range(5)])
    guesses = np.linalg.norm(pooled[1::2, None] - centres, axis=-1).argmin(axis=1)
    assert 0.6 < np.mean(guesses == sounds[1::2]) < 1


def test_subtitles_speak_most_names_during_their_events(demo, train):
    assert {path.suffix for path in (demo / "captions/speech").iterdir()} == {".vtt", ".srt"}
    right, silent = [], 0
    for video in train:
        names = [read_meaning(sentence).name for sentence in video.paragraph]
        path = next((demo / "captions/speech").glob(f"{video.id}.*"), None)
        if path is None:
            silent += 1
            assert not any(names)
            continue
        text = path.read_text()
        assert text.startswith("WEBVTT\n\n") == (path.suffix == ".vtt")
        clock = r"00:(\d\d):(\d\d)" + {".vtt": r"\.", ".srt": ","}[path.suffix] + r"(\d{3})"
        cues = re.findall(f"{clock} --> {clock}\n(.+)\n", text)
        for (*digits, words), event, name in zip(cues, video.events, names, strict=True):
            start, end = np.array(digits, int).reshape(2, 3) @ [60, 1, 0.001]
            assert event.start < start < end < event.end
            right.append(read_meaning(words).name == name)
    assert silent
    assert 0.8 < np.mean(right) < 1


def test_the_teachers_differ_in_character(demo):
    lengths, unannotated = {}, {}
    for name in ("activity", "action", "highlight"):
        database = json.loads((demo / name / "annotations.json").read_text())["database"]
        assert (
            sorted(v["subset"] for v in database.values()) == ["training"] * 8 + ["validation"] * 2
        )
        lengths[name], unannotated[name] = [], 0
        for video_id, video in database.items():
            spans = [entry["segment"] for entry in video["annotations"]]
            times, pixels = decode(demo / name / f"videos/{video_id}.mp4")
            annotated = during(times, spans).any(axis=0)
            assert np.array_equal(painted(pixels).any(axis=(1, 2)), annotated)
            unannotated[name] += (np.ptp(pixels[~annotated], axis=(1, 2)).max(axis=1) > 40).sum()
            lengths[name] += [end - start for start, end in spans]
    assert max(lengths["action"]) < min(lengths["activity"])
    assert unannotated["highlight"] > unannotated["action"] == unannotated["activity"] == 0


def test_images_show_what_their_captions_say(demo):
    coco = json.loads((demo / "images/captions.json").read_text())
    files = {image["id"]: image["file_name"] for image in coco["images"]}
    assert len(files) == SETTINGS["images"]
    assert {entry["image_id"] for entry in coco["annotations"]} == set(files)
    for entry in coco["annotations"]:
        colour, shape, _ = look(
            np.array(Image.open(demo / "images/images" / files[entry["image_id"]]))
        )
        assert read_meaning(entry["caption"]).visible == (colour, shape, None)


def run_stage(folder, seed=0, **changes):
    settings = SETTINGS | changes | {"seed": seed}
    (folder / "params.yaml").write_text(json.dumps({"render": {"demo": settings}}))
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "stages.render", "demo"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_stage_writes_the_same_bytes_again_and_other_bytes_for_another_seed(demo, tmp_path):
    assert run_stage(tmp_path, seed=1, train_videos=31).returncode == 0
    video = "captions/videos/v_val0000.mp4"
    assert (tmp_path / "data/demo" / video).read_bytes() != (demo / video).read_bytes()
    assert run_stage(tmp_path).returncode == 0
    assert contents(tmp_path / "data/demo") == contents(demo)


def test_a_side_that_cannot_be_encoded_is_refused_by_name(tmp_path):
    result = run_stage(tmp_path, side=63)
    assert result.returncode == 1
    assert result.stderr.startswith("error: params.yaml: render.demo.side:")


def test_a_failed_run_leaves_the_last_one(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/last").write_text("kept")
    monkeypatch.setattr(render, "write_annotations", full_disk)
    with pytest.raises(OSError, match="no space"):
        render_demo(tmp_path / "demo", RenderConfig(**SETTINGS | {"train_videos": 1}), seed=0)
    assert contents(tmp_path) == {Path("demo/last"): b"kept"}
