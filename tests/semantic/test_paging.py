import sys

import numpy as np
import psutil
import pytest

from eventcap.data.store import FeatureStore, Footage, Source, Track, write_stream
from eventcap.data.video import Video
from eventcap.modeling.paging import Shelf, release


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of each mapping")
def test_released_rows_leave_memory_and_stay_readable(tmp_path):
    rows = np.random.default_rng(0).random((512, 512), np.float32)
    write_stream(tmp_path / "a", Source(family="", width=512, settings={}), [("v", Track(rows, 1))])
    video = FeatureStore(tmp_path).footage(Video("v", 512))

    def resident():
        return sum(m.rss for m in psutil.Process().memory_maps() if str(tmp_path) in m.path)

    assert (video.tracks["a"].rows == rows).all() and resident() == rows.nbytes
    release(video)
    assert resident() == 0 and (video.tracks["a"].rows == rows).all()


def test_changes_to_a_private_mapping_are_not_released(tmp_path):
    np.zeros((4, 4), "f4").tofile(tmp_path / "rows")
    rows = np.memmap(tmp_path / "rows", "f4", "c", shape=(4, 4))
    rows += 1
    release(Footage("v", 4, {"a": Track(rows, 1)}))
    assert rows.all()


def test_a_shelf_gives_back_what_it_was_given_and_leaves_no_file(tmp_path):
    rng, shelf, kept = np.random.default_rng(0), Shelf(tmp_path), {}
    for number in (5, 0, 3):
        shelf[number] = kept[number] = [rng.random((3, number + 1), "f4").T, np.ones((2, 7), "f4")]
        for earlier, arrays in kept.items():
            np.testing.assert_equal(shelf[earlier], arrays)
    assert 1 not in shelf and not list(tmp_path.iterdir())
