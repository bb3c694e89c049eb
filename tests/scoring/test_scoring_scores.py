"""What a score says beside its figures: signature, coverage, intervals, comparisons."""

import numpy as np
import pytest
import sacrebleu

from eventcap.core.errors import EventcapError
from eventcap.data.submission import in_order
from eventcap.data.video import Event, Video
from eventcap.scoring.proposals import score_proposals
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.retrieval import partner_ranks, score_retrieval
from eventcap.scoring.scores import compare

RUNS, SITS = Event(0, 4, "A dog runs in the park."), Event(5, 10, "The dog sits on a mat.")
FIRST = [Video("v_a", 10, (SITS, RUNS)), Video("v_b", 10, (RUNS,)), Video("v_c", 10, (SITS,))]
SECOND = [Video("v_a", 10, (Event(0, 10, "A puppy runs in the park and sits."),))]
OWN = {"a": [Event(5, 9, "A dog sits on a mat."), Event(0, 4, "A dog runs.")], "b": [], "z": [RUNS]}


def hitting(hits):
    """Scores whose recall on each video is 100 or 0."""
    videos = [Video(f"{n:04}", 10, (RUNS,)) for n in range(len(hits))]
    spans = {v.id: in_order([RUNS if hit else SITS]) for v, hit in zip(videos, hits, strict=True)}
    return score_proposals(spans, [videos])


def test_coverage_and_details(scorer):
    scores = scorer.captions(OWN, [FIRST])
    assert scores.coverage == {
        "videos": 3,
        "videos_missing": 1,
        "videos_extra": 1,
        "videos_empty": 1,
    }
    assert "2 of 3 videos have no predictions" in scores.summary()["notes"]
    per_tiou, per_video = scores.per_tiou(), scores.per_video()
    assert [row["recall"] for row in per_tiou.values()] == pytest.approx([100 / 3] * 3 + [100 / 6])
    assert per_video["a"]["meteor"] == pytest.approx(3 * scores.metrics()["meteor"])
    assert per_video["b"]["soda_c"] == 0
    assert "soda_c" not in per_video["c"]


def test_paragraphs_equal_sacrebleu(scorer):
    own = ["A dog runs. A dog sits on a mat.", "", ""]
    references = [
        [f"{RUNS.sentence} {SITS.sentence}", RUNS.sentence, SITS.sentence],
        [SECOND[0].events[0].sentence, None, None],
    ]
    found = scorer.captions(OWN, [FIRST, SECOND]).metrics()
    assert found["sacrebleu"] == pytest.approx(sacrebleu.corpus_bleu(own, references).score)
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(own, references).score)


def test_true_segments_average_the_files(scorer):
    predictions = [OWN, {"a": [Event(0, 10, "A dog runs in the park.")]}]
    half = Protocol(tious=[0.5])
    first = scorer.captions(predictions[0], [FIRST], half).metrics()
    second = scorer.captions(predictions[1], [SECOND], half).metrics()
    scores = scorer.true_segments(predictions, [FIRST, SECOND])
    assert scores.metrics() == pytest.approx({k: (first[k] + second[k]) / 2 for k in first})
    assert np.isfinite(list(scores.intervals().values())).all()


def test_signature_follows_content_not_layout():
    def signed(videos, **settings):
        return score_proposals({"a": in_order([RUNS])}, [videos], Protocol(**settings)).signature

    bare = [Video(video.id[2:], 10, video.events) for video in FIRST[::-1]]
    assert signed(FIRST) == signed(bare)
    others = [signed(FIRST[:2]), signed(FIRST, tious=[0.5]), signed(FIRST, max_proposals=1)]
    assert len({signed(FIRST), *others}) == 4


@pytest.mark.parametrize(
    ("predictions", "message"),
    [({"z": [RUNS]}, "no video in common"), ({}, "found none"), ({"a": [], "v_a": []}, "'v_'")],
)
def test_ids_that_cannot_be_matched(scorer, predictions, message):
    with pytest.raises(EventcapError, match=message):
        scorer.captions(predictions, [FIRST])


def test_only_empty_lists_score_zero(scorer):
    assert set(scorer.captions({"a": []}, [FIRST]).metrics().values()) == {0}


def test_other_scripts_are_flagged(scorer):
    events = (Event(0, 4, "Собака бежит по парку."),)
    scores = scorer.captions({"a": events}, [[Video("a", 4, events)]])
    assert (scores.metrics()["meteor"], scores.metrics()["chrf"]) == (0, 100)
    assert scores.notes[0].startswith("100% of the letters in the references are not ASCII")


def test_chrf_takes_either_form_of_an_accent(scorer):
    told, true = (Event(0, 4, f"Un caf{e} pour un b{e}b{e}.") for e in ("\xe9", "e\u0301"))
    found = scorer.captions({"a": [told]}, [[Video("a", 4, (true,))]]).metrics()
    assert (found["sacrebleu"], found["chrf"]) == pytest.approx((100, 100))


def test_interval_is_the_binomial_one():
    scores = hitting([True] * 120 + [False] * 280)
    margin = 196 * (0.3 * 0.7 / 400) ** 0.5
    assert scores.intervals()["recall"] == pytest.approx((30 - margin, 30 + margin), abs=0.6)
    assert scores.intervals() == scores.intervals() != scores.intervals(seed=1)
    curve = scores.curve()
    assert curve.proposals == list(range(1, 101))
    assert (curve.low[-1], curve.high[-1]) == scores.intervals()["ar_100"]


def test_comparison_is_paired():
    # Far inside either system's own interval, but B never loses a video.
    a, b = hitting([True] * 200 + [False] * 200), hitting([True] * 208 + [False] * 192)
    gain = compare(a, b)["recall"]
    assert gain.difference == pytest.approx(2)
    assert 0 < gain.low < 2 < gain.high < 4
    assert gain.p < 0.01
    assert compare(a, a)["recall"][2:] == (0, 0, 0, 1)


def test_p_follows_the_normal_approximation():
    a, b = hitting([True] * 90 + [False] * 110), hitting([False] * 90 + [True] * 110)
    assert compare(a, b, resamples=4000)["recall"].p == pytest.approx(0.177, abs=0.03)  # z = 1.35


def test_different_references_are_not_compared():
    with pytest.raises(EventcapError, match="cannot be compared"):
        compare(hitting([True]), hitting([True, True]))


def test_retrieval_by_hand():
    queries = [[9, 1, 0, 0], [3, 2, 1, 0], [3, 2, 1, 0], [3, 2, 1, 0]]
    scores = score_retrieval(queries, np.diag([1, 50, 1, 1]))  # ranks 1, 2, 3 and 4
    assert scores.metrics() == {"r_1": 25, "r_5": 100, "r_10": 100, "r_50": 100, "medr": 2}
    assert scores.chance == scores.metrics()
    assert scores.intervals()["medr"] == (1, 4)


def test_ranks_equal_sorting_and_ties_lose():
    queries, candidates = np.random.default_rng(0).normal(size=(2, 600, 8))
    order = np.argsort(-queries @ (candidates.T / np.linalg.norm(candidates, axis=1)))
    expected = (order == np.arange(600)[:, None]).argmax(axis=1) + 1
    assert partner_ranks(queries, candidates).tolist() == expected.tolist()
    assert set(partner_ranks(queries, np.ones((600, 8)))) == {600}


@pytest.mark.parametrize("candidates", [np.full((2, 2), np.nan), np.ones((3, 2)), np.ones(2)])
def test_bad_embeddings(candidates):
    with pytest.raises(EventcapError, match="embeddings"):
        score_retrieval(np.eye(2), candidates)
