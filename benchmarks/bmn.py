"""BMN at the published size (T=100, 400-d rows) against mmaction2's, both in float32.

Our network has the deeper base of Wu et al., so it does somewhat more than the baseline's.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Result, measure

LENGTH, WIDTH, DURATION = 100, 400, 120.0


def _timed(work: Callable[[], object], repeats: int) -> float:
    """The mean of `repeats` runs, after one that warms up."""
    work()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def _videos(count: int) -> tuple[Any, Any]:
    """Rows, and four events a video as shares of it."""
    rng = np.random.default_rng(0)
    return rng.standard_normal((count, LENGTH, WIDTH), np.float32), np.sort(
        rng.random((count, 4, 2))
    )


def _our_model() -> Any:
    from benchmarks.plain_inputs import plain_inputs
    from eventcap.proposals.bmn import Bmn, BmnSpec

    sizes = {"width": 256, "samples": 32, "sampled_width": 512, "map_width": 128}
    spec = {
        "model": {"length": LENGTH, "dilations": [1, 2, 4, 8], "dropout": 0.1, **sizes},
        "soft_nms": {"keep": 100, "sigma": 0.4, "low": 0.5, "high": 0.9},
        "selection": {"max_overlap": 0.5, "min_score": 0.1, "max_events": 4},
    }
    return Bmn(BmnSpec.model_validate(spec), plain_inputs({"rgb": (WIDTH, DURATION / LENGTH)}))


def _their_model() -> Any:
    from mmaction.models.localizers.bmn import BMN

    return BMN(LENGTH, 0.5, 32, 3, WIDTH, 0.4, 0.5, 0.9, 100)


def _footage(rows: Any) -> list[Any]:
    from eventcap.data.store import Footage, Track

    return [Footage("video", DURATION, {"rgb": Track(x, DURATION / LENGTH)}) for x in rows]


def _step(model: Any, loss: Callable[[], Any], repeats: int) -> float:
    import torch

    optimizer = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9, fused=True)

    def step() -> None:
        loss().backward()
        optimizer.step()
        optimizer.zero_grad()

    return _timed(step, repeats)


def our_training(count: int) -> float:
    from eventcap.proposals.bmn_training import supervised_batch, supervised_loss

    model, (rows, events) = _our_model(), _videos(count)
    labelled = list(zip(_footage(rows), events * DURATION, strict=True))
    return _step(
        model, lambda: supervised_loss(model, supervised_batch(model, labelled))["loss"], 4
    )


def their_training(count: int) -> float:
    import torch
    from mmaction.structures import ActionDataSample
    from mmengine.structures import InstanceData

    model, (rows, events) = _their_model(), _videos(count)
    inputs = list(torch.from_numpy(rows).mT)
    samples = [ActionDataSample(gt_instances=InstanceData(gt_bbox=torch.tensor(e))) for e in events]
    return _step(model, lambda: model(inputs, samples, mode="loss")["loss"], 1)


def our_inference(count: int) -> float:
    model, footage = _our_model().eval(), _footage(_videos(count)[0])
    return _timed(lambda: list(model.outputs(footage)), 4)


def their_inference(count: int) -> float:
    import torch

    model, inputs = _their_model().eval(), list(torch.from_numpy(_videos(count)[0]).mT)
    with torch.inference_mode():
        return _timed(lambda: model(inputs, None, mode="tensor"), 1)


def our_proposals(count: int) -> float:
    model, footage = _our_model().eval(), _footage(_videos(count)[0])
    return _timed(lambda: model.propose(footage), 4)


def their_proposals(count: int) -> float:
    import torch
    from mmaction.structures import ActionDataSample

    model, inputs = _their_model().eval(), torch.from_numpy(_videos(count)[0]).mT
    facts = {"video_name": "video", "duration_frame": 3200, "duration_second": DURATION}
    samples = [ActionDataSample(metainfo=facts)]
    with torch.inference_mode():  # it proposes for one video a call
        return _timed(lambda: [model([x], samples, mode="predict") for x in inputs], 1)


def our_labels(count: int) -> float:
    from eventcap.proposals.bmn_training import span_labels

    events = _videos(count)[1]
    return _timed(lambda: [span_labels(shares, LENGTH) for shares in events], 4)


def their_labels(count: int) -> float:
    import torch

    model, events = _their_model(), list(torch.tensor(_videos(count)[1]))
    return _timed(lambda: model.generate_labels(events), 4)


def _candidates(count: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    return np.sort(rng.random((count, 2))), rng.random(count)


def our_soft_nms(count: int) -> float:
    from eventcap.proposals.soft_nms import SoftNmsConfig, soft_nms

    config = SoftNmsConfig(keep=100, sigma=0.4, low=0.5, high=0.9)
    return _timed(partial(soft_nms, *_candidates(count), config), 10)


def their_soft_nms(count: int) -> float:
    from mmaction.models.localizers.utils import soft_nms

    return _timed(partial(soft_nms, np.column_stack(_candidates(count)), 0.4, 0.5, 0.9, 100), 10)


def compare(ours: Callable[[int], float], theirs: Callable[[int], float], size: int) -> Result:
    return Result(measure(ours, size), measure(theirs, size), "mmaction2")


# Sizes are videos in a batch; for Soft-NMS, candidates.
BENCHMARKS = {
    "bmn-train": partial(compare, our_training, their_training, 4),
    "bmn-train-large": partial(compare, our_training, their_training, 8),
    "bmn-infer": partial(compare, our_inference, their_inference, 4),
    "bmn-infer-large": partial(compare, our_inference, their_inference, 16),
    "bmn-propose": partial(compare, our_proposals, their_proposals, 4),
    "bmn-labels": partial(compare, our_labels, their_labels, 4),
    "bmn-labels-large": partial(compare, our_labels, their_labels, 64),
    "soft-nms": partial(compare, our_soft_nms, their_soft_nms, 300),
    "soft-nms-large": partial(compare, our_soft_nms, their_soft_nms, 5050),
}
