import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from eventcap.core.errors import EventcapError
from eventcap.semantics.codebook import CodebookConfig, fit_codebook
from eventcap.semantics.cooccurrence import CooccurrenceConfig, count_pairs
from eventcap.semantics.glove import Cells, Glove, GloveConfig, fit_glove

GLOVE = GloveConfig(
    width=8, max_count=20, power=0.75, lr=0.2, batch_size=64, epochs=300, patience=50, vectors="sum"
)


def test_the_codebook_finds_separate_clusters_across_videos():
    rng = np.random.default_rng(0)
    centres = 10 * rng.normal(size=(6, 5))
    clips = (centres[rng.integers(6, size=900)] + 0.1 * rng.normal(size=(900, 5))).astype("f4")
    config = CodebookConfig(stream="rgb", k=6, batch_size=100, epochs=2)
    codebook = fit_codebook(np.split(clips, [1, 40, 500]), config, seed=0)
    assert cdist(centres, codebook.centres).min(axis=1).max() < 0.1
    assert (codebook.words(clips) == cdist(clips, codebook.centres).argmin(axis=1)).all()


def test_more_centres_than_clips_names_the_key():
    config = CodebookConfig(stream="rgb", k=6, batch_size=100, epochs=2)
    with pytest.raises(EventcapError, match=r"codebook\.k is 6.*only 5"):
        fit_codebook([np.zeros((5, 2), "f4")], config, seed=0)


def test_cooccurrence_by_hand():
    config = CooccurrenceConfig(window=2, weighting="distance")
    counts = count_pairs([np.array([0, 1, 0]), np.array([2])], 3, config)
    assert counts.tolist() == [[1, 2, 0], [2, 0, 0], [0, 0, 0]]


@given(
    st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=12), min_size=1, max_size=4),
    st.integers(1, 6),
    st.sampled_from(["distance", "count", "position"]),
)
def test_cooccurrence_equals_the_loop(videos, window, weighting):
    expected = np.zeros((5, 5))
    for video in videos:
        for p, q in np.ndindex(len(video), len(video)):
            if 0 < abs(p - q) <= window:
                divisor = {"distance": abs(p - q), "count": 1, "position": max(abs(q - 1), 1)}
                expected[video[p], video[q]] += 1 / divisor[weighting]
    config = CooccurrenceConfig(window=window, weighting=weighting)
    found = count_pairs([np.array(video) for video in videos], 5, config)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_glove_s_gradient_equals_autograd_s():
    counts = np.random.default_rng(0).integers(0, 40, (7, 7)).astype("f4")
    model = Glove(7, 8, torch.Generator().manual_seed(0))
    w, v = (table[:, :8].clone().requires_grad_() for table in model.tables)
    b, c = torch.zeros(7, 1, requires_grad=True), torch.zeros(7, requires_grad=True)
    z = torch.from_numpy(counts)
    terms = ((z / 20) ** 0.75).clamp(max=1) * (w @ v.T + b + c - z.clamp(min=1).log()) ** 2
    expected = terms[z > 0].mean()
    expected.backward()
    torch.testing.assert_close(model.backward(Cells.of(counts, GLOVE)), expected)
    word, context = model.gradient
    torch.testing.assert_close(word, torch.cat([w.grad, b.grad, 0 * b], dim=1))
    torch.testing.assert_close(context, torch.cat([v.grad, 0 * b, c.grad[:, None]], dim=1))


def test_words_that_keep_company_get_near_vectors():
    together = np.kron(np.eye(2), np.ones((8, 8))).astype(bool)
    vectors, losses = fit_glove(np.where(together, 400, 1).astype("f4"), GLOVE, seed=0)
    distances = cdist(vectors, vectors, "cosine")
    assert losses[-1] < 0.01 * losses[0]
    assert distances[together & ~np.eye(16, dtype=bool)].mean() < 0.6 * distances[~together].mean()
