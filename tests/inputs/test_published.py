"""The field's annotation files, as published. tests/weak/test_corpora.py counts the teachers'."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from eventcap.corpora.actions import read_marked
from eventcap.corpora.images import read_coco
from eventcap.data.annotations import read_annotations
from eventcap.data.dataset import repaired


@pytest.fixture(scope="module")
def root(real_data):
    return real_data("annotations")


@pytest.mark.parametrize(
    ("name", "counts", "dirt"),
    [
        ("train", (10_009, 37_421), (261, 4, 25_731, 24, 5, 245)),
        ("val_1", (4_917, 17_505), (134, 0, 11_639, 24, 2, 131)),
        ("val_2", (4_885, 17_031), (111, 0, 11_483, 8, 3, 171)),
    ],
)
def test_activitynet_captions_keep_their_dirt_and_repair_counts_it(root, name, counts, dirt):
    videos, report = read_annotations(root / f"activitynet-captions/{name}.json"), Counter()
    sentences = [event.sentence for video in videos for event in video.events]
    kept = sum(len(repaired(video, report).events) for video in videos)
    assert (len(videos), len(sentences), kept) == (*counts, counts[1] - dirt[1])
    assert dirt == (
        report["clipped to the video"],
        report["dropped: empty or reversed span"],
        sum(sentence[0].isspace() for sentence in sentences),
        sum(not sentence.isascii() for sentence in sentences),
        sum("\n" in sentence for sentence in sentences),
        sum((np.diff(video.spans[:, 0]) < 0).any() for video in videos),
    )


def test_the_other_caption_files(root):
    for name, count in ("val_1", 4_483), ("val_2", 4_453):
        path = root / f"activitynet-captions/{name}_no_missings.json"
        assert len(read_annotations(path)) == count
    train, val = (read_annotations(root / f"youcook2/{name}.json") for name in ("train", "val"))
    assert (len(train), len(val)) == (1_333, 457)
    assert [sum(len(v.events) for v in videos) for videos in (train, val)] == [10_337, 3_492]
    pairs = (pair for video in train + val for pair in combinations(video.events, 2))
    assert sum((a.start, a.end) == (b.start, b.end) for a, b in pairs) == 1
    coco = [read_coco(path) for path in root.glob("coco-captions/*.json")]
    assert sum(len(told) for captions in coco for told in captions.values()) == 795


def test_the_other_teachers_files(root):
    for path in root.glob("qvhighlights/*.jsonl"):
        queries = [json.loads(line) for line in path.read_bytes().splitlines()]
        videos = read_marked("qvhighlights", [path])
        assert len(queries) == (1_550 if "val" in path.name else 2_000)
        assert sum(len(v.spans) for v in videos) == sum(len(q["relevant_windows"]) for q in queries)
    folders = {path.name for path in (root / "youtube-highlights/dog").iterdir() if path.is_dir()}
    dogs = read_marked("youtube-highlights", [root / "youtube-highlights"])
    assert {video.id for video in dogs} == folders
    path = root / "activitynet-actions/activity_net.v1-2.min-missing-removed.json"
    assert len(read_marked("activitynet", [path])) == len(json.loads(path.read_bytes())["database"])
