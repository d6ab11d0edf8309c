"""What `disaggregate` and a `Model` say about energy, scores and fine-tuning."""

import io
from pathlib import Path

import layouts
import numpy as np
import pandas as pd
import pytest

from nilm_effects import api
from nilm_effects.commands import energy_summary
from nilm_effects.models.saved import HeldOutEnergy

HOME = layouts.plain()


@pytest.fixture
def model(command):
    layouts.table("data", HOME)
    model = api.fit(api.load_house("data", 60), "dishwasher", "co").model
    model.save("co.npz")
    return model


def with_errors(model, errors_kwh_per_day):
    houses = [
        HeldOutEnergy(
            house="x", appliance="dishwasher", days=8, true_kwh=80 + 8 * e, predicted_kwh=80
        )
        for e in errors_kwh_per_day
    ]
    return api.Model(model.metadata.model_copy(update={"held_out": houses}), model.weights)


def test_a_recording_with_sub_meters_scores_itself(command, model):
    other = HOME.assign(aggregate=HOME["aggregate"] + np.arange(len(HOME)) % 500)
    other.iloc[1000:2000, 1] = np.nan
    other.to_csv("7.csv", index_label="time")
    assert "Add --score" in command("disaggregate", "co.npz", "7.csv").err
    printed = command("disaggregate", "co.npz", "7.csv", "--score", "--summary", "summary.csv")
    predicted_w = pd.read_csv(io.StringIO(printed.out)).dishwasher.set_axis(other.index)
    summary = pd.read_csv("summary.csv")
    error_w = (predicted_w - other.dishwasher).dropna()
    assert error_w.abs().mean() > 10
    assert summary.loc[0, ["energy_kwh", "mae", "energy_error"]].tolist() == pytest.approx(
        [predicted_w.sum() / 60_000, error_w.abs().mean(), error_w.sum() / other.dishwasher.sum()],
        rel=0.01,
    )
    assert "the MAE is" in printed.err
    assert "too good" not in printed.err
    assert "too good" in command("disaggregate", "co.npz", "data", "--score").err
    pd.testing.assert_frame_equal(model.summarise("7.csv", score=True), summary, check_dtype=False)


def test_a_recording_without_them_gets_a_range_from_the_held_out_houses(command, model):
    HOME[["aggregate"]].to_csv("new.csv", index_label="time")
    assert "There is no range" in command("disaggregate", "co.npz", "new.csv").err
    with_errors(model, [0.5, -0.25, 0, 1]).save("ranged.npz")
    printed = command("disaggregate", "ranged.npz", "new.csv", "--summary", "summary.csv")
    (row,), days = pd.read_csv("summary.csv").itertuples(), len(HOME) / 1440
    expected = [row.energy_kwh - 0.25 * days, row.energy_kwh + days]
    assert [row.low_kwh, row.high_kwh] == pytest.approx(expected)
    assert "holds in 60% of homes like the model's 4 held-out houses" in printed.err


@pytest.mark.parametrize("houses", [4, 45])
def test_the_range_holds_as_often_as_it_says(model, houses):
    random, totals, held = np.random.default_rng(0), energy_summary.EnergyTotals(), []
    totals.days, totals.kwh = 1, {"dishwasher": 100, "aggregate": 1000}
    errors = random.lognormal(size=houses + 1) - 1
    for number, own in enumerate(errors):  # each home in turn is the new one
        others = np.delete(errors, number)
        row = energy_summary.summarise(with_errors(model, others).metadata, totals).iloc[0]
        held.append(row.low_kwh <= 100 + own <= row.high_kwh)
    assert np.mean(held) == pytest.approx(row.range_coverage)


def test_options_that_cannot_work_are_refused(command, model):
    HOME[["aggregate"]].to_csv("new.csv", index_label="time")
    network = Path(__file__).parents[1] / "stored/1/dae.npz"
    for arguments, cause in [
        (["co.npz", "new.csv", "--score"], "--score needs sub-meter readings"),
        ([network, "new.csv", "--adapt-days", "1"], "--adapt-days needs sub-meter readings"),
        ([network, "data", "--adapt-days", "99", "--score"], "no readings in these days"),
        ([network, "data", "--adapt-days", "0.0001"], "Use more days"),
        ([network, "data", "--adapt-days", "-1"], "adapt_days"),
        (["co.npz", "data", "--adapt-days", "1"], "'co' has none"),
        (["co.npz", "new.csv", "--summary", "new.csv"], "Choose another --summary"),
    ]:
        assert cause in command.refusal("disaggregate", *arguments)


def test_fine_tuning_learns_from_the_first_days_alone_and_scores_the_rest(command):
    network = Path(__file__).parents[1] / "stored/1/dae.npz"
    other_make = HOME - 0.6 * HOME[["dishwasher"]].to_numpy()
    other_make.to_csv("7.csv", index_label="time")
    options = ["--adapt-days", 2, "--score", "--summary", "summary.csv"]
    printed = command("disaggregate", network, "7.csv", *options)
    (row,), model = pd.read_csv("summary.csv").itertuples(), api.load_model(network)
    assert row.scored_days == pytest.approx(len(HOME) / 1440 - 2)
    assert row.mae < 0.7 * model.summarise(other_make[2880:], score=True).mae.item()

    other_make.iloc[2880:, 1] = 0  # later labels, which must make no difference
    adapted = model.adapt(other_make, days=2)
    assert adapted.metadata.origin.houses == [*model.metadata.origin.houses, "1"]
    predicted_w = pd.read_csv(io.StringIO(printed.out)).dishwasher
    np.testing.assert_allclose(adapted.predict(other_make).dishwasher, predicted_w, atol=0.01)
