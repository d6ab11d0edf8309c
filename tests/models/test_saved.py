"""Trained models as files: `disaggregate`, the API, plugged-in models and both back ends."""

import io
import os
import subprocess
import sys
from pathlib import Path

import layouts
import numpy as np
import pandas as pd
import pytest

from nilm_effects import api
from nilm_effects.commands.disaggregate import predict_in_pieces
from nilm_effects.models import archive
from nilm_effects.preprocessing.series import Series

STORED = Path(__file__).parents[1] / "stored"
HOME = layouts.plain()


@pytest.fixture
def home(command):
    layouts.table("data", HOME)
    return api.load_house("data", 60)


def test_a_kept_model_gives_the_studys_predictions_on_the_same_rows(command, home):
    fitted = api.fit(home, "dishwasher", "s2p", training={"epochs": 20, "window": 31})
    fitted.model.save("model.npz")
    test = HOME[fitted.predictions.index[0].tz_convert(None) :]
    test[["aggregate"]].to_csv("new.csv", index_label="time")
    said = pd.read_csv(
        io.StringIO(command("disaggregate", "model.npz", "new.csv").out), index_col=0
    )
    found_w = said.dishwasher.set_axis(pd.to_datetime(said.index))[fitted.predictions.index]
    assert found_w.max() > 100
    np.testing.assert_allclose(found_w, fitted.predictions.predicted, atol=0.01)
    errors_w = (fitted.predictions.predicted - fitted.predictions.truth).abs()
    assert fitted.scores["mae"] == pytest.approx(errors_w.mean())


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda p: str(p)[-9:])
def test_a_stored_model_still_gives_what_it_gave_whole_or_in_pieces(path):
    right, model = pd.read_csv(path.with_suffix(".csv")), api.load_model(path)
    house = api.load_house(path.with_suffix(".csv"), 60)
    appliances, series = model.metadata.origin.appliances, house.series
    assert right[appliances].max().min() > 100
    np.testing.assert_allclose(model.predict(house)[appliances], right[appliances], atol=0.5)

    # Repeated, with a gap, so that there are many pieces.
    time_ns = 60 * 10**9 * np.r_[0:4000, 4001:7001]
    total_w = np.resize(series.power_w["aggregate"], 7000)
    pieces = [
        Series(time_ns[at : at + 333], {"aggregate": total_w[at : at + 333]}, series.metadata)
        for at in range(0, 7000, 333)
    ]
    found = list(predict_in_pieces(pieces, model._network, appliances))
    assert len(found) > 3
    whole_w = model._network(time_ns // (60 * 10**9), total_w)[:, 0]
    in_pieces_w = np.concatenate([piece.power_w[appliances[0]] for piece in found])
    np.testing.assert_allclose(in_pieces_w, whole_w, atol=0.5)


def test_a_model_file_runs_no_code_and_a_bad_one_is_named(command, home):
    metadata, weights = archive.read(STORED / "1/dae.npz")
    Path("hostile.py").write_text("open('it_ran', 'w')")
    for changed, arrays, cause in [
        ({"version": 2}, weights, "Update nilm-effects"),
        ({"plugin": {"keras": "hostile.build"}}, weights, "--builder hostile.build"),
        ({"model": "../../hostile"}, weights, "do not fit"),
        ({}, weights[1:], "do not fit"),
        ({}, [np.array([{}], object)], "not a whole model"),
    ]:
        archive.write(Path("model.npz"), metadata | changed, arrays)
        message = command.refusal("disaggregate", "model.npz", "data")
        assert "model.npz" in message
        assert cause in message
    assert not Path("it_ran").exists()


ON_TENSORFLOW = """
from nilm_effects import api
home = api.load_house("data", 60)
for model, training in (("fcn", {"epochs": 15}), ("s2p", {"epochs": 20, "window": 31})):
    fitted = api.fit(home, "dishwasher", model, training=training)
    assert fitted.scores["mae"] < 0.5 * fitted.scores["mean_power"], fitted.scores
    fitted.model.save(f"{model}.npz")
    fitted.model.predict(home).to_parquet(f"{model}.parquet")
import keras
assert keras.backend.backend() == "tensorflow"
"""


def test_tensorflow_trains_and_its_models_give_the_same_under_jax(home):
    subprocess.run(
        [sys.executable, "-c", ON_TENSORFLOW],
        env=os.environ | {"KERAS_BACKEND": "tensorflow"},
        check=True,
    )
    for model in ("fcn", "s2p"):
        right = pd.read_parquet(f"{model}.parquet").dishwasher
        found = api.load_model(f"{model}.npz").predict(home).dishwasher
        assert (found - right).abs().mean() < 0.001 * right.mean()
