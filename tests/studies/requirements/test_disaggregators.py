"""The models of a households study, and a user's own, in a requirements study."""

import sys

import numpy as np
import pandas as pd
import planted
import pytest
import sweeps
from hypothesis import given
from hypothesis import strategies as st
from projects import OWN_MODELS
from sklearn.metrics import roc_auc_score

from nilm_effects.analysis.requirements.curves import curves
from nilm_effects.analysis.requirements.sufficiency import requirements
from nilm_effects.config import Config
from nilm_effects.config.fields import validated
from nilm_effects.config.plugins import Plugin
from nilm_effects.errors import UserError
from nilm_effects.models.training import baseline_trainer
from nilm_effects.models.training.recipes import recipe_for
from nilm_effects.preprocessing.blocks import sections
from nilm_effects.preprocessing.blocks.storage import read_blocks
from nilm_effects.studies.requirements import disaggregators, training_runs

KEYS = {"appliances": "load", "periods": 30, "house_counts": [], "folds": 2}


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """Four houses with a load that no model can miss."""
    scratch = tmp_path_factory.mktemp("homes")
    dataset = planted.homes(scratch / "data", 4, 48, 0.1, 900, lambda t, house: 4000 + 0 * t)
    return dataset, sweeps.cut(dataset, sweeps.study_of(**KEYS), scratch)


