"""The constant baseline and combinatorial optimisation."""

import io
import subprocess
import sys
from itertools import product
from pathlib import Path

import layouts
import numpy as np
import pandas as pd
import pytest

from nilm_effects import api
from nilm_effects.config.households import Training
from nilm_effects.models import archive
from nilm_effects.models.training import baseline_trainer
from nilm_effects.models.training.recipes import Fit
from nilm_effects.preprocessing.rows import Rows


def test_co_finds_planted_states_and_predicts_as_a_search_of_every_combination():
    random = np.random.default_rng(0)
    own_w, others_w = [2, 700, 2000], [100, 1150, 5000]
    appliance_w = random.choice(own_w, 4000).astype("float32")
    rows = Rows(np.arange(4000), appliance_w + random.choice(others_w, 4000), appliance_w)
    fit = Fit("co", 0, Training(), 60, threshold_w=20)
    model, _ = baseline_trainer.train(fit, rows[:3000], rows[3000:], "")
    aggregate_w = random.uniform(0, 6000, 500)
    searched = [
        min(product(own_w, others_w), key=lambda pair: abs(sum(pair) - w))[0] for w in aggregate_w
    ]
    assert model(np.arange(500), aggregate_w)[:, 0].tolist() == searched


@pytest.mark.parametrize("split", ["time", "unseen_house"])
def test_the_constant_model_scores_as_the_constant_baseline(split):
    frames = [layouts.plain() + standby_w for standby_w in (1, 3)]
    houses = [api.load_house(frame, 60, house=n) for n, frame in enumerate(frames)]
    scores = api.fit(houses, "dishwasher", "constant", split=split).scores
    assert scores.mae.tolist() == pytest.approx(scores.constant_mae.tolist())
    assert scores.constant_w.is_monotonic_increasing == (split == "time")


def test_a_saved_baseline_disaggregates_without_keras_and_a_damaged_one_is_refused(command):
    layouts.table("data", layouts.plain())
    fitted = api.fit(api.load_house("data", 60), "dishwasher", "co")
    fitted.model.save("co.npz")
    without_keras = "import sys; sys.modules.update(keras=None, jax=None); "
    script = without_keras + "from nilm_effects.cli import main; main()"
    arguments = [sys.executable, "-c", script, "disaggregate", "co.npz", "data"]
    found = pd.read_csv(io.BytesIO(subprocess.check_output(arguments)))
    expected = fitted.predictions.predicted
    assert expected.nunique() > 1
    assert found.dishwasher.tail(len(expected)).tolist() == pytest.approx(expected.tolist())

    metadata, weights = archive.read("co.npz")
    archive.write(Path("co.npz"), metadata, [weights[0], weights[1][1:]])
    assert "weights do not fit" in command.refusal("disaggregate", "co.npz", "data")
