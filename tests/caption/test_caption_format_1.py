"""What release 0.1 wrote still opens, and still means the same.

`format_1/` holds a video, its store (three seeded streams), a bundle of untrained parts and that
bundle's events. Never write them again: if a test here fails, users' stored bundles fail too. A
deliberate change needs a new `FORMAT`, or new families for the streams that it alters.
"""

from pathlib import Path

import numpy as np
import pytest

from eventcap.api import caption
from eventcap.data.store import FeatureStore
from eventcap.data.submission import read_captions
from eventcap.features import sources
from eventcap.features.extractor import Extractor

PINNED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("name", ["rgb", "flow", "frames"])
def test_a_family_keeps_its_name_and_its_rows(name):
    stream, source = FeatureStore(PINNED / "store").stream(name), PINNED / "bundle/sources" / name
    assert sources.family(sources.read_settings(source), source) == stream.source.family
    track = Extractor.from_sources({name: source}).footage(PINNED / "a.mp4").tracks[name]
    assert track.stride == stream["a"].stride
    # Another processor or FFmpeg rounds differently; a frame or a pixel out of place is far more.
    np.testing.assert_allclose(track.rows, stream["a"].rows, atol=0.05 * track.rows.std(0).mean())


def test_a_bundle_keeps_its_events():
    (expected,) = read_captions(PINNED / "events.json").values()
    (events,) = caption(PINNED / "a.mp4", PINNED / "bundle", PINNED / "store").values()
    assert len(events) > 1 and [e.sentence for e in events] == [e.sentence for e in expected]
    times = [[(event.start, event.end) for event in story] for story in (events, expected)]
    np.testing.assert_allclose(*times, atol=0.011)
