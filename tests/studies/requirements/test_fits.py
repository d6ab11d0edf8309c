import numpy as np
import pandas as pd
import planted
import pytest
import sweeps
from hypothesis import given
from hypothesis import strategies as st
from keras.layers import Conv1D, MaxPooling1D

from nilm_effects.config.requirements import BlockTraining
from nilm_effects.models.networks.cnn import PooledConvolution
from nilm_effects.models.training import block_trainer, loop, steps
from nilm_effects.models.training.block_recipes import RANGES, BlockFit, published
from nilm_effects.models.training.search import search
from nilm_effects.preprocessing.blocks.storage import read_blocks
from nilm_effects.registry.models import BLOCK_MODELS
from nilm_effects.studies.requirements import sweep, training_runs


@given(st.lists(st.booleans(), min_size=2, max_size=14), st.integers(2, 6), st.booleans())
def test_every_house_is_tested_once_a_repeat_and_never_trained_on(trainable, folds, tuned):
    houses = {f"h{number}": has_both for number, has_both in enumerate(trainable)}
    training = {"tuning": "search" if tuned else "published"}
    study = sweeps.study_of(
        appliances="a", periods=[1, 9], folds=folds, repeats=3, training=training
    )
    points = []
    for trial, uses in training_runs.plan_runs(study, "cnn1", houses).items():
        assert all(houses[house] for house in trial.houses)
        for use in uses:
            assert use.house not in trial.houses
            assert not tuned or use.house in training_runs.folds_of(study, houses)[trial.fold]
            points.append((*use, trial.period_s, len(trial.houses) * (use.sweep == "houses")))
    assert len(points) == len(set(points))
    if sum(trainable) > 1:
        assert len(points) == len(houses) * (
            2 + 3 * len(training_runs.house_counts_of(study, sum(trainable)))
        )


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """Six houses with a load that no model can miss, at 30 and at 3 samples a block."""
    scratch = tmp_path_factory.mktemp("homes")
    dataset = planted.homes(scratch / "data", 6, 8, 1, 900, lambda t, house: 3000 + 500 * np.sin(t))
    keys = {
        "appliances": "load",
        "samples_per_block": [3, 30],
        "context_samples": 0,
        "house_counts": [],
    }
    return keys, sweeps.cut(dataset, sweeps.study_of(**keys), scratch)


@pytest.mark.parametrize("model", BLOCK_MODELS)
def test_every_model_learns_even_from_three_samples(homes, tmp_path, model):
    keys, folders = homes
    study = sweeps.study_of(
        **keys | {"samples_per_block": 3}, models=model, folds=2, training={"blocks_per_state": 50}
    )
    scores = sweeps.swept(study, folders, tmp_path)
    assert scores.auroc.min() > 0.9
    assert model != "sgn" or scores.mae_wh.mean() < 0.2 * scores.mean_wh.mean()


