import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmaction.models.localizers.bmn import BMN
from mmaction.models.localizers.utils import soft_nms as their_soft_nms
from mmaction.models.losses import BMNLoss

from eventcap.proposals.bmn import Heads, candidates, resample, split_heads
from eventcap.proposals.bmn_training import hard_loss, regression_loss, span_labels, train_bmn
from eventcap.proposals.boundary_map import MapHead, cell_steps
from eventcap.proposals.kinds import load_proposer
from eventcap.proposals.soft_nms import SoftNmsConfig, soft_nms
from eventcap.segments import tiou
from eventcap.training.config import Job, TrainConfig

NMS = SoftNmsConfig(keep=100, sigma=0.4, low=0.5, high=0.9)


def reference(length, samples=4, widths=(8, 6, 10)):
    return BMN(length, 0.5, samples, 3, 8, 0.4, 0.5, 0.9, 100, 16, {"type": "BMNLoss"}, *widths)


def valid(maps, length):
    starts, ends = cell_steps(length).T
    return maps[..., ends - starts - 1, starts]


def dense(cells, length):
    starts, ends = cell_steps(length).T
    maps = cells.new_zeros(*cells.shape[:-1], length, length)
    maps[..., ends - starts - 1, starts] = cells
    return maps


@pytest.mark.parametrize(("length", "samples"), [(5, 4), (47, 8), (100, 32)])
def test_map_head_equals_mmaction2_in_outputs_and_gradients(length, samples):
    torch.manual_seed(length)
    theirs, ours = reference(length, samples), MapHead(length, 8, samples, 10, 6)
    for name, weight in theirs.named_parameters():
        if name.endswith("weight"):  # as initialised, the map hardly depends on the input
            torch.nn.init.kaiming_normal_(weight)
    conv3d = theirs.x_3d_p[0]
    layers = zip(
        [ours.entry, ours.narrow, ours.first, ours.second, ours.exit],
        [theirs.x_1d_p[0], *theirs.x_2d_p[::2]],
        strict=True,
    )
    twins = [pair for a, b in layers for pair in zip(a.parameters(), b.parameters(), strict=True)]
    twins += [(ours.bias, conv3d.bias), (ours.spread.weight, conv3d.weight)]

    def as_ours(tensor, like):
        return (tensor.permute(2, 0, 1, 3, 4) if tensor.ndim == 5 else tensor).reshape(like.shape)

    for mine, other in twins:
        mine.data = as_ours(other.data, mine).clone()
    x, y = (torch.randn(2, 8, length, generator=torch.manual_seed(1)) for _ in range(2))
    found = ours(x.requires_grad_()).sigmoid()
    sampled = theirs._boundary_matching_layer(theirs.x_1d_p(y.requires_grad_()))
    expected = valid(theirs.x_2d_p(theirs.x_3d_p(sampled).squeeze(2)), length)
    assert expected.std(-1).min() > 0.01
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)

    direction = torch.rand_like(found)
    for output in (found, expected):
        (output * direction).mean().backward()
    for mine, other in [(x, y), *twins]:
        wanted = as_ours(other.grad, mine)
        torch.testing.assert_close(mine.grad, wanted, atol=1e-5 * wanted.abs().max(), rtol=1e-5)


def test_labels_and_loss_equal_mmaction2():
    length, rng = 20, np.random.default_rng(0)
    events = [np.sort(rng.random((count, 2))) for count in (1, 3, 6)] + [np.array([[0.0, 1.0]])]
    theirs = reference(length)
    overlaps, starts, ends = theirs.generate_labels([torch.tensor(e) for e in events])
    labels = split_heads(torch.stack([span_labels(e, length) for e in events]), length)
    for found, expected in zip(labels, [starts, ends, *[valid(overlaps, length)] * 2], strict=True):
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)

    torch.manual_seed(0)
    logits = Heads(*(torch.randn_like(head) for head in labels))
    start, end, reg, cls = (head.sigmoid() for head in logits)
    maps, overlaps = dense(torch.stack([reg, cls], 1), length), dense(labels.reg, length)
    draws = [
        BMNLoss()(maps, start, end, overlaps, starts, ends, theirs.bm_mask)[0] for _ in range(200)
    ]
    sampled = [hard_loss(logits, labels, sample=True) for _ in range(200)]
    assert np.mean(sampled) == pytest.approx(np.mean(draws), rel=0.005)
    assert hard_loss(logits, labels, sample=False).item() == pytest.approx(
        np.mean(draws), rel=0.005
    )


def test_regression_survives_a_batch_without_good_cells():
    assert regression_loss(torch.rand(2, 9), torch.full((2, 9), 0.2), sample=True) == 0


@given(st.integers(2, 250), st.integers(0, 99))
def test_soft_nms_equals_mmaction2(count, seed):
    rng = np.random.default_rng(seed)
    spans, scores = np.sort(rng.random((count, 2))), rng.random(count)
    expected = their_soft_nms(np.column_stack([spans, scores]), 0.4, 0.5, 0.9, 100)[:100]
    found = soft_nms(spans, scores, NMS)
    np.testing.assert_allclose(np.column_stack([found.spans, found.scores]), expected)


def test_candidates_join_peaks_high_steps_and_the_ends():
    start = torch.tensor([0.1, 0.0, 0.2, 0.1, 0.8]).double()  # a peak at 2, high at 4
    end = torch.tensor([0.1, 0.1, 0.1, 0.9, 0.2]).double()
    spans, scores = candidates(Heads(start, end, *torch.full((2, 15), 0.5).double()))
    found = dict(zip(map(tuple, (5 * spans).round().tolist()), 4 * scores, strict=True))
    expected = {(0, 3): 0.09, (2, 3): 0.18, (0, 5): 0.02, (2, 5): 0.04, (4, 5): 0.16}
    assert found == pytest.approx(expected)


@given(st.integers(1, 300), st.integers(4, 120))
def test_resampling_is_torchs_linear_interpolation(count, length):
    rows = torch.randn(count, 3, generator=torch.manual_seed(count))
    expected = torch.nn.functional.interpolate(rows.T[None].double(), length, mode="linear")[0].T
    np.testing.assert_allclose(resample(rows.numpy(), length), expected, atol=1e-5)


def test_it_learns_to_find_events_and_loads_again(planted, tmp_path):
    videos = [planted.video() for _ in range(140)]
    labelled = [(v, np.array([(e.start, e.end) for e in events], float)) for v, events in videos]
    model, config = planted.bmn(), TrainConfig(epochs=12, batch_size=10, lr=1e-2)
    train_bmn(model, labelled[:110], labelled[110:120], config, Job())
    footage, truth = zip(*labelled[120:], strict=True)
    model.save(tmp_path / "bmn")
    found = load_proposer(tmp_path / "bmn").propose(footage)
    best = [tiou(t, f.spans[:10]).max(1).mean() for t, f in zip(truth, found, strict=True)]
    assert np.mean(best) > 0.85
    np.testing.assert_array_equal(found[0].spans, model.propose(footage)[0].spans)


def test_selected_events_keep_to_the_longest_length(planted):
    footage = [planted.video()[0] for _ in range(30)]
    model = planted.bmn().eval()
    assert max(np.diff(spans).max() for spans in model.find_events(footage)) > 6
    for share in (0.25, 0):  # where no candidate is short enough, the shortest serves
        model.spec = model.spec.model_copy(update={"longest_event": share})
        assert all(len(s) and np.diff(s).max() <= 6 for s in model.find_events(footage))
