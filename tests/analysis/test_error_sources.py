"""`errors.csv`, and the measures of the signal as scores and as terms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import DATA, Project
from scipy import stats

from nilm_effects import api
from nilm_effects.activations import ActivationRule
from nilm_effects.analysis.error_sources import ScoredRows, split_error

DAY = 1440  # rows


def runs(random, rows, per_day, minutes):
    """Whether an appliance is on, if it starts at random times."""
    return np.convolve(random.random(rows) < per_day / DAY, np.ones(minutes))[:rows] > 0


def split(truth_w, predictions_w, **others_on):
    rows = ScoredRows(np.arange(len(truth_w)), 60, truth_w, ActivationRule(20), others_on)
    return split_error(rows, predictions_w).set_index(["source", "during"])


@given(st.integers(0, 999), st.integers(1, 900))
def test_the_parts_agree_with_a_loop_over_the_rows(seed, count):
    random = np.random.default_rng(seed)
    truth_w, *seeds_w = random.choice([0.0, 3, 500, 900], (3, count))
    kettle, fridge = np.arange(count) % 10 == 9, np.arange(count) % 3 != 2
    expected = {}
    for predicted_w in seeds_w:
        for true, predicted, boils, cools in zip(truth_w, predicted_w, kettle, fridge, strict=True):
            if true > 20:
                source = "wrong power" if predicted > 20 else "missed use"
            else:
                source = "false use" if predicted > 20 else "standby"
            key = source, "kettle" if boils else "fridge" if cools else "none"
            if true != predicted:
                expected[key] = expected.get(key, 0) + abs(true - predicted) / count / 2
    found = split(truth_w, seeds_w, kettle=kettle, fridge=fridge)
    assert found.mae_w.to_dict() == pytest.approx(expected)
    assert (found.mae_share * sum(expected.values())).to_dict() == pytest.approx(expected)


def test_a_fridge_is_seldom_blamed_by_chance_and_a_look_alike_mostly_is():
    random, rows, blamed = np.random.default_rng(0), 28 * DAY, []
    for _ in range(100):
        target, heater, unmetered = (runs(random, rows, 1, 60) for _ in range(3))
        fridge = (np.arange(rows) + random.integers(70)) % 70 < 50
        predicted_w = 2000.0 * ((target & runs(random, rows, 20, 60)) | heater | unmetered)
        others = {"heater": heater, "fridge": fridge, "tv": runs(random, rows, 2, 180)}
        found = split(2000.0 * target, [predicted_w], **others)
        blamed += found.query("above_chance").index.tolist()
    assert blamed.count(("false use", "heater")) >= 95
    assert len(blamed) - blamed.count(("false use", "heater")) <= 5


def test_a_study_names_the_planted_look_alike_and_tests_a_measure(tmp_path):
    project, random, rows = Project(tmp_path), np.random.default_rng(0), 30 * DAY
    for house in (1, 2, 3):
        plugs = pd.DataFrame(
            {
                "dishwasher": 2000.0 * runs(random, rows, 3, 60),
                "heater": 2000.0 * runs(random, rows, 2, 45),
                "television": 150.0 * runs(random, rows, 3, 240),
                "fridge": 90.0 * (np.arange(rows) % 70 < 50),
            },
            pd.date_range("2014-06-01", periods=rows, freq="min", name="time"),
        )
        unmetered_w = random.integers(50, 100 * house, rows)
        plugs.assign(aggregate=plugs.sum(axis=1) + unmetered_w).to_csv(
            tmp_path / DATA / f"{house}.csv"
        )
    cases = [{"appliance": "dishwasher", "periods": [60]}]
    project.run(cases=cases, models=["co"], terms=["Unmetered pct"])
    errors, scores = project.table("errors"), project.table("scores").set_index("house")
    assert errors.groupby("house").mae_w.sum().tolist() == pytest.approx(scores.mae.tolist())
    named = errors.query("above_chance")[["house", "source", "during"]]
    assert named.to_numpy().tolist() == [[house, "false use", "heater"] for house in (1, 2, 3)]
    assert "False use while the heater is on" in (tmp_path / "results/report.html").read_text()
    assert project.table("houses").unmetered_pct.tolist() == scores.unmetered_pct.tolist()
    assert set(project.table("overall").term) == {"unmetered_pct"}


def test_the_measures_of_a_house_with_known_loads():
    minute = np.arange(6 * DAY)
    plugs = pd.DataFrame(
        {"dishwasher": 1200.0 * (minute % 720 < 60), "fridge": 100.0 * (minute % 60 < 30)},
        pd.date_range("2014-06-01", periods=len(minute), freq="min"),
    )
    house = api.load_house(plugs.assign(aggregate=plugs.sum(axis=1) + 40 + 20 * (minute % 2)), 60)
    scores = api.fit(house, "dishwasher", "constant", train_share=0.5).scores
    found = [scores[name] for name in ("unmetered_pct", "appliance_to_noise_db", "uses_per_day")]
    assert found == pytest.approx([25, 10 * np.log10(100 / 50), 2])


def test_each_appliance_is_regressed_on_its_own_measure(analyse, study):
    random, (scores, homes) = np.random.default_rng(0), study
    scores = pd.concat([scores, scores.assign(appliance="oven")], ignore_index=True)
    scores["uses_per_day"] = random.uniform(0, 4, len(scores))
    scores["mae"] = 1.3**scores.uses_per_day * random.lognormal(0, 0.1, len(scores))
    both = analyse(scores, homes, "--terms", "uses_per_day,garden")
    alone = analyse(scores, homes, "--terms", "uses_per_day")
    for appliance, own in scores.groupby("appliance"):
        expected = 100 * np.expm1(stats.linregress(own.uses_per_day, np.log(own.mae)).slope)
        for table in (both["overall"], alone["findings"]):
            found = table.set_index(["appliance", "term"]).effect_pct[appliance, "uses_per_day"]
            assert found == pytest.approx(expected, rel=1e-4)
    assert "uses_per_day" not in set(analyse(scores, homes)["overall"].term)
