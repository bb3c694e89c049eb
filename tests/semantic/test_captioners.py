import itertools
import math

import numpy as np
import pytest
import torch
from torch import nn

from eventcap.captioning.captioner import Segment
from eventcap.captioning.decoder import DecoderLayer
from eventcap.captioning.kinds import load_captioner
from eventcap.captioning.learning import smoothed_divergence
from eventcap.captioning.search import SearchConfig, search
from eventcap.core.errors import EventcapError
from eventcap.data.text import END, PAD, START, UNKNOWN
from eventcap.modeling.layers import Padded, Shape, positions
from eventcap.segments import equal_parts

MODELS = [("bimodal", ["rgb", "audio"]), ("vanilla", ["rgb;audio", "audio", "speech"])]
CPU = torch.device("cpu")


def segments_of(model, footage):
    views = [model.inputs.view(video) for video in footage]
    return [Segment(v, span) for v in views for span in equal_parts(v.footage.duration, 2).tolist()]


@torch.no_grad()
def next_word(model, segment, tokens):
    """Log-probabilities from encoding and decoding everything again, alone and with no cache."""
    states = model.states(model.sources([segment]), torch.tensor([[START, *tokens]]))
    return model.generator(states[0, -1]).log_softmax(-1)


def plain_beam_search(model, segment):
    config, live, ended = model.spec.search, [(0.0, [])], []
    for length in range(1, config.max_tokens + 1):
        grown = [
            (score + step, [*tokens, word])
            for score, tokens in live
            for word, step in enumerate(next_word(model, segment, tokens).tolist())
            if word not in (PAD, UNKNOWN, START) and (word != END or length > 1)
        ]
        kept = sorted(grown, reverse=True)[: config.beam]
        ended += [(score, tokens[:-1]) for score, tokens in kept if tokens[-1] == END]
        live = [(score, tokens) for score, tokens in kept if tokens[-1] != END]
    return max(ended + live)


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize(("kind", "inputs"), MODELS)
def test_cached_batched_search_gives_the_tokens_of_the_plain_one(
    make_captioner, footage, kind, inputs, beam
):
    model = make_captioner(kind, inputs, beam)
    model.generator[0].bias.data[END] += 1
    segments = segments_of(model, footage)
    with torch.no_grad():
        found = search(model.start(model.sources(segments)), len(segments), model.spec.search, CPU)
    expected = [plain_beam_search(model, segment) for segment in segments]
    assert [best.tokens for [best] in found] == [tokens for _, tokens in expected]
    assert [best.score for [best] in found] == pytest.approx(
        [score for score, _ in expected], abs=1e-4
    )
    assert len({tuple(tokens) for _, tokens in expected}) > 1


def test_a_wide_beam_finds_the_likeliest_of_all_sentences(make_captioner, footage):
    model = make_captioner("vanilla", ["rgb"], beam=64, max_tokens=3, words="abc")
    segment = segments_of(model, footage)[0]

    def likelihood(words):
        tokens = [*words, END][:3]
        return sum(next_word(model, segment, tokens[:i])[t] for i, t in enumerate(tokens))

    sentences = [s for n in (1, 2, 3) for s in itertools.product([4, 5, 6], repeat=n)]
    best = sorted(sentences, key=likelihood, reverse=True)[:5]
    assert model.sentences([segment], best=5) == [[model.vocabulary.decode(s) for s in best]]


@pytest.mark.parametrize(("kind", "inputs"), MODELS)
def test_a_segment_s_output_does_not_depend_on_its_batch(make_captioner, footage, kind, inputs):
    model = make_captioner(kind, inputs)
    segments, tokens = segments_of(model, footage), torch.tensor([[START, 4, 5, 6]])
    together = model.states(model.sources(segments), tokens.expand(len(segments), -1))
    alone = torch.cat([model.states(model.sources([segment]), tokens) for segment in segments])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)
    spans = [equal_parts(video.duration, 3) for video in footage]
    singly = [model.caption([video], [own])[0] for video, own in zip(footage, spans, strict=True)]
    assert model.caption(footage, spans) == singly


def test_length_power_favours_longer_sentences(make_captioner, footage):
    model = make_captioner("vanilla", ["rgb"])
    model.generator[0].bias.data[END] += 1
    segments, lengths = segments_of(model, footage), {}
    for power in (0, 1.5):
        config = SearchConfig(beam=3, max_tokens=8, length_power=power)
        with torch.no_grad():
            found = search(model.start(model.sources(segments)), len(segments), config, CPU)
        lengths[power] = sum(len(best.tokens) for [best] in found)
    tokens = [*found[0][0].tokens, END][:8]
    total = sum(next_word(model, segments[0], tokens[:i])[t].item() for i, t in enumerate(tokens))
    assert found[0][0].score == pytest.approx(total / len(tokens) ** 1.5, abs=1e-4)
    assert lengths[1.5] > lengths[0]


