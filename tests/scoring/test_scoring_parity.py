"""The scorer against the official values, and against plain pycocoevalcap and mmaction2."""

import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu.metrics import BLEU, CHRF

from benchmarks import plain_scoring
from eventcap.data.annotations import read_annotations
from eventcap.data.submission import read_captions
from eventcap.data.video import Event, Video
from eventcap.scoring.files import score
from eventcap.scoring.meteor import Aligner, meteor
from eventcap.scoring.ngrams import rouge_l
from eventcap.scoring.paragraphs import paragraph_tallies
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.references import References
from eventcap.scoring.tokenizer import tokenize

PHRASES = [
    *["a man", "the guy", "A woman", "two kids", "the children", "is running", "runs", "ran"],
    *["in front of", "before", "a lot of", "many", "the car", "an automobile", "as well as", "and"],
    *["doesn't", "does not", "the dog's", "well-known", "(slowly)", '"stop"', "3,000", "1 1/2"],
    *["U.S.", "the united states", "café", "走る", "a|||b", "one\ntwo", "tab\tbed", "50%", "&amp;"],
    *["...", "#", "abc123", "e.g. this", "<b>", "\x00", ":-)", "$5"],
]


def generate(seed, folder):
    """Awkward text; whole seconds, so overlaps tie with thresholds; videos missing on each side."""
    draw = random.Random(seed)
    sentences = ["", " ", "!", "a"] + [
        " ".join(draw.choices(PHRASES, k=draw.randint(1, 9))) + draw.choice(["", " .", "!"])
        for _ in range(40)
    ]

    def events(fewest, most):
        count, own = draw.randint(fewest, most), draw.sample(sentences, 4)
        spans = [[draw.randint(0, 5), draw.randint(4, 10)] for _ in range(count)]
        return spans, draw.choices(own if draw.random() < 0.5 else sentences, k=count)

    references = []
    for number, videos in enumerate([range(30), range(5, 35)]):
        references.append({})
        for video in videos:
            spans, texts = events(1, 4)
            # pycocoevalcap's CIDEr fails on a corpus whose references are all empty.
            texts = [f"{draw.choice(PHRASES[:16])} {text}" for text in texts]
            references[-1][f"v_{video}"] = {"duration": 10, "timestamps": spans, "sentences": texts}
        (folder / f"{number}.json").write_text(json.dumps(references[-1]))
    results = {}
    for video in range(2, 38):
        spans, texts = events(0, 8)
        truth = references[0].get(f"v_{video}", {}).get("sentences", [])
        texts = [draw.choice(truth) if truth and draw.random() < 0.3 else text for text in texts]
        pairs = zip(spans, texts, strict=True)
        results[f"v_{video}"] = [{"timestamp": span, "sentence": text} for span, text in pairs]
    (folder / "predictions.json").write_text(json.dumps({"results": results}))
    return results, references


@pytest.fixture(scope="module")
def plain_meteor():
    return Meteor()


@pytest.mark.parametrize(
    ("seed", "variant", "tious", "cap", "dummy"),
    [
        (0, 2018, (0.3, 0.5, 0.7, 0.9), 1000, "abc123!@#"),
        (1, 2018, (0.0, 1.0), 3, "abc123!@#"),
        (2, 2021, (0.6,), 1000, "kfhqpwoeirutyal"),
    ],
)
def test_equals_pycocoevalcap(scorer, plain_meteor, tmp_path, seed, variant, tious, cap, dummy):
    results, references = generate(seed, tmp_path)
    expected = plain_scoring.caption_scores(results, references, plain_meteor, tious, cap, dummy)
    expected["soda_c"] = sum(plain_scoring.soda_c(results, r, plain_meteor) for r in references) / 2

    found = scorer.captions(
        read_captions(tmp_path / "predictions.json"),
        [read_annotations(tmp_path / f"{number}.json") for number in range(2)],
        Protocol(variant=variant, tious=list(tious), max_proposals=cap),
    ).metrics()

    assert min(expected.values()) > 0.1
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("case", [str.lower, str.capitalize])
def test_a_caption_cut_short_is_tokenised_as_among_its_like(case):
    sentences = [case("a man is holding a."), case("the dog runs.")]
    assert [[text] for text in tokenize(sentences)] == plain_scoring.tokenized(sentences)


