import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from eventcap.core.errors import EventcapError
from eventcap.modeling.batching import shuffled_batches
from eventcap.modeling.layers import Dropout
from eventcap.training.config import Job, TrainConfig
from eventcap.training.hooks import learning_rate
from eventcap.training.trainer import Examples, train

ROWS = torch.randn(40, 3, generator=torch.Generator().manual_seed(0))


class Killed(Exception):
    pass


def fit(job, scores=None, die_at=None, **settings):
    """Returns the final weights, the history, and the weights at each held-out score."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 8), Dropout(0.3), torch.nn.Linear(8, 1))
    steps, seen = iter(range(10**6)), []

    def weights():
        return torch.nn.utils.parameters_to_vector(model.parameters()).tolist()

    def loss(batch):
        if next(steps) == die_at:
            raise Killed
        return {"loss": (model(batch).float() - 1).square().mean()}

    def score():
        seen.append(weights())
        return scores[len(seen) - 1] if scores else -(model(ROWS) - 1).square().mean()

    examples = Examples(np.zeros(40), lambda at, rng: ROWS[at] + rng.normal())
    config = TrainConfig(**{"epochs": 6, "batch_size": 8, "lr": 0.05} | settings)
    history = train(model, loss, examples, config, job, score)
    return weights(), history, seen


@pytest.mark.parametrize(
    "settings", [{"average": 0.9, "schedule": "cosine"}, {"optimizer": "sgd", "lr": 0.005}]
)
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path, settings):
    job = Job(state=tmp_path)
    with pytest.raises(Killed):
        fit(job, die_at=17, **settings)
    weights, history, scored = fit(job, **settings)
    assert len(scored) == 3
    assert (weights, history) == fit(Job(), **settings)[:2]
    assert weights != fit(Job(seed=1), **settings)[0]


def test_early_stopping_keeps_the_best_epoch():
    weights, history, seen = fit(Job(), scores=[1, 3, 2, 3, 9, 9], patience=2)
    assert len(history) == 4
    assert weights == seen[1] != seen[3]


def test_a_diverging_loss_is_an_error_and_leaves_no_checkpoint(tmp_path):
    with pytest.raises(EventcapError, match="lower its lr"):
        fit(Job(state=tmp_path), optimizer="sgd", lr=1e9)
    assert not list(tmp_path.iterdir())


def test_learning_rates_by_hand():
    def rate(done, scores=(), **settings):
        config = TrainConfig(epochs=10, batch_size=1, lr=1, **settings)
        return learning_rate(config, done, [{"heldout": score} for score in scores])

    assert rate(1, warmup_epochs=4) == 0.25
    assert rate(5, schedule="cosine") == pytest.approx(0.5)
    assert rate(4.1, [0] * 4, schedule="step", decay_epochs=2) == pytest.approx(0.01)
    assert rate(3.1, [5, 4, 4], schedule="plateau", decay_epochs=2) == 1
    assert rate(4.1, [5, 4, 4, 4], schedule="plateau", decay_epochs=2) == pytest.approx(0.1)


@given(st.integers(1, 3000), st.integers(1, 40), st.integers(1, 2))
def test_an_epoch_has_each_example_once_in_the_fewest_batches(count, size, columns):
    rng = np.random.default_rng(count)
    batches = shuffled_batches(rng.integers(1, 99, (count, columns)), size, rng)
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert len(batches) == -(-count // size)


def test_batches_by_length_are_mostly_not_padding():
    rng = np.random.default_rng(0)
    lengths = rng.geometric(1 / 15, 10_000)
    padded = sum(len(batch) * lengths[batch].max() for batch in shuffled_batches(lengths, 32, rng))
    assert padded < 1.2 * lengths.sum()


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = Dropout(0.3)(torch.ones(333, 301))
    assert (kept == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert kept.mean().item() == pytest.approx(1, abs=0.01)


def test_a_score_that_is_not_a_number_never_picks_a_model():
    with pytest.raises(EventcapError, match="held-out score is NaN"):
        fit(Job(), scores=[float("nan")] * 6)


def test_a_last_step_that_ruins_the_weights_is_an_error():
    model = torch.nn.Linear(3, 1)
    config = TrainConfig(epochs=1, batch_size=40, lr=0.1, precision="float32")
    examples = Examples(np.zeros(40), lambda at, rng: ROWS[at])
    with pytest.raises(EventcapError, match="a weight is NaN"):  # the loss is 0, its slope is not
        train(model, lambda x: {"loss": (0 * model(x)).sqrt().sum()}, examples, config, Job())


def test_a_trial_takes_its_steps_and_no_more():
    assert len(fit(Job(trial_steps=3), die_at=3)[1]) == 1
    with pytest.raises(Killed):
        fit(Job(trial_steps=4), die_at=3)


def test_an_epoch_goes_over_a_small_set_until_it_has_its_steps():
    model, seen = torch.nn.Linear(3, 1), []
    examples = Examples(np.zeros(5), lambda at, rng: seen.append(at) or ROWS[at])
    config = TrainConfig(epochs=2, batch_size=3, lr=0.1, min_steps=5)
    train(model, lambda x: {"loss": model(x).square().mean()}, examples, config, Job())
    assert len(seen) == 2 * 6 and np.bincount(np.concatenate(seen)).tolist() == [2 * 3] * 5
