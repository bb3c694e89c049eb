import json
from collections import Counter

import pytest

from eventcap.core.errors import EventcapError
from eventcap.data.annotations import read_annotations, write_annotations
from eventcap.data.dataset import DataConfig, load_dataset, repaired, untimed
from eventcap.data.video import Event, Video

RECORD = {"duration": 10, "timestamps": [[0, 4]], "sentences": ["A dog runs."]}


def write(path, content):
    path.write_text(json.dumps(content))
    return path


def dataset(root, train, val):
    write(root / "train.json", dict.fromkeys(train, RECORD))
    write(root / "val.json", dict.fromkeys(val, RECORD))
    files = {"train": ["train.json"], "val": ["val.json"], "word_vectors": None}
    return load_dataset(DataConfig(name="", synthetic=True, root=str(root), heldout=0.05, **files))


def test_youcook2_s_own_layout_is_read_by_subset(tmp_path):
    step = {"id": 0, "segment": [40, 55], "sentence": "chop onions"}
    database = {
        "a": {"duration": 200.1, "subset": "training", "recipe_type": "1", "annotations": [step]},
        "b": {"duration": 90, "subset": "validation", "recipe_type": "1", "annotations": [step]},
    }
    [video] = read_annotations(write(tmp_path / "a.json", {"database": database}), "training")
    assert (video.id, video.events) == ("a", (Event(40, 55, "chop onions"),))


def test_writing_keeps_even_faulty_events(tmp_path):
    videos = [Video("v_a", 5, (Event(4, 2, " é\n"),), (" é\n",)), Video("b", 3, (), ("Told.",))]
    write_annotations(tmp_path / "a.json", videos)
    assert read_annotations(tmp_path / "a.json") == videos


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": {"duration": 0}}', "a.duration"),
        ('{"a": {"duration": NaN}}', "a.duration"),
        ('{"a": {"duration": 1, "timestamps": [[0, 1]]}}', "1 timestamps, 0 sentences"),
        ('{"a": {"duration": 1}, "a": {"duration": 2}}', "appears twice"),
        ('{"a": {"duration": 1}, "v_a": {"duration": 2}}', "with and without"),
        ('{"results": {}}', "a submission"),
        ('{"a": ', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("{}", "no videos"),
        ('{"a": {"duration": 1, "Timestamp": [], "sentences": []}}', "did you mean timestamps"),
        ('{"a": {"duration": 1, "sentences": ["\\ud800"]}}', "a.sentences.0"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(EventcapError, match=rf"bad\.json.*{cause}"):
        read_annotations(tmp_path / "bad.json")


def test_repairs_are_counted_and_the_paragraph_ignores_times():
    events = (Event(6, 12, " b\nc"), Event(3, 3, "empty"), Event(0, 2, "a"), Event(11, 13, "late"))
    video, report = Video("a", 10, events, tuple(e.sentence for e in events)), Counter()
    assert repaired(video, report).events == (Event(0, 2, "a"), Event(6, 10, "b c"))
    assert set(report.values()) == {1} and len(report) == 5
    assert untimed(video) == Video("a", 10, (), ("b c", "empty", "a", "late"))


def test_the_held_out_videos_do_not_depend_on_file_order(tmp_path):
    ids = [f"video{number}" for number in range(100)]
    first, second = dataset(tmp_path, ids, ["x"]), dataset(tmp_path, ids[::-1], ["x"])
    assert (len(first.train[0]), len(first.heldout[0])) == (95, 5)
    assert set(first.heldout[0]) == set(second.heldout[0])
    assert not set(first.heldout[0]) & set(first.train[0])


def test_a_video_in_train_and_validation_is_an_error(tmp_path):
    with pytest.raises(EventcapError, match="both training and validation: b"):
        dataset(tmp_path, ["a", "v_b"], ["b"])
    with pytest.raises(EventcapError, match=r"validation: a\.mp4, b$"):
        dataset(tmp_path, ["a", "b.mov", "c.avi"], ["a.mp4", "b", "c.mp4"])
