import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch

from eventcap.captioning.kinds import load_captioner
from eventcap.captioning.search import SearchConfig
from eventcap.core.errors import EventcapError
from eventcap.data.text import END, START
from eventcap.data.video import Event
from eventcap.segments import as_spans
from eventcap.story import consensus, forecast
from eventcap.story.consensus import ConsensusConfig, consensus_search
from eventcap.story.forecast import Expected, Forecast, ForecastConfig
from eventcap.story.phrases import UNLISTED, Phrases, frequent_phrases
from eventcap.story.teller_training import TellerConfig, Told, new_teller

WORDS = [4, 5, 6]


def ngrams(tokens):
    return [tuple(tokens[i : i + n]) for n in range(1, 5) for i in range(len(tokens) - n + 1)]


@pytest.fixture
def corpus():
    rng = np.random.default_rng(0)
    sentences = [rng.choice(WORDS, rng.integers(1, 8)).tolist() for _ in range(40)]
    listed = frequent_phrases(sentences, set(), 60)
    phrases = Phrases(listed, 7)
    pairs = phrases.fit(sentences)
    return sentences, {tuple(p): i for i, p in enumerate(listed, UNLISTED + 1)}, phrases, pairs


def test_the_trie_counts_what_a_counter_does(corpus):
    sentences, ids, phrases, pairs = corpus
    held = {(n, ids[g]) for n, tokens in enumerate(sentences) for g in ngrams(tokens) if g in ids}
    assert set(map(tuple, pairs.T.tolist())) == held
    uses = Counter(gram for tokens in sentences for gram in ngrams(tokens))
    for gram, number in ids.items():
        holders = sum(phrase == number for _, phrase in held)
        assert phrases.frequencies[number] == pytest.approx(holders / 40)
        assert phrases.repeats[number] == pytest.approx(1 - holders / uses[gram], abs=1e-6)


class Bigrams:
    """A decoder with a table of next words for each segment."""

    def __init__(self, tables):
        self.tables = tables

    def step(self, tokens):
        return self.tables[torch.arange(len(tokens))[:, None], tokens]

    def keep(self, segments, parents):
        self.tables = self.tables if segments is None else self.tables[segments]


def test_a_wide_search_finds_the_best_sentence_that_keeps_the_rules(corpus, settings, monkeypatch):
    monkeypatch.setattr(consensus, "HOPELESS", math.inf)
    monkeypatch.setattr(consensus, "LAST_RESORT", 1e4)
    _, ids, phrases, _ = corpus
    torch.manual_seed(0)
    tables = torch.randn(12, 7, 7).log_softmax(-1)
    expected = Expected(torch.rand(12, len(phrases)), 0.2 + torch.rand(12, 4))
    changes = {"min_odds": 0.1, "min_ending": 0.05, "fluency": 0.1, "orders": [1, 2, 0.5, 3]}
    config = ConsensusConfig(**settings["teller"]["consensus"] | changes)

    def score(segment, tokens):
        steps = tables[segment, [START, *tokens], [*tokens, END]]
        odds = (steps - tables[segment, [START, *tokens]][:, WORDS].amax(dim=1))[:-1].exp()
        counts = Counter(gram for gram in ngrams(tokens) if gram in ids)
        stammers = any(len(gram) == 3 and count > 1 for gram, count in counts.items())
        if odds.min() < 0.1 or steps[-1].exp() < 0.05 or stammers:
            return -math.inf
        shared = 1e-3 + sum(
            expected.phrases[segment, ids[gram]]
            * config.orders[len(gram) - 1]
            * (1 - phrases.frequencies[ids[gram]] ** 0.5)
            * phrases.repeats[ids[gram]] ** (2 * earlier)
            for gram, count in counts.items()
            for earlier in range(count)
        )
        fit = expected.lengths[segment, len(tokens) - 1]
        return math.log(shared * fit / len(tokens) ** 0.5) + 0.1 * steps.sum().item()

    everything = [list(s) for length in range(1, 5) for s in product(WORDS, repeat=length)]
    search = SearchConfig(beam=81, max_tokens=4)
    found = consensus_search(Bigrams(tables), expected, phrases, search, config, 1)
    for segment, (sentence,) in enumerate(found):
        best = max(score(segment, tokens) for tokens in everything)
        assert score(segment, sentence) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("kept", [30, 10])
def test_the_forecast_is_kernel_ridge_regression(kept, monkeypatch):
    from sklearn.kernel_ridge import KernelRidge

    monkeypatch.setattr(forecast, "FITTED_AT_ONCE", 8)
    torch.manual_seed(0)
    known, new, targets = torch.randn(30, 15).half().float(), torch.randn(5, 15), torch.rand(30, 9)
    known[1] = known[0]
    model = Forecast(ForecastConfig(sharpness=2, context=1, ridge=0.6, rank=6), kept, 4, 6, 3)
    model.fit(known, targets.to_sparse())
    examples, mean = known[:: 30 // kept], targets.mean(dim=0).numpy()

    def kernel(spans):  # Nyström's, which is the kernel itself when every span is kept
        inverse = model.kernel(examples, examples).double().pinverse(1e-6).float()
        return model.kernel(spans, examples) @ inverse @ model.kernel(examples, known)

    ridge = KernelRidge(alpha=0.6, kernel="precomputed").fit(kernel(known), targets.numpy() - mean)
    found = torch.cat(model(new), dim=1).numpy()
    assert found == pytest.approx((ridge.predict(kernel(new)) + mean).clip(0), abs=1e-3)


def test_it_says_what_unseen_videos_show_after_saving(teller, make_videos, tmp_path):
    teller.save(tmp_path / "teller")
    footage, events = zip(*make_videos(30, 2), strict=True)
    spans = [as_spans([(e.start, e.end) for e in own]) for own in events]
    again = load_captioner(tmp_path / "teller")
    assert again.narrate(footage, spans) == again.caption(footage, spans) == list(events)


def test_a_story_never_repeats_a_sentence(teller, make_videos):
    ((video, (event, *_)),) = make_videos(1, 5)
    spans = [as_spans([(event.start, event.end)] * 4)]
    assert teller.caption([video], spans) == [[event] * 4]
    (story,) = teller.narrate([video], spans)
    assert story[0] == event
    assert len({told.sentence for told in story}) == len(story) == 4


def test_captions_of_one_span_are_one_example(settings, inputs, make_videos):
    (first, _), (second, _) = make_videos(2, 6)
    said = ["a dog", "a cat", "a dog", "a dog"]
    captioned = [(first, [Event(0, 9, s)]) for s in said] + [(second, [Event(0, 9, "a cat")])]
    model = new_teller(TellerConfig(**settings["teller"]), inputs, captioned)
    Told(model, captioned).fit_forecast()
    dog = model.spec.phrases.index(model.vocabulary.encode("dog")) + UNLISTED + 1
    assert model.spec.examples == 2
    assert model.forecast.means[dog] == pytest.approx((3 / 4 + 0) / 2)


def test_a_vocabulary_without_words_is_refused(settings, inputs, make_videos):
    config = TellerConfig(**settings["teller"] | {"min_count": 99})
    with pytest.raises(EventcapError, match="no word occurs 99 times"):
        new_teller(config, inputs, make_videos(2, 0))
