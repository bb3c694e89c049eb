"""The codebook, the counts and GloVe, beside the plain way to write each."""

import time
from functools import partial
from typing import Any

from benchmarks.harness import Result, measure

ROWS_A_VIDEO, WIDTH, WINDOW, GLOVE_EPOCHS = 45, 1024, 5, 30
# At full size scikit-learn would take a quarter of an hour, so a share of its work is timed. It
# is charged for 20 passes, though a tenth of the rows already take 50 from a random start.
TIMED_SEEDS, TIMED_PASSES, CHARGED_PASSES = 30, 4, 20


def made_up_videos(rows: int) -> Any:
    """Each video drifts between two of 2,000 scenes."""
    import numpy as np

    rng = np.random.default_rng(0)
    scenes = rng.random((2000, WIDTH), np.float32)
    share = np.linspace(0, 1, ROWS_A_VIDEO, dtype=np.float32)[:, None]
    videos = rng.random((rows // ROWS_A_VIDEO, ROWS_A_VIDEO, WIDTH), np.float32)
    for video in videos:
        first, second = scenes[rng.integers(len(scenes), size=2)]
        video += share * first + (1 - share) * second
    return videos


def ours(rows: int, k: int) -> float:
    from eventcap.semantics.codebook import CodebookConfig, fit_codebook
    from eventcap.semantics.cooccurrence import CooccurrenceConfig, count_pairs
    from eventcap.semantics.glove import GloveConfig, fit_glove

    videos, start = list(made_up_videos(rows)), time.perf_counter()
    codebook = fit_codebook(
        videos, CodebookConfig(stream="rgb", k=k, batch_size=20000, epochs=5), 0
    )
    words = [codebook.words(video) for video in videos]
    counts = count_pairs(words, k, CooccurrenceConfig(window=WINDOW, weighting="distance"))
    sizes = {"width": 128, "batch_size": 2048, "epochs": GLOVE_EPOCHS, "patience": GLOVE_EPOCHS}
    fit_glove(counts, GloveConfig(max_count=20, power=0.75, lr=0.05, vectors="sum", **sizes), 0)
    return time.perf_counter() - start


def scaled_k_means(rows: Any, k: int) -> tuple[Any, float]:
    """The labels after a few passes, and the seconds that the rest would take at the same pace."""
    import math

    from sklearn.cluster import KMeans, kmeans_plusplus

    start = time.perf_counter()
    kmeans_plusplus(rows, TIMED_SEEDS, random_state=0, n_local_trials=2 + int(math.log(k)))
    seeded = time.perf_counter()
    # One more pass gives the labels.
    few = {"max_iter": TIMED_PASSES - 1, "tol": 0, "copy_x": False}
    labels = KMeans(k, init="random", n_init=1, random_state=0, **few).fit_predict(rows)
    seeding, passes = seeded - start, time.perf_counter() - seeded
    return labels, seeding * (k / TIMED_SEEDS - 1) + passes * (CHARGED_PASSES / TIMED_PASSES - 1)


def plain(rows: int, k: int, scaled: bool) -> float:
    import numpy as np
    import torch
    from sklearn.cluster import KMeans

    videos, start = made_up_videos(rows), time.perf_counter()
    clips = videos.reshape(-1, WIDTH)
    if scaled:
        labels, untimed = scaled_k_means(clips, k)
    else:
        labels, untimed = KMeans(k, n_init=1, random_state=0).fit_predict(clips), 0
    counts = np.zeros((k, k), np.float32)
    for words in labels.reshape(-1, ROWS_A_VIDEO).tolist():
        for p, word in enumerate(words):
            for q in range(max(0, p - WINDOW), min(len(words), p + WINDOW + 1)):
                if q != p:
                    counts[word, words[q]] += 1 / abs(p - q)
    z = torch.from_numpy(counts)
    w, v, b, c = tables = torch.nn.ModuleList(torch.nn.Embedding(k, n) for n in (128, 128, 1, 1))
    optimizer, cells = torch.optim.Adagrad(tables.parameters(), 0.05), z.nonzero()
    for _ in range(GLOVE_EPOCHS):
        for batch in cells[torch.randperm(len(cells))].split(2048):
            i, j = batch.T
            error = (w(i) * v(j)).sum(1) + b(i)[:, 0] + c(j)[:, 0] - z[i, j].log()
            optimizer.zero_grad()
            ((z[i, j] / 20).pow(0.75).clamp(max=1) * error**2).mean().backward()
            optimizer.step()
    return time.perf_counter() - start + untimed


def versus(rows: int, k: int, scaled: bool = False) -> Result:
    baseline = "full-batch k-means, Python loops, autograd GloVe"
    if scaled:
        baseline += (
            f" (k-means scaled from {TIMED_SEEDS} of {k:,} seeds and {TIMED_PASSES} of "
            f"{CHARGED_PASSES} passes)"
        )
    return Result(measure(ours, rows, k), measure(plain, rows, k, scaled), baseline)


BENCHMARKS = {
    "descriptor-small": partial(versus, 45_000, 300),
    "descriptor": partial(versus, 450_000, 1500, scaled=True),
}
