"""The codebook, the counts and GloVe, beside the plain way to write each."""

import time
from functools import partial
from typing import Any

from benchmarks.harness import Result, measure

ROWS_A_VIDEO, WIDTH, WINDOW, GLOVE_EPOCHS = 45, 1024, 5, 30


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


def plain(rows: int, k: int) -> float:
    import numpy as np
    import torch
    from sklearn.cluster import KMeans

    videos, start = made_up_videos(rows), time.perf_counter()
    labels = KMeans(k, n_init=1, random_state=0).fit_predict(videos.reshape(-1, WIDTH))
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
    return time.perf_counter() - start


def versus(rows: int, k: int) -> Result:
    baseline = "full-batch k-means, Python loops, autograd GloVe"
    return Result(measure(ours, rows, k), measure(plain, rows, k), baseline)


BENCHMARKS = {
    "descriptor-small": partial(versus, 45_000, 300),
    "descriptor": partial(versus, 450_000, 1500),
}
