import numpy as np
import pytest

from nilm_effects.config.households import Training
from nilm_effects.models.training import adaptation, sequence_trainer, window_trainer
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import Rows

FCN = Fit("fcn", 0, Training(epochs=10), 60)


def house(rows, seed, power_w=1000, other_w=0):
    """A load that is on for 12 samples at a time, and an unmetered one of the same length."""
    rng = np.random.default_rng(seed)
    on, other = (np.convolve(rng.random(rows) < 0.01, np.ones(12), "same") > 0 for _ in range(2))
    total_w = power_w * on + other_w * other + rng.uniform(100, 200, rows)
    return Rows(np.arange(rows), total_w.astype("f4"), (power_w * on[:, None]).astype("f4"))


def mae(model, rows):
    return np.abs(model(rows.bins, rows.aggregate_w) - rows.appliance_w).mean()


@pytest.fixture(scope="module")
def fcn():
    return sequence_trainer.train(FCN, house(6000, 0), house(1500, 1), "")[0]


@pytest.fixture(autouse=True)
def short_fine_tuning(monkeypatch):
    monkeypatch.setattr("nilm_effects.models.training.recipes.FINE_TUNING_STEPS", 60)


@pytest.mark.parametrize("name", ["fcn", "s2s"])
def test_a_new_make_is_learnt_and_its_look_alike_forgotten(name, fcn):
    fit, model = FCN, fcn
    if name == "s2s":
        fit = Fit(name, 0, Training(epochs=2, window=77), 60, 20)
        parts = (house(rows, seed) for rows, seed in ((3000, 0), (500, 1)))
        parts = (Rows(rows.bins, rows.aggregate_w, rows.appliance_w[:, 0]) for rows in parts)
        model = window_trainer.train(fit, *parts, "")[0]
    test = house(3000, 3, 400, 1000)
    before = mae(model, test)
    tuned, record = adaptation.adapt(model, fit, house(4000, 2, 400, 1000), "")
    assert record["fine_tuned"]
    assert mae(tuned, test) < 0.5 * before
    assert mae(model, test) == before


def test_labels_that_mislead_are_refused_by_the_trial(fcn):
    rows = house(4000, 2)
    rows.appliance_w[:2667] = house(2667, 9).appliance_w  # a plug with the wrong clock
    model, record = adaptation.adapt(fcn, FCN, rows, "")
    assert model is fcn
    assert record["mae_after"] > record["mae_before"]


@pytest.mark.parametrize("on_rows", [slice(0), slice(10, 30)])
def test_days_with_at_most_one_use_leave_the_model_as_it_is(fcn, on_rows):
    rows = house(3000, 2, power_w=0)
    rows.appliance_w[on_rows] = 1000
    model, record = adaptation.adapt(fcn, FCN, rows, "")
    assert model is fcn
    assert not record["fine_tuned"]
