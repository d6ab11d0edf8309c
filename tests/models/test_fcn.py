import keras
import numpy as np
import pytest

from nilm_effects.config.households import Training
from nilm_effects.models.saved import FcnSettings, Output
from nilm_effects.models.training import sequence_trainer
from nilm_effects.models.training.recipes import Fit, recipe_for
from nilm_effects.models.training.sequence_batches import SAME_HOUSE, UNSEEN_HOUSES, SequenceBatches
from nilm_effects.preprocessing.footprints import footprints
from nilm_effects.preprocessing.rows import Rows, concatenate_rows


def house(rows, seed=0):
    """A long load of 1 kW and a brief one of 2 kW with a standby power, over a restless rest."""
    rng = np.random.default_rng(seed)
    on = [np.convolve(rng.random(rows) < 0.01, np.ones(n), "same") > 0 for n in (12, 2)]
    plugs_w = (np.stack(on, axis=1) * [1000, 2000] + [0, 3]).astype("f4")
    total_w = plugs_w.sum(axis=1) + rng.uniform(100, 400, rows).astype("f4")
    return Rows(np.arange(rows), total_w, plugs_w)


def test_two_loads_are_learnt_at_once_though_one_is_often_unknown():
    rows, test = house(8000), house(2000, 2)
    rows.appliance_w[:3000, 1] = np.nan
    predict, _ = sequence_trainer.train(
        Fit("fcn", 0, Training(epochs=10), 60), rows, house(1500, 1), ""
    )
    predicted_w = predict(test.bins, test.aggregate_w)
    errors_w = np.abs(predicted_w - test.appliance_w).mean(axis=0)
    assert (errors_w < 0.25 * test.appliance_w.mean(axis=0)).all()
    assert np.median(predicted_w, axis=0).tolist() == [0, 3]


@pytest.mark.parametrize("levels", [6, 8])
def test_no_prediction_reaches_across_a_gap_or_past_its_stated_reach(levels):
    keras.utils.set_random_seed(0)
    predict = sequence_trainer.SequencePredictor(
        FcnSettings(channels=[8] * levels, outputs=[Output(0, 1)])
    )
    rng, length = np.random.default_rng(0), 3 * predict.receptive_field + 7
    bins, total_w = (
        np.r_[: length + 5, length + 6 : 2 * length],
        rng.uniform(0, 3000, 2 * length - 1),
    )
    before = predict.raw(bins, total_w.astype("f4"))[0]
    total_w[length + 4 - predict.receptive_field : length + 5] = rng.uniform(
        0, 3000, predict.receptive_field + 1
    )
    moved = np.flatnonzero(predict.raw(bins, total_w.astype("f4"))[0] != before)
    assert moved.max() == length + 4
    assert (
        0 < moved.min() - (length + 4 - 2 * predict.receptive_field) < predict.receptive_field / 2
    )


def test_a_planted_gain_and_lag_between_plug_and_meter_are_found():
    rows = house(20_000)
    seen_w = rows.appliance_w * [1, 1.1] + np.roll(rows.appliance_w, 1, axis=0) * [0, 0.3]
    total_w = rows.aggregate_w + (seen_w - rows.appliance_w).sum(axis=1)
    found_w = footprints(total_w, rows.appliance_w, np.array([1000, 2000]), 1)
    assert np.abs(found_w - seen_w).max() < 60


def test_each_training_house_has_its_own_standby_power_and_its_donors_vary():
    houses = [house(3000, seed) for seed in range(3)]
    houses = [
        Rows(rows.bins, rows.aggregate_w + standby_w, rows.appliance_w[:, :1] + standby_w)
        for rows, standby_w in zip(houses, (0, 20, 50), strict=True)
    ]
    fit = Fit("fcn", 0, Training(epochs=10), 60)
    drawn = SequenceBatches(concatenate_rows(houses), fit, recipe_for(fit, 9000), UNSEEN_HOUSES)
    (output,) = drawn.outputs
    assert (output.standby_w, output.unit_w) == (20, 1000)
    total_w, targets = map(np.concatenate, zip(*drawn, strict=True))
    power_w = targets[..., 0] * 1000
    assert np.log(power_w[power_w > 0] / 1000).std() == pytest.approx(
        UNSEEN_HOUSES.donor_gain_sd, rel=0.25
    )
    assert np.nanquantile(total_w - power_w, 0.01) > 0


def test_a_remixed_sequence_is_a_real_rest_plus_its_targets():
    rows, fit = house(5000), Fit("fcn", 0, Training(epochs=5), 60)
    drawn = SequenceBatches(rows, fit, recipe_for(fit, 5000), SAME_HOUSE)
    total_w, targets = map(np.concatenate, zip(*drawn, strict=True))
    rest_w = total_w - targets @ [output.unit_w for output in drawn.outputs]
    assert 0 < np.nanmin(rest_w) < np.nanmax(rest_w) < 500
    assert 0.01 < np.isin(total_w[targets[..., 1] > 0.5], rows.aggregate_w).mean() < 0.7
