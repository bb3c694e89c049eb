import numpy as np
import pytest
import torch
from torch import nn

from eventcap.captioning import lstm
from eventcap.captioning.captioner import Segment
from eventcap.captioning.kinds import load_captioner
from eventcap.captioning.learning import Sentences
from eventcap.captioning.lstm import AttentionLstm, LstmSpec
from eventcap.captioning.search import search
from eventcap.data.text import END, START, Vocabulary
from eventcap.training.config import Job, TrainConfig
from stages.weak.captioners import Paragraphs, fit


def captioner(planted):
    spec = {
        "words": Vocabulary.fit(f"see t{topic}" for topic in range(12)).words,
        "search": {"beam": 5, "max_tokens": 6},
        "model": {"width": 24, "dropout": 0.0, "max_frames": 10},
    }
    return AttentionLstm(LstmSpec.model_validate(spec), planted.inputs).eval()


def sources(model, planted):
    view = model.inputs.view(planted.video()[0])
    return model.sources([Segment(view, span) for span in [(0, 24), (3, 4), (8, 15)]])


def plainly(model, rows, tokens):
    """The paper's equations for one segment, on torch's own LSTM cell."""

    def cell(inward, recurrent, bias, x, state):
        weights = {
            "weight_ih": inward,
            "weight_hh": recurrent,
            "bias_ih": bias,
            "bias_hh": 0 * bias,
        }
        return torch.func.functional_call(nn.LSTMCell(len(x), 24), weights, (x, state))

    from_second, from_first = model.attending.weight.chunk(2, dim=1)
    inward = torch.cat([from_second, model.from_gist.weight, model.from_word.weight], dim=1)
    v, outputs = model.frames(rows), []
    first = second = (torch.zeros(24), torch.zeros(24))
    for token in tokens:
        x = torch.cat([second[0], v.mean(0), model.embedding(token)])
        first = cell(inward, from_first, model.from_gist.bias, x, first)
        a = model.relevance(torch.tanh(model.key(v) + model.query(first[0])))[:, 0].softmax(0)
        x = torch.cat([a @ v, first[0]])
        second = cell(*model.speaking.weight.split(48, dim=1), model.speaking.bias, x, second)
        outputs.append(second[0])
    return torch.stack(outputs)


def test_states_and_gradients_follow_the_equations(planted):
    model, tokens = captioner(planted), torch.randint(16, (3, 5))
    (frames,) = sources(model, planted)
    assert frames.mask.sum(1).tolist() == [10, 1, 7]
    found = model.states([frames], tokens)
    rows = [values[mask] for values, mask in zip(*frames, strict=True)]
    expected = torch.stack([plainly(model, *pair) for pair in zip(rows, tokens, strict=True)])
    torch.testing.assert_close(found, expected)
    weights = [p for name, p in model.named_parameters() if "generator" not in name]
    direction = torch.randn_like(found)
    gradients = [torch.autograd.grad(x, weights, direction) for x in (found, expected)]
    torch.testing.assert_close(*gradients)


@torch.no_grad()
def test_the_beams_scores_are_those_of_teacher_forcing(planted, monkeypatch):
    monkeypatch.setattr(lstm, "_CACHED_VALUES", 2500)
    model = captioner(planted)
    model.generator.weight *= 20
    (frames,) = sources(model, planted)
    found = search(model.start([frames]), 3, model.spec.search, model.device, best=5)
    for values, mask, hypotheses in zip(*frames, found, strict=True):
        assert len(hypotheses) == 5
        for score, words in hypotheses:
            tokens = torch.tensor([START, *words, END][:7])
            steps = model.generator(plainly(model, values[mask], tokens[:-1])).log_softmax(-1)
            assert score == pytest.approx(steps.gather(1, tokens[1:, None]).sum().item(), abs=1e-4)


def test_it_learns_paragraphs_and_then_pairs(planted, tmp_path):
    model, videos = captioner(planted), [planted.video() for _ in range(110)]
    told = [(footage, [event.sentence for event in events]) for footage, events in videos]
    paragraphs = Paragraphs(model, told[:100])
    expected = [START] + [t for s in told[1][1] for t in [*model.vocabulary.encode(s), END]]
    assert paragraphs.tokens[1].tolist() == expected
    assert paragraphs.segments[1].span == (0, 24)
    config = TrainConfig(epochs=5, batch_size=16, lr=2e-2)
    fit(paragraphs, Paragraphs(model, []), config, Job())
    fit(Sentences(model, videos[:90]), Sentences(model, videos[90:100]), config, Job())
    model.save(tmp_path / "lstm")
    footage, truth = zip(*videos[100:], strict=True)
    spans = [np.array([(e.start, e.end) for e in events], float) for events in truth]
    found = load_captioner(tmp_path / "lstm").caption(footage, spans)
    said, meant = ([e.sentence.lower() for story in x for e in story] for x in (found, truth))
    assert np.mean(np.array(said) == np.array(meant)) > 0.9
