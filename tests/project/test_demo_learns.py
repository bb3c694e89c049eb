"""On the full demo, the captioners tell what the pixels show."""

from dataclasses import replace

import numpy as np
import pytest

from eventcap.captioning.kinds import load_captioner
from eventcap.data.annotations import read_annotations
from eventcap.data.store import FeatureStore
from eventcap.demo.language import read_meaning
from eventcap.project.create import create_project

MODELS = ["bmt_v_sm", "vanilla_v_sm"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory, shell):
    folder = tmp_path_factory.mktemp("demo")
    create_project(folder, "demo", None)
    shell(folder, "dvc", "repro", *(f"captioner_sm@{name}" for name in MODELS))
    return folder


def test_the_demo_has_enough_clips_for_a_codebook_of_2000(demo):
    rgb = FeatureStore(demo / "data/features").stream("rgb")
    train = read_annotations(demo / "data/prepared/videos/train_1.json")
    assert sum(len(rgb[video.id].rows) for video in train) >= 2500


@pytest.mark.parametrize("name", MODELS)
def test_captions_name_the_right_colour_shape_and_motion_only_with_the_right_features(demo, name):
    store = FeatureStore(demo / "data/features")
    model = load_captioner(demo / "models/parts/captioner_sm" / name)
    videos = read_annotations(demo / "data/demo/captions/val_1.json")
    footage = [store.footage(video) for video in videos]
    others = footage[1:] + footage[:1]
    shuffled = [replace(f, tracks=other.tracks) for f, other in zip(footage, others, strict=True)]

    def meanings(stories):
        return np.array([read_meaning(e.sentence).visible for story in stories for e in story])

    true, spans = meanings(video.events for video in videos), [video.spans for video in videos]
    assert (meanings(model.caption(footage, spans)) == true).all(axis=1).mean() >= 0.9
    chance = (true[:, None] == true).mean(axis=(0, 1))
    guessed = (meanings(model.caption(shuffled, spans)) == true).mean(axis=0)
    assert guessed == pytest.approx(chance, abs=0.08)
