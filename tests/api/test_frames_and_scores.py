"""The API's functions that train nothing: `load_house`, `predict`, `score` and `analyse`."""

from datetime import timedelta
from pathlib import Path

import layouts
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from nilm_effects import api
from nilm_effects.files import PUBLISHED
from nilm_effects.io.frames import as_csv

STORED = Path(__file__).parents[1] / "stored/1"
TIMES = pd.date_range("2024-01-01", periods=2000, freq="10s")
KETTLE_W = np.where(np.arange(2000) % 200 < 20, 2500.0, 0)
BACKGROUND_W = np.random.default_rng(0).integers(100, 400, 2000)
FRAME = pd.DataFrame({"Mains": KETTLE_W + BACKGROUND_W, "Kettle": KETTLE_W}, TIMES)
FRAME.iloc[700, 0] = 99_000  # an impossible reading, which cleaning removes


@pytest.mark.parametrize(
    ("frame", "keys"),
    [
        (FRAME, {}),
        (FRAME.sample(frac=1, random_state=0), {}),
        (FRAME.reset_index(names="Timestamp"), {}),
        (FRAME.set_axis(TIMES.astype(str)).rename_axis("time"), {}),
        (FRAME.tz_localize("UTC").tz_convert("Asia/Seoul"), {}),
        (FRAME.shift(freq="9h"), {"timezone": "Asia/Seoul"}),
        (FRAME / 1000, {"unit": "kW"}),
        (FRAME.astype(object), {}),
        (FRAME.convert_dtypes(), {}),
        (FRAME.to_period("10s"), {}),
        (pd.concat([FRAME.assign(house=1) * 2, FRAME.assign(house=7)]), {"house": 7}),
    ],
)
def test_a_frame_is_cleaned_as_its_file_is(tmp_path, frame, keys):
    FRAME.to_csv(tmp_path / "home.csv", index_label="time")
    expected = api.load_house(tmp_path / "home.csv", 60).frame
    assert list(expected) == ["aggregate", "kettle"]
    assert expected["aggregate"].max() < 3000
    pd.testing.assert_frame_equal(
        api.load_house(frame, timedelta(minutes=1), **keys).frame, expected
    )


def test_a_model_predicts_alike_for_a_house_a_frame_and_a_series():
    model, frame = api.load_model(STORED / "dae.npz"), layouts.plain()
    expected = model.predict(api.load_house(frame, 60))
    assert expected.iloc[:, 1].max() > 100
    for given in (frame, frame["aggregate"].rename(None)):
        pd.testing.assert_frame_equal(model.predict(given), expected)


def test_any_form_of_a_prediction_gets_the_same_scores():
    house = api.load_house(FRAME, 10)
    truth_w = house.frame.kettle[1000:]
    predicted_w = truth_w * 0.9
    expected = api.score(house, predicted_w, "kettle")
    assert (expected["mae"], expected["f1"], expected["activations"]) == (25, 1, 5)
    assert 0 < expected.pop("energy_share") < 1
    for truth, predicted, keys in [
        (house.frame, house.frame[1000:] * 0.9, {}),
        (FRAME.Kettle, predicted_w.tz_convert("Asia/Seoul")[::-1], {}),
        (truth_w, predicted_w.to_numpy()[:, None], {}),
        (list(truth_w), list(predicted_w), {"period_s": 10}),
    ]:
        found = api.score(truth, predicted, "kettle", **keys)
        assert {name: found[name] for name in expected} == pytest.approx(expected, nan_ok=True)
    assert api.score(house, predicted_w, "kettle", thresholds_w={"kettle": 2400})["f1"] == 0


def test_analyse_gives_the_commands_tables_and_figures(command):
    paths = PUBLISHED / "mae.csv", PUBLISHED / "houses.csv"
    scores = pd.read_csv(paths[0]).query("appliance == 'dishwasher'")
    scores.to_csv("scores.csv", index=False)
    command("analyse", "scores.csv", paths[1], "--terms", "occupants", "--out", "out", "--report")
    results = api.analyse(scores, pd.read_csv(paths[1], index_col="house"), "occupants")
    written = {path.stem: path.read_text() for path in Path("out").glob("*.csv")}
    assert {name: as_csv(table) for name, table in results.items()} == written
    assert set(results.figures) == {path.stem for path in Path("out/report_files").glob("*.svg")}
    assert {type(figure) for figure in results.figures.values()} == {Figure}
    assert "occupant" in results.answer


