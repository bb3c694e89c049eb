from itertools import combinations, pairwise

import numpy as np
import pytest
import torch

from eventcap.data.store import Footage, Track
from eventcap.proposals.kinds import load_proposer
from eventcap.segments import tiou
from eventcap.story.choice import ChoiceConfig, choose_events
from eventcap.story.finder_training import worth
from eventcap.story.span_network import NEIGHBOURS, Grid, measure
from eventcap.story.timeline import Projection, Timeline


def test_a_span_weighs_rows_by_the_share_covered():
    timeline = Timeline(np.array([[0], [4], [8], [20]], "f4"), duration=8)
    means = timeline.departures([1, 0, 3, -5, 9], [4, 8, 3, -1, 12]) + timeline.mean
    assert means[:, 0] == pytest.approx([(0 + 2 * 4) / 3, 8, 4, 0, 20], abs=1e-3)


@pytest.mark.parametrize("within_videos", [False, True])
def test_the_projection_is_the_principal_components(inputs, make_videos, within_videos):
    from sklearn.decomposition import PCA

    footage = [video for video, _ in make_videos(20, 1)]
    rows = [video.tracks["rgb"].rows for video in footage]
    expected = PCA(3).fit(np.concatenate([r - within_videos * r.mean(axis=0) for r in rows]))
    projection = Projection(inputs, 3)
    projection.fit(footage, within_videos)
    axes = torch.nn.functional.normalize(projection.axes, dim=0).numpy()
    assert np.abs(expected.components_ @ axes) == pytest.approx(np.eye(3), abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_no_other_set_of_events_is_expected_to_score_more(seed):
    rng = np.random.default_rng(seed)
    spans = rng.permutation(np.stack(np.triu_indices(7, 1), axis=1))
    precision, recall = rng.random((2, len(spans)))
    weight, lone = float(rng.uniform(0.01, 0.5)), [1, 0.7, 0][seed % 3]
    config = ChoiceConfig(recall_weight=weight, max_events=1 + seed % 4, lone_worth=lone)

    def value(chosen):
        hits = precision[list(chosen)].mean() * (lone if len(chosen) == 1 else 1)
        return hits + weight * recall[list(chosen)].sum()

    sets = (
        chosen
        for count in range(1, config.max_events + 1)
        for chosen in combinations(np.argsort(spans[:, 0]), count)
        if all(spans[a, 1] <= spans[b, 0] for a, b in pairwise(chosen))
    )
    assert tuple(choose_events(spans, precision, recall, config)) == max(sets, key=value)


def test_worth_by_hand():
    events = np.array([[0.0, 10], [10, 20]])
    found = worth(np.array([[0.0, 10], [0, 20], [0, 1]]), events)
    assert found == pytest.approx(np.array([[1, 0.5], [0.375, 0.375], [0, 0]]), abs=1e-6)


def test_measures_equal_their_definitions():
    cells = torch.randn(1, 9, 5, generator=torch.Generator().manual_seed(0))
    grid = Grid(cells, torch.zeros(1, 5), np.array([30.0]))
    changes, outlines = (x[0].exp() - 0.05 for x in measure(grid, np.array([[2, 7]]), 5))
    x = cells[0] / cells.square().mean().sqrt()
    assert changes[3, NEIGHBOURS.index(2)].item() == pytest.approx(
        (x[3] - x[5]).square().mean().item(), abs=1e-4
    )
    expected = [x[2:7].mean(0).square().mean().item(), x[2:7].var(0, correction=0).mean().item()]
    assert outlines[0, :2].tolist() == pytest.approx(expected, abs=1e-4)


def test_it_finds_the_events_of_unseen_videos(finder, make_videos):
    videos = make_videos(30, 2)
    found = finder.find_events([video for video, _ in videos])
    overlaps = [
        tiou(spans, [(e.start, e.end) for e in events])
        for spans, (_, events) in zip(found, videos, strict=True)
    ]
    for axis in (0, 1):
        assert np.mean([(own.max(axis=axis) > 0.7).mean() for own in overlaps]) > 0.85


def test_proposals_are_ranked_and_distinct(finder, make_videos):
    (found,) = finder.propose([make_videos(1, 3)[0][0]])
    assert len(found.spans) == 20
    assert (np.diff(found.scores) <= 0).all()
    assert np.triu(tiou(found.spans, found.spans), 1).max() <= 0.75


@pytest.mark.parametrize(("rows", "spread"), [(1, 1), (2, 1), (40, 0), (5000, 1)])
def test_any_video_gets_ordered_events_within_it(finder, teller, rows, spread):
    values = np.random.default_rng(0).normal(0, spread, (rows, 12)).astype("f4")
    video = Footage("odd", 0.37 * rows, {"rgb": Track(values, 0.37)})
    (story,) = teller.narrate([video], finder.find_events([video]))
    times = [0, *(time for event in story for time in (event.start, event.end)), video.duration]
    assert story
    assert times == sorted(times)
    assert all(event.end > event.start and len(event.sentence) > 1 for event in story)


def test_a_saved_finder_expects_the_same(finder, make_videos, tmp_path):
    footage = [video for video, _ in make_videos(3, 4)]
    finder.save(tmp_path / "finder")
    again = load_proposer(tmp_path / "finder")
    assert np.array_equal(*(list(model.expectations(footage)) for model in (finder, again)))
