import errno
import json

import av
import numpy as np
import pytest

from eventcap.core.errors import EventcapError
from eventcap.core.files import atomic
from eventcap.data.store import FeatureStore, Source, Track, write_stream
from eventcap.data.video import Video
from eventcap.modeling.inputs import Inputs
from eventcap.semantics.descriptor import Codebook, Descriptor


def track(rows, stride):
    return Track(np.array(rows, np.float32), stride)


@pytest.fixture
def store(tmp_path):
    source = Source(family="made-up", width=2, settings={})
    rgb = {"v_a": track([[0, 10], [2, 30]], 2.0), "b": track([[100, 100]], 0.5)}
    fast = {"v_a": track([[1, 1], [2, 2], [3, 3], [4, 4]], 1.0), "b": track([[0, 0]], 0.5)}
    write_stream(tmp_path / "rgb", source, rgb.items(), normalize_on=["a"])
    write_stream(tmp_path / "fast", source, fast.items())
    return FeatureStore(tmp_path)


def test_rows_know_their_times_and_source(store):
    rgb = store.stream("rgb")
    assert rgb["a"].rows.tolist() == [[0, 10], [2, 30]]
    assert (rgb["a"].times.tolist(), rgb["b"].stride) == ([0, 2], 0.5)
    assert rgb.source.family == "made-up"


def test_normalisation_is_fitted_on_the_named_videos_alone(store):
    mean, std = store.stream("rgb").normalization
    assert (mean.tolist(), std.tolist()) == ([1, 20], [1, 10])
    assert store.stream("fast").normalization is None


def test_inputs_sum_concatenate_and_look_up_by_time(store):
    footage = store.footage(Video("a", 4))
    centres, vectors = np.array([[2, 29], [0, 9]], "f4"), np.array([[7], [8]], "f4")
    descriptor = Descriptor(Codebook("rgb", centres), vectors)
    view = Inputs.fit(["rgb+fast;sm", "fast"], store, [footage], descriptor).view(footage)
    assert view.cut()[0].tolist() == [[1, 1, 8], [5, 5, 7]]
    assert [x.tolist() for x in view.cut((2, 4))] == [[[5, 5, 7]], [[3, 3], [4, 4]]]


def test_a_cut_off_or_later_store_is_refused(store):
    path = store.root / "rgb" / "rows.f32"
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(EventcapError, match=r"rows\.f32"):
        FeatureStore(store.root)
    (store.root / "fast" / "index.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(EventcapError, match="format 2"):
        FeatureStore(store.root)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="disk"), atomic(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_a_video_that_fills_the_disk_is_named(tmp_path):
    with pytest.raises(OSError, match="No space left") as error, atomic(tmp_path / "a.mp4"):
        av.error.err_check(-errno.ENOSPC)  # whose `filename` cannot be set
    assert error.value.filename == str(tmp_path / "a.mp4")
