import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks import plain_bmt
from eventcap.data.video import Proposals
from eventcap.modeling import spectral
from eventcap.proposals.anchor_training import (
    AnchorConfig,
    Videos,
    assign,
    build_proposer,
    odd_kernels,
    train_anchors,
)
from eventcap.proposals.proposer import SelectionConfig, select_events
from eventcap.segments import tiou
from eventcap.training.config import Job
from eventcap.training.trainer import to_device

EVENTS = [[(1, 7), (9, 19)], [(0.5, 3)], [(2, 11)], [(3, 6), (12, 32)]]
CONFIG = AnchorConfig(
    anchors=[4, 2],
    heads=2,
    kernels={"audio": [1, 51]},
    head={
        "width": 32,
        "dropout": 0,
        "negative_weight": 100,
        "proposals": 20,
        "global_ranking": True,
    },
    selection={"max_overlap": 0.3, "min_scores": [0.9], "max_events": 3},
    train={"epochs": 120, "batch_size": 4, "lr": 3e-3, "precision": "float32"},
)


@pytest.fixture
def spans():
    return [np.array(events, float) for events in EVENTS]


@pytest.fixture
def proposer(make_captioner, spans):
    return build_proposer(make_captioner("bimodal", ["rgb", "audio"]), spans, CONFIG).eval()


def dense_outputs(head, rows):
    """One video through the paper's three convolutions: logits (T,A) and geometry (T,A,2)."""
    x = functional.conv1d(torch.from_numpy(rows).T, *head.context.parameters(), padding="same")
    hidden = head.hidden(x.T.relu()).relu()
    return head.confidence(hidden), head.geometry(hidden).unflatten(1, (-1, 2))


def test_targets_by_hand():
    found = assign(np.array([[2.0, 8.0], [17.0, 20.0]]), [2.0, 10.0], stride=2.0, rows=9)
    np.testing.assert_allclose(found, [[2, 1, 0.5, math.log(0.6)], [8, 0, 1, math.log(1.5)]])


def test_kernels_round_up_to_odd():
    assert odd_kernels(np.array([2.0, 5.0, 10.3, 12.8]), 2.56) == [1, 3, 5, 5]


def test_the_loss_equals_the_dense_formula_without_padding(proposer, footage, spans):
    videos, expected = Videos(proposer, footage, spans), 0
    for number, stream in enumerate(proposer.streams):
        for head in stream.heads:
            positives, negatives = [], []
            for index, video in enumerate(proposer.encode(footage)):
                logits, geometry = dense_outputs(head, video.streams[number])
                negative = torch.ones_like(logits, dtype=torch.bool)
                for cell, anchor, offset, log_scale in videos.targets(index, number):
                    at = int(cell), int(anchor)
                    negative[at] = False
                    centre, length = geometry[at]
                    squares = (centre.sigmoid() - offset) ** 2 + (length - log_scale) ** 2
                    positives.append(squares - logits[at].sigmoid().log())
                negatives.append(-(1 - logits[negative].sigmoid()).log())
            expected += torch.stack(positives).mean() + 100 * torch.cat(negatives).mean()
    found = videos.loss(videos.collate(np.arange(4)))["loss"]
    assert found.item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize("slowdown", [0, np.inf])
def test_the_gradients_equal_those_of_padded_videos_encoded_at_each_step(
    proposer, footage, spans, monkeypatch, slowdown
):
    monkeypatch.setattr(spectral, "SLOWDOWN", slowdown)
    videos, indices = Videos(proposer, footage, spans), np.arange(4)
    found = videos.loss(videos.collate(indices))["loss"]
    expected = plain_bmt.anchor_loss(proposer, plain_bmt.anchor_batch(videos, indices))["loss"]
    torch.testing.assert_close(found, expected)
    weights = list(proposer.stack.parameters())
    gradients = (torch.autograd.grad(loss, weights) for loss in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_off_the_cpu_a_step_reads_no_value_back(proposer, footage, spans):
    videos, meta = Videos(proposer, footage, spans), torch.device("meta")
    batch = to_device(videos.collate(np.arange(4)), meta)
    proposer.to(meta).train()
    videos.loss(batch)["loss"].backward()
    assert all(weight.grad is not None for weight in proposer.stack.parameters())


def test_a_video_is_encoded_when_first_needed_and_only_then(proposer, footage, spans):
    calls = []
    proposer.encoder.register_forward_hook(lambda *_: calls.append(1))
    videos = Videos(proposer, footage, spans)
    first = videos.collate(np.array([2, 0]))
    assert len(calls) == 2
    videos.collate(np.array([0, 1]))
    torch.testing.assert_close(videos.collate(np.array([2, 0])), first, rtol=0, atol=0)
    assert len(calls) == 3


def test_proposals_do_not_depend_on_the_batch(proposer, footage):
    for video, together in zip(footage, proposer.propose(footage), strict=True):
        [alone] = proposer.propose([video])
        np.testing.assert_allclose(together.spans, alone.spans, atol=1e-3)
        assert len(alone.spans) and (np.diff(alone.scores) <= 0).all()
        assert alone.spans.min() >= 0 and alone.spans.max() <= video.duration


def test_the_heads_learn_their_events_and_the_encoder_stays_frozen(proposer, footage, spans):
    before = {name: value.clone() for name, value in proposer.encoder.state_dict().items()}
    train_anchors(proposer, footage, spans, CONFIG.train, Job(), None)
    torch.testing.assert_close(proposer.encoder.state_dict(), before, rtol=0, atol=0)
    for true, found in zip(spans, proposer.find_events(footage), strict=True):
        assert len(found) == len(true) and tiou(true, found).diagonal().min() > 0.8


def test_selected_events_are_few_distinct_and_ordered():
    spans = np.array([[10, 20], [11, 20], [0, 9], [30, 40]], float)
    config = SelectionConfig(max_overlap=0.5, min_score=0.5, max_events=5)
    chosen = select_events(Proposals(spans, np.array([0.8, 0.7, 0.5, 0.3])), config)
    assert chosen.tolist() == [[0, 9], [10, 20]]