def test_the_cut_dictionaries_change_no_alignment(plain_meteor):
    """Inflections of every kind, each in a call with few others, so that most of WordNet is cut."""
    pairs = [
        *[("cars", "automobile"), ("buses", "coach"), ("boxes", "corner"), ("waltzes", "valse")],
        *[("benches", "terrace"), ("bushes", "shrub"), ("firemen", "firefighter"), ("is", "are")],
        *[("babies", "infant"), ("closed", "shut"), ("jumped", "leap"), ("making", "create")],
        *[("talking", "speak"), ("larger", "big"), ("largest", "big"), ("quicker", "speedy")],
        *[("quickest", "speedy"), ("children", "kids"), ("ran", "operate"), ("cat", "dog")],
    ]
    texts = [f"{word} qq" for pair in pairs for word in pair]
    found = []
    for part in np.array_split(np.arange(len(texts)).reshape(-1, 2), 4):
        aligner = Aligner(texts)
        with aligner.aligning(*part.T):
            pass
        found += meteor(aligner.statistics(*part.T)).tolist()
    own, true = ({n: [text] for n, text in enumerate(texts[side::2])} for side in (0, 1))
    expected = plain_meteor.compute_score(true, own)[1]
    assert found == pytest.approx(expected, abs=1e-12)
    assert min(expected[:-1]) > expected[-1]


@given(
    st.lists(st.lists(st.sampled_from([*PHRASES, ".", "1.", ",2", "-"])), min_size=2, max_size=4)
)
def test_paragraphs_equal_sacrebleu(sides):
    events = [(Event(0, 1, " ".join(side)),) for side in sides]
    truth = References([[Video("a", 1, true)] for true in events[1:]])
    own, *others = ([" ".join(told.sentence.split())] for (told,) in events)
    tallies = paragraph_tallies({"a": events[0]}, truth)
    for tally, metric in zip(tallies, [BLEU(), CHRF()], strict=True):
        assert tally.statistics.tolist() == metric._extract_corpus_statistics(own, others)


@given(*[st.lists(st.sampled_from("abc"), max_size=80).map(" ".join)] * 2)
def test_rouge_equals_pycocoevalcap(first, second):
    assert rouge_l(first, second) == pytest.approx(Rouge().calc_score([first], [second]))


@pytest.mark.parametrize("most", [30, 300])
def test_average_recall_equals_mmaction2(tmp_path, most):
    draw = random.Random(most)

    def span():
        start = draw.randint(0, 20)
        return [start, start + draw.randint(1, 20)]

    reference = {
        f"v_{video}": {"duration": 40, "timestamps": [span(), span()], "sentences": ["", ""]}
        for video in range(20)
    }
    results = {
        video: [{"segment": span(), "score": draw.random()} for _ in range(draw.randint(0, most))]
        for video in list(reference)[2:]
    }
    (tmp_path / "r.json").write_text(json.dumps(reference))
    (tmp_path / "p.json").write_text(json.dumps({"results": results}))
    expected = plain_scoring.average_recall(results, reference)
    found = score(tmp_path / "p.json", tmp_path / "r.json").metrics()
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("case", ["sparse-300", "dense-200", "bmt-val1", "bmt-val2"])
def test_official_caption_scores(real_data, scorer, case):
    folder = real_data("scoring") / case
    expected = json.loads((folder / "expected.json").read_text())
    found = scorer.captions(
        read_captions(folder / "predictions.json"),
        [read_annotations(path) for path in sorted(folder.glob("references_*.json"))],
        Protocol(tious=expected["tious"], max_proposals=expected["max_proposals"]),
        soda="soda_c" in expected["scores"],
        paragraphs=False,
    ).metrics()
    assert {k: found[k] for k in expected["scores"]} == pytest.approx(expected["scores"], abs=1e-6)


def test_official_2021_meteor(real_data):
    folder = real_data("scoring") / "sparse-300"
    found = score(folder / "predictions.json", *folder.glob("references_*.json"), variant=2021)
    assert found.metrics()["meteor"] == pytest.approx(7.23, abs=0.005)


def test_official_average_recall(real_data):
    folder = real_data("scoring") / "proposals-ar"
    expected = json.loads((folder / "expected.json").read_text())["scores"]
    found = score(folder / "predictions.json", folder / "references_1.json").metrics()
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
