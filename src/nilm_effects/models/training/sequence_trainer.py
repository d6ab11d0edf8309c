"""Trains and applies `fcn`. `docs/models.md` gives the reasons for each figure."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from nilm_effects.models.networks import fcn
from nilm_effects.models.saved import (
    FcnSettings,
    ModelMetadata,
    NetworkSettings,
    Output,
)
from nilm_effects.models.training import losses
from nilm_effects.models.training.loop import muon, optimise, require_finite
from nilm_effects.models.training.recipes import Fit, fine_tuning_recipe, recipe_for
from nilm_effects.models.training.sequence_batches import (
    FEW_DAYS,
    SAME_HOUSE,
    UNSEEN_HOUSES,
    SequenceBatches,
)
from nilm_effects.models.training.steps import compile_prediction, make_stepper
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.windows import PaddedRows

CHANNELS = [32, 48, 64, 64, 64, 64]
RAREST = 0.002  # an appliance that is on for less of the time is weighted as if for this fraction
WORTH_FUSING = 400  # steps
GATE_THRESHOLDS = np.arange(-1, 6.1, 0.25)
FINE_TUNED_THRESHOLD = 0.0  # a few days are too few to choose one
MAE_TOLERANCE = 1.01  # of the least validation error, which a higher threshold may have
SHIFTS = (0, 21, 10, 27)  # over which a prediction is averaged, as the levels halve unevenly
PIECE, SHORT_PIECE = 2**14, 2**11  # samples predicted at once; each length is compiled


def train(
    fit: Fit, rows: Rows, validation: Rows, label: str, checkpoint: Path | None = None
) -> tuple["SequencePredictor", dict[str, Any]]:
    """Return the trained model and a record of its training.

    `appliance_w` has a column for each appliance. `validation` is used only to set the thresholds
    of the gates.
    """
    keras.backend.clear_session()
    keras.utils.set_random_seed(fit.seed)
    recipe = recipe_for(fit, int(rows.known.sum()))
    augmentation = UNSEEN_HOUSES if fit.is_for_unseen_houses else SAME_HOUSE
    batches = SequenceBatches(rows, fit, recipe, augmentation)
    channels = CHANNELS + CHANNELS[-1:] * fit.doublings
    predict = SequencePredictor(FcnSettings(channels=channels, outputs=batches.outputs))
    record = _optimise(predict, batches, label, checkpoint)

    logits, powers = predict.raw(validation.bins, validation.aggregate_w)
    require_finite(logits.sum() + powers.sum(), label, recipe.steps)
    columns = zip(batches.outputs, logits.T, powers.T, validation.appliance_w.T, strict=True)
    outputs = [_choose_threshold(*column, validation.aggregate_w) for column in columns]
    predict.outputs, predict.settings = outputs, FcnSettings(channels=channels, outputs=outputs)
    return predict, record | {"gate_bars": [output.threshold for output in outputs]}


def fine_tune(start: "SequencePredictor", fit: Fit, rows: Rows, label: str) -> "SequencePredictor":
    """Return a copy of a trained network that has been trained further on these rows."""
    assert isinstance(start.settings, FcnSettings)
    unit_w = np.array([output.unit_w for output in start.outputs], "float32")
    batches = SequenceBatches(rows, fit, fine_tuning_recipe(fit), FEW_DAYS, unit_w)
    outputs = [output._replace(threshold=FINE_TUNED_THRESHOLD) for output in batches.outputs]
    predict = SequencePredictor(start.settings.model_copy(update={"outputs": outputs}))
    predict.model.set_weights(start.weights())
    _optimise(predict, batches, label)
    return predict


def _optimise(
    predict: "SequencePredictor",
    batches: SequenceBatches,
    label: str,
    checkpoint: Path | None = None,
) -> dict[str, Any]:
    recipe = batches.recipe
    optimizer = muon(recipe, with_adam=["first", "sizes", "last"])
    graph, is_long = (predict.graph, recipe.weight_decay), recipe.steps >= WORTH_FUSING
    stepper = make_stepper(predict.model, optimizer, _loss, graph, is_long)
    error_weights = (1 / np.maximum(batches.means, RAREST)).astype("float32")
    gate_weights = (2 / np.sqrt(np.maximum(batches.on_fractions, RAREST))).astype("float32")
    constants = batches.thresholds.astype("float32"), error_weights, gate_weights
    steps = ((aggregate_w, (targets, *constants)) for aggregate_w, targets in batches)
    return optimise(stepper, steps, recipe, label, checkpoint=checkpoint)


def restore(metadata: ModelMetadata, weights: list[np.ndarray]) -> "SequencePredictor":
    assert isinstance(metadata.network, FcnSettings)
    predict = SequencePredictor(metadata.network)
    predict.model.set_weights(weights)
    return predict


class SequencePredictor:
    def __init__(self, settings: FcnSettings) -> None:
        self.settings: NetworkSettings = settings
        self.outputs = settings.outputs
        self.stride = 2 ** (len(settings.channels) - 1)
        self.receptive_field = 5 * max(self.stride, 32)
        self.graph = "fcn", *settings.channels, len(self.outputs)
        self.model = fcn.build(settings.channels, len(self.outputs))
        self.predict = compile_prediction(self.model, self.graph)

    def weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    def __call__(self, bins: np.ndarray, aggregate_w: np.ndarray) -> np.ndarray:
        return self.with_scores(bins, aggregate_w)[0]

    def with_scores(self, bins: np.ndarray, aggregate_w: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the watts and the log-odds of being on, each as (rows, appliances)."""
        logits, powers = self.raw(bins, aggregate_w)
        columns = zip(self.outputs, logits.T, powers.T, strict=True)
        return np.stack([_watts(*column, aggregate_w) for column in columns], axis=1), logits

    def raw(self, bins: np.ndarray, aggregate_w: np.ndarray) -> list[np.ndarray]:
        """Return the log-odds of being on and the powers, each as (rows, appliances)."""
        margin = self.receptive_field
        padded = PaddedRows(bins, margin, margin, align=self.stride)
        series_w = padded.repeated(aggregate_w)
        piece = PIECE if len(series_w) > SHORT_PIECE else SHORT_PIECE
        total = np.zeros((len(bins), 2 * len(self.outputs)), "float32")
        for shift in SHIFTS:
            shifted_w = np.pad(series_w, (margin + shift, piece + margin), "edge")
            outputs = [
                self.predict(shifted_w[None, first : first + piece + 2 * margin])
                for first in range(0, padded.positions[-1] + shift + 1, piece)
            ]
            total += np.concatenate([one[0, margin:-margin] for one in outputs])[
                padded.positions + shift
            ]
        return np.split(total / len(SHIFTS), 2, axis=1)


