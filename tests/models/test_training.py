import numpy as np
import pytest

from nilm_effects import progress
from nilm_effects.config.households import Training
from nilm_effects.errors import UserError
from nilm_effects.models.training import losses
from nilm_effects.models.training.batches import Batches
from nilm_effects.models.training.recipes import Fit, recipe_for
from nilm_effects.models.training.window_trainer import train
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.registry.models import NETWORKS


def house(rows, seed=0):
    """A load of 1 kW, on for 8 samples at a time, over a restless background."""
    rng = np.random.default_rng(seed)
    on = np.convolve(rng.random(rows) < 0.01, np.ones(8), "same") > 0
    appliance_w = (1000 * on).astype("f4")
    return Rows(
        np.arange(rows), appliance_w + rng.uniform(100, 400, rows).astype("f4"), appliance_w
    )


def fit(model, seed=0, **training):
    window = max(NETWORKS[model].least_window, 9 * (model == "window_gru"))
    return Fit(model, seed, Training(window=window, **training), 60, 20)


def said(predict, rows):
    return predict(rows.bins, rows.aggregate_w)[:, 0]


def batches(rows, spec):
    return Batches(rows, spec, spec.network, recipe_for(spec, int(rows.known.sum())))


@pytest.mark.parametrize(
    ("model", "recipe", "epochs"),
    [
        ("s2p", "fast", 40),
        ("s2s", "fast", 20),
        ("dae", "fast", 5),
        ("s2p", "paper", 10),
        ("sgn", "fast", 20),
        ("window_gru", "fast", 2),
    ],
)
def test_a_plain_load_is_learnt(model, recipe, epochs):
    predict, _ = train(fit(model, recipe=recipe, epochs=epochs), house(3000), house(500, 1), "test")
    test = house(1000, 2)
    assert np.abs(said(predict, test) - test.appliance_w).mean() < 0.5 * test.appliance_w.mean()


def test_a_seed_fixes_the_result_and_the_kept_weights_are_the_validated_ones():
    rows, validation = house(2000), house(500, 1)
    one, again, other = (
        said(train(fit("s2p", s, epochs=3), rows, validation, "test")[0], rows) for s in (0, 0, 1)
    )
    assert one.tobytes() == again.tobytes() != other.tobytes()

    # Against a truth of zero, the more that is learnt the worse, so the last weights are not best.
    never = Rows(validation.bins, validation.aggregate_w, np.zeros(500, "f4"))
    predict, record = train(fit("dae", epochs=5), rows, never, "test")
    assert record["kept_step"] < record["steps"]
    assert said(predict, never).mean() == pytest.approx(record["validation_error"], rel=1e-5)


def test_a_training_that_is_stopped_goes_on_to_the_same_weights(interrupt_training, tmp_path):
    def trained(checkpoint):
        predict, record = train(fit("s2s", epochs=0.2), house(2000), house(200), "", checkpoint)
        return record, b"".join(values.tobytes() for values in predict.weights())

    right = trained(None)
    started = interrupt_training()
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "checkpoint")
    assert trained(tmp_path / "checkpoint") == right
    assert started[40:] == list(range(40, 51))


def test_a_diverged_training_is_an_error():
    rows = house(600)
    rows.aggregate_w[300] = 1e38
    with pytest.raises(UserError, match="house 9: the training diverged"):
        train(fit("dae", recipe="paper", epochs=2), rows, house(200), "house 9")


def test_long_work_says_how_long_is_left(monkeypatch, capfd):
    monkeypatch.setattr(progress, "EVERY_S", 0)
    train(fit("dae", epochs=1), house(320), house(100), "house 9")
    assert "house 9: 50%, about" in capfd.readouterr().err


def targets(rows, spec):
    return np.concatenate([target_w for _, target_w in batches(rows, spec)])


def test_a_paper_epoch_has_every_known_row_once():
    values = np.arange(700, dtype="f4")
    rows = Rows(np.r_[0:300, 400:800], values, np.where(values % 7, values, np.nan))
    seen = targets(rows, fit("s2p", recipe="paper", epochs=3)).ravel()
    assert np.array_equal(np.sort(seen[~np.isnan(seen)]), np.repeat(values[rows.known], 3))


def test_epochs_count_windows_under_the_fast_recipe():
    seen = targets(house(1001), fit("s2s", epochs=3))
    assert (~np.isnan(seen)).any(axis=1).sum() == 3003


def test_a_remixed_window_holds_its_target_and_a_real_background():
    rows, spec = house(2000), fit("s2s", epochs=1)
    real = {
        window.tobytes()
        for window in np.lib.stride_tricks.sliding_window_view(rows.aggregate_w, 77)
    }
    aggregate_w, target_w = map(np.concatenate, zip(*batches(rows, spec), strict=True))
    whole = ~np.isnan(target_w).any(axis=1)
    assert 0.4 < np.mean([window.tobytes() in real for window in aggregate_w[whole]]) < 0.6
    background_w = (aggregate_w - target_w)[whole]
    assert 99.9 < background_w.min() < background_w.max() < 400.1


def test_unknown_targets_add_nothing_to_a_loss():
    target, output = np.array([[1, np.nan, 0]], "f4"), np.array([[3, 50, 0]], "f4")
    assert float(losses.squared_error((target, 0), output)) == 2


@pytest.mark.parametrize("model", ["s2s", "s2p"])
def test_a_rare_activation_is_drawn_often_and_at_every_place(model):
    appliance_w = np.where(np.arange(20_000) % 4000 == 2000, 1000, 0).astype("f4")
    on = (
        targets(
            Rows(np.arange(20_000), appliance_w + 100, appliance_w),
            fit(model, epochs=20 if model == "s2p" else 2),
        )
        > 0
    )
    assert on.any(axis=1).mean() == pytest.approx(0.5, abs=0.05)
    assert on.sum(axis=0).min() > 0.5 * on.sum(axis=0).mean()
