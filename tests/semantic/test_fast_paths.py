"""Each fast path against the plain formula, in outputs and gradients."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks import plain_bmt
from eventcap.captioning import search as searching
from eventcap.captioning.learning import Sentences, caption_loss
from eventcap.captioning.search import SearchConfig, search
from eventcap.data.text import END
from eventcap.data.video import Event
from eventcap.modeling import linear, spectral
from eventcap.modeling.layers import Keys, attend
from eventcap.modeling.shelf import Shelf
from eventcap.training.trainer import COUNT, to_device

CPU, META = torch.device("cpu"), torch.device("meta")
# Heads 12 wide fold the audio's projections, and leave the video's.
MODELS = [
    ("bimodal", ["rgb", "audio"], None),
    ("bimodal", ["rgb", "audio"], 24),
    ("vanilla", ["rgb;audio", "audio", "speech"], 24),
]


def batch_of(model, footage):
    told = [(v, [Event(0, v.duration, "a b c d e"), Event(1, 3, "f g")]) for v in footage]
    return Sentences(model, told).collate(np.arange(2 * len(footage)))


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("smoothing", [0, 0.7])
@pytest.mark.parametrize(("kind", "inputs", "width"), MODELS)
def test_the_captioner_s_loss_and_gradients_equal_the_padded_dense_ones(
    make_captioner, footage, kind, inputs, width, smoothing
):
    model = make_captioner(kind, inputs, attention_width=width)
    batch, weights = batch_of(model, footage), list(model.parameters())
    found = caption_loss(model, smoothing, batch)
    expected = plain_bmt.caption_loss(model, smoothing, batch)["loss"]
    torch.testing.assert_close(found["loss"], expected)
    assert found[COUNT] == 4 * (6 + 3)
    gradients = (torch.autograd.grad(3 * loss, weights) for loss in (found["loss"], expected))
    torch.testing.assert_close(*gradients, atol=2e-5, rtol=1e-4)


def test_in_bfloat16_the_gradient_is_about_as_near_as_the_plain_one(make_captioner, footage):
    model = make_captioner("bimodal", ["rgb", "audio"], attention_width=256)
    batch = batch_of(model, footage)

    def gradient(loss, half):
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            value = loss(model, 0.7, batch)["loss"]
        return torch.cat([x.flatten() for x in torch.autograd.grad(value, model.parameters())])

    exact = gradient(plain_bmt.caption_loss, False)
    ours, plain = (error(gradient(f, True), exact) for f in (caption_loss, plain_bmt.caption_loss))
    assert ours < 2 * plain < 0.5


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("width", [16, 128])
def test_attention_in_bfloat16_equals_torch_s(width, causal):
    torch.manual_seed(0)
    parts = torch.randn(3, 2, 2, 5, width).bfloat16()
    mask = None if causal else (torch.arange(5) < torch.tensor([[2], [5]]))[:, None, None]
    found = attend(parts[0], Keys(parts[1], parts[2], mask), width**-0.5, causal)
    expected = functional.scaled_dot_product_attention(*parts.float(), mask, is_causal=causal)
    assert error(found, expected) < 0.01


@pytest.mark.parametrize(("kind", "inputs", "width"), MODELS)
def test_the_cached_search_gives_the_tokens_of_decoding_everything_again(
    make_captioner, footage, monkeypatch, kind, inputs, width
):
    monkeypatch.setattr(linear, "LARGE", 0)
    model = make_captioner(kind, inputs, attention_width=width)
    model.generator[0].bias.data[:4] -= 100
    sources = batch_of(model, footage).sources
    with torch.inference_mode():
        found = search(model.start(sources), 8, model.spec.search, CPU)
    assert [best.tokens for [best] in found] == plain_bmt.greedy(model, sources, 8)[:, 1:].tolist()


@pytest.mark.parametrize("beam", [1, 3])
def test_dropping_finished_segments_seldom_changes_no_result(
    make_captioner, footage, monkeypatch, beam
):
    model = make_captioner("bimodal", ["rgb", "audio"], attention_width=24)
    model.generator[0].bias.data[END] += 0.5
    config = SearchConfig(beam=beam, max_tokens=12, length_power=0.5, no_repeat=2)
    found = []
    for steps in (1, 5):
        monkeypatch.setattr(searching, "CPU_STEPS_A_DROP", steps)
        with torch.inference_mode():
            decoding = model.start(batch_of(model, footage).sources)
            found.append(
                [[h.tokens for h in own] for own in search(decoding, 8, config, CPU, beam)]
            )
    assert found[0] == found[1] and len({len(own[0]) for own in found[0]}) > 1


def test_off_the_cpu_no_step_reads_a_value_back(make_captioner, footage, monkeypatch):
    """A tensor on the meta device has no values, so whatever would make a GPU wait fails."""
    model = make_captioner("bimodal", ["rgb", "audio"], attention_width=24).to(META)
    batch = to_device(batch_of(model, footage), META)
    caption_loss(model.train(), 0.7, batch)["loss"].backward()
    assert all(weight.grad is not None for weight in model.parameters())

    lengths = []
    monkeypatch.setattr(searching, "_gathered", lambda steps, _: lengths.append(len(steps)) or [])
    config = SearchConfig(beam=2, max_tokens=searching.GPU_STEPS_A_DROP - 1, no_repeat=2)
    search(model.eval().start(batch.sources), 8, config, META)
    assert lengths == [config.max_tokens]


@pytest.mark.parametrize("length", [1, 2, 7, 30])
@pytest.mark.parametrize("taps", [1, 3, 13, 61])
@pytest.mark.parametrize("slowdown", [0, np.inf])
def test_either_way_to_convolve_equals_torch_s(monkeypatch, length, taps, slowdown):
    monkeypatch.setattr(spectral, "SLOWDOWN", slowdown)
    monkeypatch.setattr(spectral, "PAIRS_A_BLOCK", 8)
    torch.manual_seed(0)
    random = partial(torch.randn, dtype=torch.float64, requires_grad=True)
    x, weight, bias = inputs = random(3, length, 4), random(5, 4, taps), random(5)
    found = spectral.convolve(*inputs)
    expected = functional.conv1d(x.mT, weight, bias, padding=taps // 2).mT
    torch.testing.assert_close(found, expected)
    slope = torch.randn_like(found)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, slope) for y in (found, expected)))


def test_convolving_by_frequency_in_bfloat16_is_exact_to_its_rounding():
    torch.manual_seed(0)
    x, weight = torch.randn(4, 40, 32) + 1, torch.randn(16, 32, 61, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        found = spectral.spectral_convolution(x, weight)
    expected, slope = functional.conv1d(x.mT, weight, padding=30).mT, torch.randn_like(found)
    gradients = (torch.autograd.grad(y, weight, slope)[0] for y in (found, expected))
    assert max(error(found, expected), error(*gradients)) < 2**-7


def test_a_gradient_s_memory_is_used_again_only_once_nothing_holds_it():
    weight = torch.randn(3, 4, 9, requires_grad=True)

    def gradient():
        y = spectral.spectral_convolution(torch.randn(2, 6, 4), weight)
        return torch.autograd.grad(y.sum(), weight)[0]

    held = gradient()[1].detach()
    before, place = held.clone(), gradient().data_ptr()
    assert gradient().data_ptr() == place and torch.equal(held, before)


def test_a_shelf_gives_back_what_it_was_given_and_leaves_no_file(tmp_path):
    rng, shelf, kept = np.random.default_rng(0), Shelf(tmp_path), {}
    for number in (5, 0, 3):
        shelf[number] = kept[number] = [rng.random((3, number + 1), "f4").T, np.ones((2, 7), "f4")]
        for earlier, arrays in kept.items():
            np.testing.assert_equal(shelf[earlier], arrays)
    assert 1 not in shelf and not list(tmp_path.iterdir())
