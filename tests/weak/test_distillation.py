import numpy as np
import pytest
import torch

from eventcap.proposals.bmn import split_heads
from eventcap.proposals.bmn_training import batch_labels, hard_loss, train_bmn
from eventcap.proposals.distillation import Distillation, DistillationConfig, distil, gate_weights
from eventcap.proposals.lessons import Lessons
from eventcap.training.config import Job, TrainConfig

REPAIRED = DistillationConfig(
    suppression=0.2,
    min_weight=0.01,
    normalize_suppression=True,
    adapters=True,
    soft_labels=True,
    pair_weight=1,
)


def noise(like):
    def scrambled(x):
        return (torch.randn(x.shape) * x.float().std()).half()

    return Lessons(like.ids, scrambled(like.logits), scrambled(like.features))


def setting(planted, gated, **changes):
    footage = [planted.video()[0] for _ in range(2)]
    lessons = {name: Lessons.given(planted.bmn(), footage) for name in "abc"}
    for taught in lessons.values():
        taught.logits += torch.randn(taught.logits.shape) - 2
    config = REPAIRED.model_copy(update=changes)
    model = Distillation(planted.bmn(), lessons, gated, config).eval()
    if gated:
        model.gate.video[-1].weight.data *= 30  # weights far from equal
    return model, footage


@pytest.mark.parametrize("gated", [True, False])
@pytest.mark.parametrize("repaired", [True, False])
@torch.no_grad()
def test_the_loss_follows_the_formula_video_by_video(planted, gated, repaired):
    model, footage = setting(planted, gated, normalize_suppression=repaired, adapters=repaired)
    batch = model.collate([(video, None) for video in footage])
    logits, features = model.student(batch.rows)
    expected = []
    for b in range(2):
        own, known = features[b], batch.features[b].float()
        g = torch.full((3,), 1 / 3)
        if gated:
            q = [model.gate.video(model.gate.step((f * own).T).relu().amax(0)) for f in known]
            g = torch.cat(q).softmax(0)
        adapted = model.adapters(own).chunk(3) if repaired else [own] * 3
        errors = torch.stack([((a - f) ** 2).mean() for a, f in zip(adapted, known, strict=True)])

        def f(weights, b=b):
            p = split_heads(logits[b].sigmoid(), 24)
            y = split_heads((weights @ batch.logits[b].float().sigmoid()).clamp(max=1), 24)
            bce = [-(y[i] * p[i].log() + (1 - y[i]) * (1 - p[i]).log()).mean() for i in (0, 1, 3)]
            return sum(bce) + 10 * ((p.reg - y.reg) ** 2).mean()

        bar = 1 / (3 * g.clamp(min=0.01))
        plain, suppressed = (
            f(g) + g @ errors,
            f(bar / bar.sum() if repaired else bar) + bar @ errors,
        )
        expected.append(0.8 * plain + 0.2 * suppressed if gated else plain)
    assert model(batch)["loss"] == pytest.approx(np.mean(expected), rel=1e-4)


@torch.no_grad()
def test_pairs_add_the_hard_loss(planted):
    model, footage = setting(planted, True, pair_weight=2)
    paired = [(video, np.array([[3.0, 12.0]])) for video in footage]
    without, batch = model.collate([(video, None) for video in footage]), model.collate(paired)
    heads = (split_heads(x, 24) for x in (model.student(batch.rows)[0], batch_labels(paired, 24)))
    added = model(batch)["loss"] - model(without)["loss"]
    assert added == pytest.approx(2 * hard_loss(*heads, sample=False).item(), rel=1e-4)


def test_thresholded_labels_ignore_what_does_not_cross_a_threshold(planted):
    losses = {}
    for soft in (True, False):
        model, footage = setting(planted, False, soft_labels=soft)
        batch = model.collate([(video, None) for video in footage])
        for level in (-1, -3):
            batch.logits[..., :48] = level
            losses[soft, level] = model(batch)["loss"].item()
    assert losses[False, -1] == losses[False, -3]
    assert losses[True, -1] != losses[True, -3]


def test_a_teacher_of_noise_gets_the_lowest_weight(planted, tmp_path):
    config, lessons = TrainConfig(epochs=6, batch_size=10, lr=1e-2), {}
    footage = [planted.video()[0] for _ in range(100)]
    for name in ("first", "second"):
        videos = [planted.video() for _ in range(60)]
        labelled = [(v, np.array([(e.start, e.end) for e in told], float)) for v, told in videos]
        train_bmn(teacher := planted.bmn(), labelled, [], config, Job())
        Lessons.given(teacher, footage).save(tmp_path / name)
        lessons[name] = Lessons.load(tmp_path / name)
    lessons["noise"] = noise(lessons["first"])
    model = Distillation(planted.bmn(), lessons, True, REPAIRED)
    history = distil(model, [(video, None) for video in footage], [], config, Job())
    last = {row["teacher"]: row["weight"] for row in gate_weights(history) if row["epoch"] == 6}
    assert sum(last.values()) == pytest.approx(1, abs=1e-3)
    assert last["noise"] < min(last["first"], last["second"]) - 0.05