def test_no_repeat_bans_exactly_the_repeated_runs(make_captioner, footage):
    model = make_captioner("vanilla", ["rgb"], max_tokens=20, words="abcd")
    model.generator[0].bias.data[END] -= 20
    segment, tokens = segments_of(model, footage)[0], []
    assert len(set(itertools.pairwise(model.sentences([segment])[0][0].split()))) < 12
    while len(tokens) < 8:
        used = set(itertools.pairwise(tokens))
        allowed = [word for word in range(4, 8) if (*tokens[-1:], word) not in used] or [END]
        tokens.append(max(allowed, key=next_word(model, segment, tokens).__getitem__))
    config = SearchConfig(beam=1, max_tokens=8, no_repeat=2)
    with torch.no_grad():
        [[found]] = search(model.start(model.sources([segment])), 1, config, CPU)
    assert found.tokens == list(itertools.takewhile(END.__ne__, tokens))


def test_a_story_never_repeats_a_sentence(make_captioner, footage):
    model, spans = make_captioner("vanilla", ["rgb"]), [np.array([[0.0, 4.0]] * 6)]
    assert len({event.sentence for event in model.caption(footage[:1], spans)[0]}) == 1
    assert len({event.sentence for event in model.narrate(footage[:1], spans)[0]}) == 6


def test_the_decoder_layer_equals_torch_s():
    torch.manual_seed(0)
    ours = DecoderLayer(8, [8], Shape(layers=1, heads=2, dropout=0))
    theirs = nn.TransformerDecoderLayer(8, 2, 32, 0, batch_first=True, norm_first=True)
    attentions = ours.self_attention.attention, ours.cross_attentions[0].attention
    for mine, other in zip(attentions, (theirs.self_attn, theirs.multihead_attn), strict=True):
        other.in_proj_weight.data = torch.cat([mine.query.weight, mine.key_value.weight])
        other.in_proj_bias.data = torch.cat([mine.query.bias, mine.key_value.bias])
        other.out_proj.load_state_dict(mine.output.state_dict())
    theirs.linear1, theirs.linear2 = ours.feed_forward.up, ours.feed_forward.down
    x, memory = torch.randn(2, 5, 8), Padded.of([np.ones((1, 8), "f4"), np.eye(8, dtype="f4")])
    causal = nn.Transformer.generate_square_subsequent_mask(5)
    expected = theirs(x, memory.values, tgt_mask=causal, memory_key_padding_mask=~memory.mask)
    found = ours.read(ours.self_attention(x, causal=True), ours.project([memory]))
    torch.testing.assert_close(found, expected)


def test_positions_by_hand():
    expected = [math.sin(3), math.cos(3), math.sin(0.03), math.cos(0.03)]
    assert positions(4, 4, CPU)[3].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("smoothing", [0, 0.7])
def test_the_loss_is_the_divergence_from_the_smoothed_target(smoothing):
    logits, targets = torch.randn(6, 9), torch.tensor([4, 5, END, 8, UNKNOWN, 4])
    wanted = torch.full((6, 9), smoothing / 7).scatter(1, targets[:, None], 1 - smoothing)
    wanted[:, PAD] = 0
    expected = nn.functional.kl_div(logits.log_softmax(-1), wanted, reduction="batchmean")
    torch.testing.assert_close(smoothed_divergence(logits, targets, smoothing), expected)


def test_pretrained_words_are_frozen_and_saved(make_captioner, footage, tmp_path):
    model = make_captioner("vanilla", ["rgb"], pretrained=3)
    model.use_word_vectors({"a": np.array([1, 2, 3], "f4")})
    model.save(tmp_path / "part")
    loaded, spans = load_captioner(tmp_path / "part"), [equal_parts(4, 2)] * len(footage)
    table = loaded.decoders[0].embedding.table.weight
    assert table[4].tolist() == [1, 2, 3] and not table.requires_grad
    assert loaded.caption(footage, spans) == model.caption(footage, spans)
    (tmp_path / "part" / "weights.safetensors").write_bytes(b"junk")
    with pytest.raises(EventcapError, match="damaged weights"):
        load_captioner(tmp_path / "part")
