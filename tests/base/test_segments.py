import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventcap.segments import equal_parts, nms, span_rows, tiou

times = st.floats(0, 1000)
spans = st.lists(
    st.tuples(times, st.floats(0.01, 500)).map(lambda s: (s[0], s[0] + s[1])),
    min_size=1,
    max_size=8,
)


def test_tiou_by_hand():
    found = tiou([[0, 10]], [[5, 15], [2, 4], [10, 20], [0, 10]])
    assert found[0] == pytest.approx([1 / 3, 0.2, 0, 1])


@given(spans, spans)
def test_tiou_is_symmetric_bounded_and_ignores_a_shift(a, b):
    overlaps = tiou(a, b)
    assert ((overlaps >= 0) & (overlaps <= 1)).all()
    np.testing.assert_allclose(overlaps, tiou(b, a).T, atol=1e-9)
    np.testing.assert_allclose(overlaps, tiou(np.add(a, 7), np.add(b, 7)), atol=1e-6)


def test_span_rows_by_hand():
    assert span_rows(2.5, 7.4, duration=10, rows=4) == slice(1, 2)
    assert span_rows(2.5, 7.5, duration=10, rows=4) == slice(1, 3)
    assert span_rows(10, 12, duration=10, rows=4) == slice(3, 4)


@given(st.floats(-10, 2000), st.floats(-10, 2000), st.floats(0.1, 1000), st.integers(1, 500))
def test_any_span_has_a_row_within_the_video(start, end, duration, rows):
    found = span_rows(start, end, duration, rows)
    assert 0 <= found.start < found.stop <= rows


def test_equal_parts():
    assert equal_parts(6, 3).tolist() == [[0, 2], [2, 4], [4, 6]]


def test_nms_drops_a_short_span_inside_a_better_one():
    assert nms([[0, 10], [4, 5], [9, 20]], [0.9, 0.8, 0.7], max_overlap=0.5) == [0, 2]


@given(spans)
def test_nms_without_overlap_keeps_the_best_and_disjoint_spans(candidates):
    kept = nms(candidates, np.arange(len(candidates)), max_overlap=0)
    assert kept[0] == len(candidates) - 1
    chosen = np.array(candidates)[kept]
    assert not np.triu(tiou(chosen, chosen), k=1).any()


whole_spans = st.tuples(st.integers(0, 20), st.integers(1, 20)).map(lambda s: (s[0], sum(s)))


@given(whole_spans, whole_spans)
def test_tiou_counts_shared_seconds(a, b):
    first, second = set(range(*a)), set(range(*b))
    assert tiou(a, b).item() == pytest.approx(len(first & second) / len(first | second))


@given(st.lists(whole_spans, min_size=1, max_size=8), st.sampled_from([0.25, 0.5, 1]))
def test_nms_drops_a_span_only_for_a_better_one_that_is_kept(candidates, most):
    kept = nms(candidates, -np.arange(len(candidates)), most)
    seconds = [set(range(*span)) for span in candidates]
    for place, own in enumerate(seconds):
        better = [seconds[other] for other in kept if other < place]
        covered = any(len(own & other) > most * min(len(own), len(other)) for other in better)
        assert (place in kept) != covered


@given(st.floats(0.01, 86_400), st.integers(1, 20), st.integers(20, 500))
def test_equal_parts_tile_the_video_and_share_no_row(duration, count, rows):
    parts = equal_parts(duration, count)
    assert (parts[0, 0], parts[-1, 1]) == (0, duration) and (parts[1:, 0] == parts[:-1, 1]).all()
    np.testing.assert_allclose(np.diff(parts), duration / count)
    taken = [range(rows)[span_rows(*part, duration, 2 * rows)] for part in parts]
    assert sum(map(len, taken)) == len(set().union(*taken)) == rows
