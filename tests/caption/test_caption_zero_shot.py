from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import inside, write_video

import stages.zero_shot
from benchmarks.caption import reference_inputs, reference_processor
from eventcap.core.errors import EventcapError
from eventcap.data.annotations import write_annotations
from eventcap.data.store import Source, Track, write_stream
from eventcap.data.submission import read_captions
from eventcap.data.video import Event, Video
from eventcap.features.decoding import frames_at, open_video
from eventcap.inference.items import gather
from eventcap.zero_shot.change_points import change_points
from eventcap.zero_shot.config import ZeroShotConfig
from eventcap.zero_shot.model import ZeroShotModel
from eventcap.zero_shot.vlm import Vlm, first_sentence
from stages.common import paths


@given(st.integers(0, 1000), st.integers(4, 10), st.sampled_from([0.1, 1, 5]), st.integers(3, 10))
def test_change_points_equal_a_search_of_every_cut(seed, count, penalty, longest):
    rows = np.random.default_rng(seed).normal(size=(count, 2))

    def cost(edges):
        if not all(2 <= end - start <= longest for start, end in pairwise(edges)):
            return np.inf
        return sum(penalty + rows[a:b].var(axis=0).sum() * (b - a) for a, b in pairwise(edges))

    cuts = (cut for n in range(count // 2) for cut in combinations(range(2, count - 1), n))
    best = min(([0, *cut, count] for cut in cuts), key=cost)
    assert change_points(rows, penalty, 2, longest) == best


def test_a_video_too_short_to_cut_is_one_event():
    assert change_points(np.eye(3), 0.01, 4, 100) == [0, 3]


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        (" A dog runs.\nIt is brown.", "A dog runs."),
        ("Mr. Li of the U.S. team jumps 8.5 m. He", "Mr. Li of the U.S. team jumps 8.5 m."),
        ('A sign says "Stop." Cars pass.', 'A sign says "Stop."'),
        ("A man cooks, while a woman in a", "A man cooks."),
    ],
)
def test_an_answer_is_cut_to_one_whole_sentence(answer, sentence):
    assert first_sentence(answer) == sentence


def test_a_folder_with_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(EventcapError, match="a bert model; use a SmolVLM"):
        Vlm(ZeroShotConfig(vlm=str(tmp_path)))


@pytest.fixture(scope="module")
def clips(real_data):
    return real_data("clips")


@pytest.fixture(scope="module")
def model(clips):
    """The published models, from the hub."""
    return ZeroShotModel(ZeroShotConfig(frames=2, fps=1.0))


def test_the_model_is_fed_as_its_own_processor_feeds_it(model, clips):
    image = Image.fromarray(frames_at(clips / "test.avi", [0])[0])
    processor = reference_processor(model.config.vlm)
    expected = reference_inputs(processor, [image, image], model.config.prompt)
    assert model.vlm.prompt.tolist() == expected["input_ids"][0].tolist()
    with open_video(clips / "test.avi") as video:
        picture = model.vlm.framing.apply(next(video.frames())[0], video.scaler)[0]
    pixels = (expected["pixel_values"][0, 0].permute(1, 2, 0).numpy() + 1) * 127.5
    assert np.abs(pixels - picture).mean() < 2


def test_two_joined_clips_are_cut_apart_and_described(model, clips, tmp_path, monkeypatch):
    sources = [frames_at(clips / n, range(6)) for n in ("test.avi", "test_video_structuralize.mp4")]
    frames = [Image.fromarray(frame).resize((320, 240)) for clip in sources for frame in clip]
    file = write_video(tmp_path / "joined.mp4", np.stack(frames), fps=1)
    (item,) = model.run(gather([file], False, pytest.fail), pytest.fail)
    first, second = item.events
    assert (first.start, first.end, second.start, second.end) == (0, 6, 6, 12)
    assert "makeup" in first.sentence and "basketball" in second.sentence

    monkeypatch.setattr(stages.zero_shot, "ZeroShotModel", lambda _: model)
    with inside(tmp_path):
        Path("params.yaml").write_text(
            "{data: {root: .}, extract: {videos: .}, zero_shot: {z: {}},"
            " trial: {steps: null, val_videos: null, taught_videos: null}}"
        )
        videos = [Video("joined", 12.0, (Event(6, 12, "they play"),))]
        for folder in (paths.VIDEOS, paths.REFERENCES):
            write_annotations(folder / "val_1.json", videos)
        track = Track(np.ones((1, 1), np.float32), 12.0)
        source = Source(family="any", width=1, settings={})
        write_stream(paths.FEATURES / "any", source, [("joined", track)])
        stages.zero_shot.main("z")
        row = {path.stem: read_captions(path)["joined"] for path in paths.CAPTIONS.glob("ours/z/*")}
    assert row == {"top": [first, second], "selected": [first, second], "true_1": [second]}