def _loss(targets: tuple[Tensor, ...], output: Tensor) -> Tensor:
    """Return the loss: the error while on, relative to the zero baseline's, plus the gate's."""
    target, thresholds, error_weights, gate_weights = targets

    def each(target: Tensor, output: Tensor) -> Tensor:
        logit, power = ops.split(output, 2, axis=-1)
        on = ops.cast(target > thresholds, output.dtype)
        gate = losses.cross_entropy(on, logit)
        return on * ops.abs(power - target) * error_weights + gate * gate_weights

    return losses.mean_of_known(each, target, output)


def _watts(
    output: Output, logit: np.ndarray, power: np.ndarray, aggregate_w: np.ndarray
) -> np.ndarray:
    """Return the predicted power. Near its threshold the gate opens gradually.

    That lowers the MAE, because the median power of a doubtful load is low.
    """
    opening = np.sqrt(np.maximum(np.tanh((logit - output.threshold) / 2), 0))
    power_w = output.standby_w + output.unit_w * np.maximum(power, 0) * opening
    return np.maximum(np.minimum(power_w, aggregate_w) if output.capped else power_w, 0)


def _choose_threshold(
    output: Output,
    logit: np.ndarray,
    power: np.ndarray,
    truth_w: np.ndarray,
    aggregate_w: np.ndarray,
) -> Output:
    """Choose the highest gate threshold whose validation MAE is within 1% of the minimum.

    A high threshold is safer, because later months bring new loads that look similar. If the
    appliance hardly ran in the validation rows, they would shut the gate for good, so a default is
    used.
    """
    known = ~np.isnan(truth_w)
    if np.sum(truth_w[known] > output.standby_w + output.unit_w / 4) < 10:
        return output._replace(threshold=0.5)

    def error(tried: Output) -> float:
        return float(np.abs(_watts(tried, logit, power, aggregate_w) - truth_w)[known].mean())

    output = min(output, output._replace(capped=True), key=error)
    errors = np.array(
        [error(output._replace(threshold=float(threshold))) for threshold in GATE_THRESHOLDS]
    )
    return output._replace(
        threshold=float(GATE_THRESHOLDS[errors <= MAE_TOLERANCE * errors.min()][-1])
    )
