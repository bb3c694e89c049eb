"""Mini-batch k-means over clip features, streamed so that memory follows the batch alone.

The authors' code fits five times and keeps the last; here an epoch is an incremental pass.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt
from sklearn.cluster import MiniBatchKMeans, kmeans_plusplus

from eventcap.core.config import Config, Name
from eventcap.core.errors import EventcapError
from eventcap.core.progress import progress
from eventcap.data.store import Rows
from eventcap.semantics.descriptor import Codebook

SEEDING_CLIPS_A_CENTRE = 3


class CodebookConfig(Config):
    stream: Name
    k: PositiveInt
    batch_size: PositiveInt
    epochs: PositiveInt


def fit_codebook(videos: Sequence[Rows], config: CodebookConfig, seed: int) -> Codebook:
    starts = np.cumsum([0, *map(len, videos)])
    clips, rng = int(starts[-1]), np.random.default_rng(seed)
    if clips < config.k:
        raise EventcapError(f"codebook.k is {config.k}, but there are only {clips} training clips")

    def gather(indices: NDArray[np.int64]) -> Rows:
        indices = np.sort(indices)
        owners = np.searchsorted(starts, indices, side="right") - 1
        places = zip(owners.tolist(), (indices - starts[owners]).tolist(), strict=True)
        return np.array([videos[owner][row] for owner, row in places])

    # Seeding converts float32 rows again for each centre, so it is given float64.
    sample = gather(rng.permutation(clips)[: SEEDING_CLIPS_A_CENTRE * config.k]).astype(np.float64)
    first, _ = kmeans_plusplus(sample, config.k, random_state=seed)
    means = MiniBatchKMeans(config.k, init=first, n_init=1, compute_labels=False, random_state=seed)
    batches = max(1, clips // max(config.batch_size, config.k))
    for _ in progress(range(config.epochs), "k-means"):
        for indices in np.array_split(rng.permutation(clips), batches):
            means.partial_fit(gather(indices))
    return Codebook(config.stream, means.cluster_centers_)
