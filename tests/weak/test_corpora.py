import json

import numpy as np
import pytest

from eventcap.core.errors import EventcapError
from eventcap.corpora.actions import Marked, read_marked
from eventcap.corpora.images import ImageSet, read_coco
from eventcap.corpora.teachers import TeacherSet
from eventcap.data.annotations import read_annotations
from eventcap.data.video import bare_id
from eventcap.features.config import ExtractConfig

RGB = {"kind": "imported", "files": "{id}.npy", "family": "i3d", "width": 4, "normalize": True}
TARGET = ExtractConfig.model_validate({"streams": {"rgb": RGB}})


def teacher(root, layout, annotations, subsets=None, **stream):
    settings = {"heldout": 0.2, "videos": None, "max_skipped": 0.0, "subsets": subsets}
    places = {"root": str(root), "layout": layout, "annotations": annotations}
    return TeacherSet.model_validate(settings | places | {"streams": {"rgb": RGB | stream}})


def counts(videos):
    return len(videos), sum(len(video.spans) for video in videos)


def test_the_published_files_have_their_published_counts(real_data):
    root = real_data("annotations")
    bsn = read_marked("activitynet", [root / "activitynet-actions/anet_anno_action.json"])
    assert counts(bsn) == (19228, 22152)
    assert {video.subset for video in bsn} == {"training", "validation", "testing"}
    official = read_marked("activitynet", list(root.glob("activitynet-actions/activity_net*")))
    assert {"training", "validation"} <= {video.subset for video in official}
    assert counts(read_marked("thumos", [root / "thumos14/val"])) == (200, 3007)
    assert counts(read_marked("thumos", [root / "thumos14/test"])) == (212, 3358)
    queries = read_marked("qvhighlights", [root / "qvhighlights/highlight_val_release.jsonl"])
    assert len(queries) == 1519
    assert {len(video.excerpt_of) for video in queries} == {11}
    dogs = {v.id: v for v in read_marked("youtube-highlights", [root / "youtube-highlights"])}
    assert dogs["0XTXKe2TOAg"].spans == ((0, 523 / 563),)
    captions = read_coco(root / "coco-captions/captions_train2017.json")
    assert all(c == " ".join(c.split()) for told in captions.values() for c in told)


def test_no_teacher_sees_a_validation_video_of_activitynet_captions(real_data):
    root = real_data("annotations")
    val = [video.id for video in read_annotations(root / "activitynet-captions/val_1.json")]
    actions = teacher(root, "activitynet", ["activitynet-actions/anet_anno_action.json"])
    everything, allowed = actions.marked([]), actions.marked([bare_id(key) for key in val])
    assert len(everything) - len(allowed) == 4719
    assert not {video.id for video in allowed} & set(val)


def test_an_excerpt_of_a_reserved_video_is_left_out(tmp_path):
    query = {"duration": 150, "relevant_windows": [[4, 8]]}
    lines = [json.dumps(query | {"vid": vid}) for vid in ["a_b_60.0_210.0", "c_0_150", "c_0_150"]]
    (tmp_path / "q.jsonl").write_text("\ufeff" + "\r\n".join(lines) + "\r\n\r\n")
    (kept,) = teacher(tmp_path, "qvhighlights", ["q.jsonl"]).marked(["v_a_b"])
    assert (kept.id, kept.video(150).spans.tolist()) == ("c_0_150", [[4, 8]])


def test_spans_are_clipped_and_sorted_and_empty_ones_dropped():
    marked = Marked("a", ((8, 12), (-1, 2), (3, 3), (5, 4), (11, 13)), 10)
    assert marked.video(10).spans.tolist() == [[0, 2], [8, 10]]


def test_durations_come_from_the_features_where_the_set_gives_none(tmp_path):
    (tmp_path / "Dive_val.txt").write_text("a  1.0 3.0\nb  0 1\n")
    (tmp_path / "Ambiguous_val.txt").write_text("a  4.0 5.0\n")
    np.save(tmp_path / "a.npy", np.ones((5, 4)))
    config = teacher(tmp_path, "thumos", ["."], stride=2.0)
    first = config.timed(config.marked([]), config.extraction(TARGET, ["rgb"]))[0]
    assert (first.duration, first.spans.tolist()) == (10, [[1, 3]])
    assert "1 of 2 videos lack the stream rgb (b)" in config.missing(TARGET, ["rgb"], [])[0]
    assert config.missing(TARGET, ["rgb"], ["b"]) == []


@pytest.mark.parametrize(
    ("line", "settings", "message"),
    [
        ("a 1 2", {"family": "c3d"}, "rgb is c3d (4 wide), but the target's is i3d"),
        ("a 1 2", {"normalize": False}, "must set normalize"),
        ("a 1 2", {}, "thumos gives no durations"),
        ("a 1 2", {"subsets": ["training"]}, "no subset training"),
        ("a 1,5 2", {}, "Dive_val.txt: line 1: expected VIDEO START END"),
        ("a nan 2", {}, "line 1: expected"),
        ("", {}, "holds no annotations in the thumos layout"),
    ],
)
def test_a_set_that_cannot_teach_is_refused_by_name(tmp_path, line, settings, message):
    (tmp_path / "Dive_val.txt").write_text(line)
    np.save(tmp_path / "a.npy", np.ones((5, 4)))
    (found,) = teacher(tmp_path, "thumos", ["."], **settings).missing(TARGET, ["rgb"], [])
    assert message in found


def test_files_outside_the_root_are_refused_since_dvc_would_not_see_them_change(tmp_path):
    with pytest.raises(ValueError, match="must lie within the set's root"):
        teacher(tmp_path, "thumos", ["../val"])
    with pytest.raises(ValueError, match="must lie within the set's root"):
        ImageSet(root=str(tmp_path), captions="/c.json", images="i", stream="frames", count=4)


def test_images_are_sampled_by_the_seed_and_stay_in_their_folder(tmp_path):
    images = [{"id": n, "file_name": f"{n}.jpg"} for n in range(9)]
    notes = [{"image_id": n, "caption": f" {n}\n{k} "} for n in range(9) for k in "ab"]
    (tmp_path / "c.json").write_text(json.dumps({"images": images, "annotations": notes}))
    config = ImageSet(root=str(tmp_path), captions="c.json", images="i", stream="frames", count=4)
    sample = config.sample(0)
    assert len(sample) == 4
    assert sample == config.sample(0) != config.sample(1)
    assert all(text in (f"{path.stem} a", f"{path.stem} b") for path, text in sample.items())
    assert "and 1 more" in config.missing(0)[0]
    images[0]["file_name"] = "../0.jpg"
    (tmp_path / "c.json").write_text(json.dumps({"images": images, "annotations": notes}))
    with pytest.raises(EventcapError, match="outside the images' folder"):
        config.sample(0)