@pytest.mark.parametrize(
    ("samples", "width", "pool", "stride"),
    [
        (1, 3, 1, 1),
        (3, 12, 20, 1),
        (99, 3, 5, 1),
        (130, 50, 2, 1),
        (100, 2, 19, 1),
        (120, 27, 40, 4),
    ],
)
def test_the_pooled_convolution_is_keras_two_layers(samples, width, pool, stride):
    windows = np.random.default_rng(0).normal(size=(3, samples, 2)).astype("f4")
    plain = Conv1D(4, width, padding="same", bias_initializer="random_normal")
    expected = MaxPooling1D(pool // stride, padding="same")(plain(windows)[:, ::stride])
    pooled = PooledConvolution(4, width, pool, stride)
    pooled.build(windows.shape)
    pooled.set_weights(plain.get_weights())
    np.testing.assert_allclose(pooled(windows), expected, atol=1e-5)


def test_the_papers_sgn_has_its_dense_layers_of_44_million_weights():
    model = block_trainer.build(BlockFit("sgn", 0, BlockTraining(recipe="paper"), {}), (900, 2))
    assert sorted(np.prod(w.shape) for w in model.weights)[-2:] == [867 * 50 * 1024] * 2


@pytest.mark.parametrize(("model", "recipe"), [("cnn1", "fast"), ("lenet", "paper")])
def test_a_shared_compiled_model_gives_what_a_new_one_does(homes, model, recipe):
    keys, folders = homes
    blocks = [
        read_blocks(f, "load", training_runs.rates_of(sweeps.study_of(**keys))[0]) for f in folders
    ]
    training = BlockTraining(recipe=recipe, epochs=3, blocks_per_state=50)

    def predicted(seed, house):
        fit = BlockFit(model, seed, training, published(model, "load"))
        return block_trainer.train(fit, [blocks[house].balanced(50)], 2, "test")(blocks[5]).tolist()

    steps._compiled_functions.cache_clear()
    alone = predicted(1, 0)
    assert predicted(2, 1) != alone
    assert predicted(1, 0) == alone


def test_a_killed_sweep_resumes_within_a_fit(homes, tmp_path, monkeypatch):
    keys, folders = homes
    training = {"recipe": "paper", "epochs": 3, "blocks_per_state": 200}  # 19 steps a fit
    study = sweeps.study_of(**keys | {"samples_per_block": 30}, models="lenet", training=training)
    uninterrupted = sweeps.swept(study, folders[:2], tmp_path / "whole")
    predictions = {path.name: path.read_bytes() for path in tmp_path.glob("whole/fits/*")}
    save, saved_steps = loop._save, []

    def save_and_die(stepper, step, *rest):
        save(stepper, step, *rest)
        saved_steps.append(step)
        if len(saved_steps) == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
    monkeypatch.setattr(loop, "_save", save_and_die)
    with pytest.raises(KeyboardInterrupt):
        sweeps.swept(study, folders[:2], tmp_path)
    assert sweeps.swept(study, folders[:2], tmp_path).equals(uninterrupted)
    assert saved_steps == 2 * list(range(1, 20))
    assert {path.name: path.read_bytes() for path in tmp_path.glob("fits/*")} == predictions


@pytest.mark.parametrize("houses", [3, 6])
def test_no_test_house_reaches_training_or_tuning(homes, tmp_path, monkeypatch, houses):
    keys, folders = homes
    calls = []

    def spy(fit, train, threads, label, checkpoint):
        calls.append((train, tested := []))
        return lambda blocks: tested.append(blocks) or blocks.read_features()[:, 27]

    monkeypatch.setattr(block_trainer, "train", spy)
    training = {"tuning": "search", "search_steps": 3}
    study = sweeps.study_of(**keys, models="cnn1", folds=3, training=training)
    found = sweep.Sweep(study, "load", "cnn1", folders[:houses], tmp_path, 2)
    for trial, uses in training_runs.plan_runs(study, "cnn1", found.trainable).items():
        calls.clear()
        is_first = trial.fold not in found.tuned
        list(found.scores(trial, uses))
        *tuning, (final, _) = calls
        assert len(tuning) == 3 * is_first
        seen = final + [blocks for train, tested in tuning for blocks in train + tested]
        assert not {blocks.metadata["house"] for blocks in seen} & {use.house for use in uses}
        for train, validation in tuning:
            learnt, checked = (
                {(b.metadata["house"], t) for b in p for t in b.time_ns}
                for p in (train, validation)
            )
            assert checked
            assert not learnt & checked


@pytest.mark.parametrize("model", ["logistic", "cnn1"])
def test_reactive_power_is_used_only_if_every_house_with_the_appliance_has_it(tmp_path, model):
    dataset = planted.homes(tmp_path / "data", 3, 8, 1, 900, lambda t, house: 20 + 0 * t)
    tables = {path: pd.read_parquet(path) for path in sorted(dataset["path"].iterdir())}

    def auroc(*changes, **keys):
        for (path, table), change in zip(tables.items(), changes, strict=True):
            change(table.assign(aggregate_reactive=9 * table.load)).to_parquet(path)
        keys = {"appliances": "load", "periods": 10, "house_counts": [], "models": model} | keys
        study = sweeps.study_of(**keys, context_samples=0, training={"blocks_per_state": 50})
        scores = sweeps.swept(study, sweeps.cut(dataset, study, tmp_path), tmp_path)
        return scores.query("appliance == 'load'").auroc

    def whole(table):
        return table

    def other(table):
        return table.drop(columns="aggregate_reactive").rename(columns={"load": "oven"})

    assert auroc(whole, whole, other, appliances=["load", "oven"]).min() > 0.95
    without = auroc(whole, whole, whole, reactive=False)
    assert without.max() < 0.8
    assert auroc(whole, whole, lambda table: table.assign(aggregate_reactive=np.nan)).equals(
        without
    )


def test_the_search_stays_in_the_papers_ranges_and_beats_its_random_start():
    tried = []

    def score(settings):
        tried.append(settings)
        return 1 - ((settings["width_1"] - 30) / 50) ** 2 - ((settings["pool_1"] - 10) / 50) ** 2

    best = search("cnn1", 20, 0, score)
    low, high = np.array(RANGES["cnn1"]).T
    values = np.array([list(settings.values()) for settings in tried])
    assert len(values) == 20
    assert ((low <= values) & (values <= high)).all()
    assert score(best) > max(0.99, *map(score, tried[:5]))
