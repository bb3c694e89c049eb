import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eventcap.data.store import Footage, Track
from eventcap.data.video import Event
from eventcap.inference.windows import chain, excerpt, tidy
from eventcap.segments import as_spans


def runs(video):
    """A perfect proposer for rows that hold their event's number, or 0 between events."""
    track = video.tracks["x"]
    labels = track.rows[:, 0]
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1), len(labels)]
    spans = [(a, b) for a, b in itertools.pairwise(edges) if labels[a]]
    return as_spans(spans) * track.stride


def labelled(pieces, stride):
    labels = np.concatenate([[n * on] * rows for n, (rows, on) in enumerate(pieces, 1)])
    return Footage("v", len(labels) * stride, {"x": Track(labels[:, None], stride)})


@given(
    st.lists(st.tuples(st.integers(1, 10), st.booleans()), min_size=1, max_size=60),
    st.sampled_from([0.5, 1.0, 2.56]),
)
def test_events_up_to_half_a_window_are_found_whole_and_once(pieces, stride):
    video = labelled(pieces, stride)
    found = np.concatenate([w.spans + w.offset for w in chain(video, 20 * stride, runs)])
    np.testing.assert_allclose(found, runs(video), atol=1e-9)


def test_an_event_longer_than_a_window_is_joined_again():
    windows = list(chain(labelled([(3, False), (90, True), (7, False)], 1.0), 20, runs))
    pieces = [Event(*(span + w.offset), "same") for w in windows for span in w.spans]
    assert len(pieces) > 3
    assert tidy(pieces) == [Event(3, 93, "same")]


def test_a_sentence_may_come_back_much_later():
    events = [Event(0, 5.004, "a"), Event(60, 65, "a"), Event(65, 65.001, "b")]
    assert tidy(events) == [Event(0, 5, "a"), Event(60, 65, "a")]


def test_an_excerpt_keeps_streams_and_speech_in_step():
    rows = np.arange(100, dtype=np.float32)[:, None]
    speech = (Event(1, 2, "early"), Event(12, 14, "within"))
    video = Footage("v", 50, {"fast": Track(rows, 0.5), "slow": Track(rows[:25], 2.0)}, speech)
    part = excerpt(video, 10, 14)
    assert part.tracks["fast"].rows.ravel().tolist() == list(range(20, 28))
    assert part.tracks["slow"].rows.ravel().tolist() == [5, 6]
    assert (part.duration, part.speech) == (4, (Event(2, 4, "within"),))