@given(
    st.sets(st.integers(0, 40), min_size=1),
    st.sets(st.integers(0, 8), min_size=1),
    st.integers(1, 12),
    st.integers(1, 12),
)
def test_a_blocks_mean_is_the_mean_over_its_known_seconds(bins, blocks, period_s, block_s):
    bins, blocks = np.array(sorted(bins)), np.array(sorted(blocks))
    values = np.random.default_rng(0).uniform(0, 3000, len(bins))
    by_second = pd.Series(values, bins).reindex(np.arange(9 * block_s) // period_s)
    expected = by_second.groupby(np.arange(9 * block_s) // block_s).mean().fillna(0)[blocks]
    found = sections.BlockGrid(block_s, period_s).average(bins, values, blocks * block_s * 10**9)
    np.testing.assert_allclose(found[:, 0], expected, atol=1e-4)


@given(st.lists(st.integers(0, 300), max_size=4), st.integers(1, 90), st.integers(1, 90))
def test_the_bins_near_a_block_are_those_within_the_margin(blocks, period_s, block_s):
    bins, expected = np.arange(-2000, 30_000), set()
    for block in blocks:
        own = np.arange(block * block_s, (block + 1) * block_s) // period_s
        expected |= set(range(own[0] - sections.MARGIN, own[-1] + sections.MARGIN + 1))
    starts_ns = np.array(blocks, "int64") * block_s * 10**9
    assert set(bins[sections.BlockGrid(block_s, period_s).is_near(bins, starts_ns)]) == expected


def test_every_kind_of_disaggregator_is_scored_on_the_classifiers_blocks(
    homes, tmp_path, monkeypatch
):
    (tmp_path / "my_models.py").write_text(OWN_MODELS)
    monkeypatch.chdir(tmp_path)
    plugins = {
        "small": Plugin(keras="my_models:build", params={"units": 32}),
        "mean": Plugin(nilmtk="my_models.Mean", python=sys.executable),
    }
    training = {"epochs": 3, "fcn_epochs": 6, "window": 9, "blocks_per_state": 100}
    models = ["logistic", "fcn", "co", "constant", *plugins]
    study = sweeps.study_of(**KEYS, models=models, training=training)
    scores = sweeps.swept(study, homes[1], tmp_path, **plugins)

    assert (scores.groupby("house")[["test_rows", "mean_wh", "trained_on"]].nunique() == 1).all(
        axis=None
    )
    means = scores.groupby("model")[["auroc", "mae_wh", "mean_wh"]].mean()
    learnt = means.loc[["fcn", "co", "small"]]
    assert (learnt.auroc > 0.9).all(), means
    assert (learnt.mae_wh < 0.5 * learnt.mean_wh).all(), means
    assert means.auroc["mean"] == means.auroc["constant"] == 0.5
    assert not curves(scores).duplicated(["model", "metric"]).any()
    answers = requirements(scores, study.analysis)
    assert answers.query("model == 'fcn'").metric.tolist() == ["auroc", "mae_wh"]


@pytest.mark.parametrize("downsampling", ["average", "pick"])
def test_a_model_that_repeats_the_aggregate_gets_the_scores_that_pandas_gives(
    homes, tmp_path, monkeypatch, downsampling
):
    class Repeater:
        def with_scores(self, bins, aggregate_w):
            return aggregate_w[:, None], -aggregate_w[:, None]

    seen = []

    def train(fit, rows, validation, *_):
        seen.append(np.r_[rows.aggregate_w, validation.aggregate_w])
        return Repeater(), {}

    monkeypatch.setattr(baseline_trainer, "train", train)
    study = sweeps.study_of(**KEYS, models="co", test_blocks="all", downsampling=downsampling)
    scores = sweeps.swept(study, sweeps.cut(homes[0], study, tmp_path), tmp_path)

    tables = {path.stem: pd.read_parquet(path) for path in homes[0]["path"].iterdir()}
    series_w = {
        house: table.groupby(table.time // 30_000)["aggregate"].agg(
            "mean" if downsampling == "average" else "first"
        )
        for house, table in tables.items()
    }
    for row, trained_w in zip(scores.itertuples(), np.repeat(seen, 2, axis=0), strict=True):
        table, own_w = tables[row.house], series_w[row.house]
        truth_w = table.load.groupby(table.time // 90_000).mean()
        predicted_w = own_w.groupby(own_w.index // 3).mean()
        assert row.mae == pytest.approx((predicted_w - truth_w).abs().mean(), rel=1e-5)
        assert row.auroc == pytest.approx(roc_auc_score(truth_w > 0, -predicted_w), abs=1e-6)
        others_w = np.concatenate([series_w[house] for house in row.trained_on.split("; ")])
        assert row.house not in row.trained_on
        np.testing.assert_allclose(np.sort(trained_w), np.sort(others_w), rtol=1e-5)


def test_a_long_recording_gives_a_bounded_number_of_training_rows(homes, monkeypatch):
    monkeypatch.setattr(sections, "MARGIN", 10)
    monkeypatch.setattr(sections, "TRAINING_ROWS", 500)
    (rate,) = training_runs.rates_of(sweeps.study_of(**KEYS))
    blocks = read_blocks(homes[1][0], "load", rate)
    rows = sections.BlockGrid(90, 30).read_training_rows(blocks, "load")
    assert 300 < len(rows.bins) <= 500
    assert 0.2 < np.mean(rows.appliance_w > 0) < 0.8


@pytest.mark.parametrize("rows", [1000, 700_000])
@pytest.mark.parametrize("model", ["fcn", "s2p"])
def test_a_shortened_training_has_the_same_steps_for_any_number_of_houses(model, rows):
    fit = disaggregators.fit_of(model, 0, sweeps.study_of(**KEYS).training, 60)
    short = disaggregators.fit_of(
        model, 0, sweeps.study_of(**KEYS | {"training": {"steps_pct": 20}}).training, 60
    )
    assert recipe_for(short, rows).steps == pytest.approx(recipe_for(fit, rows).steps / 5, abs=1)


def test_the_keys_of_the_disaggregators_retrain_no_other_model(homes, tmp_path):
    for training in ({}, {"fcn_epochs": 2, "steps_pct": 10, "window": 9}):
        study = sweeps.study_of(**KEYS, models="logistic", training=training)
        sweeps.swept(study, homes[1], tmp_path)
    assert len(list(tmp_path.glob("fits/*"))) == 2


def test_fcn_is_a_default_unless_a_model_may_see_only_the_block():
    assert sweeps.study_of(**KEYS).models == ["random_forest", "cnn1", "sgn", "fcn"]
    assert sweeps.study_of(**KEYS, context_samples=0).models == ["random_forest", "cnn1", "sgn"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": "fcn", "context_samples": 0}, "Remove that key"),
        ({"models": "s2s", "training": {"window": 31}}, "77 or more"),
        ({"models": "fnc"}, "no model 'fnc'"),
        ({"sweep_models": ["fcn", "cnn4"]}, "no model 'cnn4'"),
        ({"models": "lstm"}, "Give yours another name"),
    ],
)
def test_a_model_that_cannot_run_is_refused(keys, message):
    config = {"run": "it", "datasets": {"homes": {"format": "simulated"}}}
    config |= {"studies": {"it": {"kind": "requirements", "dataset": "homes"} | KEYS | keys}}
    with pytest.raises(UserError, match=message):
        validated(Config, config | {"models": {"lstm": {"keras": "mine:build"}}}, "mine.yaml")