SCORES = pd.DataFrame({"house": 1, "appliance": "kettle", "period_s": 60, "model": "a"}, [0])
HOUSES = pd.DataFrame({"house": [1], "occupants": [2]})
MISTAKES = {
    "missing a required argument: 'period_s'": lambda house: api.load_house(FRAME),
    "its type is ndarray": lambda house: api.load_house(KETTLE_W, 60),
    "valid number": lambda house: api.load_house(FRAME, "1min"),
    "Give it a DatetimeIndex": lambda house: api.load_house(FRAME.reset_index(drop=True), 60),
    "^the data frame: .*finer": lambda house: api.load_house(FRAME, 1),
    "two columns are named": lambda house: api.load_house(FRAME[["Mains", "Mains"]], 60),
    "Did you mean 'timezone'": lambda house: api.load_house(FRAME, 60, timzone="UTC"),
    "^the data frame: .*kW": lambda house: api.fit(api.load_house(FRAME / 1000, 60), "kettle"),
    "a House from `load_house`": lambda house: api.fit(FRAME, "kettle"),
    "Did you mean 'kettle'": lambda house: api.fit(house, "ketle"),
    "an appliance's name": lambda house: api.fit(house, None),
    "Did you mean 's2p'": lambda house: api.fit(house, "kettle", "s2pp"),
    "or a function that builds": lambda house: api.fit(house, "kettle", None),
    "training={'epochs': 3}": lambda house: api.fit(house, "kettle", epochs=3),
    "no argument `houses`": lambda house: api.fit(house, "kettle", houses=[2]),
    "two houses are named": lambda house: api.fit([house, house], "kettle"),
    "two models are named": lambda house: api.fit(house, "kettle", [lambda w: 1, lambda w: 2]),
    "two houses or more": lambda house: api.fit(house, "kettle", split="unseen_house"),
    "takes 0 positional arguments": lambda house: api.fit(house, "kettle", lambda: None),
    "too short to score": lambda house: api.fit(house, "kettle"),
    "no such file": lambda house: api.load_model("absent.npz"),
    "with times": lambda house: api.load_model(STORED / "dae.npz").predict(KETTLE_W),
    "period_s=60": lambda house: api.load_model(STORED / "dae.npz").predict(house),
    "must be a path": lambda house: api.load_model(STORED / "dae.npz").save(None),
    "`period_s` is needed": lambda house: api.score(KETTLE_W, KETTLE_W, "kettle"),
    "the same length": lambda house: api.score(house, KETTLE_W[1:], "kettle"),
    "regular grid of 10 s": lambda house: api.score(house, FRAME.Kettle[::6], "kettle"),
    "regular grid of 60 s": lambda house: api.score(house, FRAME.Kettle[::6], "kettle", 60),
    "^thresholds_w: .*'ketle'": lambda house: api.fit(house, "kettle", thresholds_w={"ketle": 9}),
    "is NaN in 1 row": lambda house: api.score([1, 2], [1, None], "kettle", 60),
    "no value at any": lambda house: api.score(house, FRAME.Kettle.shift(freq="9D"), "kettle"),
    "array of numbers": lambda house: api.score(house, house, "kettle"),
    "^scores: .*mae": lambda house: api.analyse(SCORES, HOUSES),
    "^scores: .*negative": lambda house: api.analyse(SCORES.assign(mae=-1), HOUSES),
    "^houses: .*'pets'": lambda house: api.analyse(SCORES.assign(mae=1), HOUSES, ["pets"]),
    "DataFrame or a path": lambda house: api.analyse({"mae": 1}, HOUSES),
    "name='published'": lambda house: api.run_study("published"),
    "several studies": lambda house: api.run_study({"studies": {"a": {}, "b": {}}}),
    "by its import path": lambda house: api.run_study({"models": {"mine": {"torch": print}}}),
    "^config: studies.a: set `kind`": lambda house: api.run_study({"studies": {"a": {}}}),
    "waiting for its data": lambda house: api.run_study(name="refit"),
}


@pytest.fixture(scope="module")
def house():
    return api.load_house(FRAME, 10)


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_explained(monkeypatch, tmp_path, house, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.UserError, match=message):
        MISTAKES[message](house)
