"""`nilm-effects disaggregate` applies a saved model to a recording of any length."""

import os
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np

from nilm_effects.config.datasets import Source
from nilm_effects.datasets import HouseFiles
from nilm_effects.datasets.load import open_readings
from nilm_effects.errors import UserError
from nilm_effects.models import saved
from nilm_effects.models.training import backend
from nilm_effects.names import AGGREGATE
from nilm_effects.preprocessing.quality import find_unit_error
from nilm_effects.preprocessing.resample import resample_in_pieces
from nilm_effects.preprocessing.series import Series, period_ns
from nilm_effects.registry.models import MODELS, PLUGGED_IN


def disaggregate(
    path: Path, source: Source, house: HouseFiles, builder: str | None
) -> Iterator[Series]:
    """Yield the aggregate and the predictions of the model at `path`, one piece at a time."""
    model, weights = saved.read(path, builder)
    origin = model.origin
    with open_readings(source, house, origin.cleaning) as readings:
        if error := find_unit_error(readings):
            raise error
        series = resample_in_pieces(readings.only(AGGREGATE), origin.period_s, origin.cleaning)
        first = next(series)  # so that bad data is refused before Keras is imported
        if origin.simulated or first.metadata["simulated"]:
            what = "The model was trained on" if origin.simulated else "These are"
            print(f"{what} simulated readings.", file=sys.stderr)
        predict = load_predictor(path, model, weights)
        yield from predict_in_pieces(chain([first], series), predict, origin.appliances)


def load_predictor(
    path: Path, model: saved.ModelMetadata, weights: list[np.ndarray]
) -> saved.Predictor:
    """Restore a saved model, and start Keras if it needs it. `path` names its file in errors."""
    try:
        network = PLUGGED_IN if model.plugin else MODELS[model.model]
        if not network.is_baseline:
            backend.start(os.cpu_count() or 1)
        return import_module(network.trainer).restore(model, weights)
    except (KeyError, ValueError, TypeError, AssertionError):
        if model.plugin:
            advice = "Name the same builder that it was trained with."
        else:
            advice = "Copy the file again, or update nilm-effects."
        raise UserError(
            f"{path}: its weights do not fit the model '{model.model:.50}'. {advice}"
        ) from None


def predict_in_pieces(
    series: Iterable[Series], predict: saved.Predictor, appliances: list[str]
) -> Iterator[Series]:
    """Yield the same predictions as for the whole series, without holding it all in memory.

    Consecutive inputs to the network overlap by its receptive field.
    """
    bins, aggregate_w, done = np.empty(0, "int64"), np.empty(0, "float32"), 0
    for piece in chain(series, [None]):
        if piece:
            metadata, step_ns = piece.metadata, period_ns(piece.metadata["period_s"])
            bins = np.r_[bins, piece.time_ns // step_ns]
            aggregate_w = np.r_[aggregate_w, piece.power_w[AGGREGATE]]
        end = len(bins) - (predict.receptive_field if piece else 0)
        if end - done < (8 * predict.receptive_field if piece else 1):
            continue
        predicted_w = dict(zip(appliances, predict(bins, aggregate_w)[done:end].T, strict=True))
        yield Series(
            bins[done:end] * step_ns, {AGGREGATE: aggregate_w[done:end]} | predicted_w, metadata
        )

        kept_from = max(end - predict.receptive_field, 0)
        section_from = np.flatnonzero(np.r_[True, np.diff(bins[: kept_from + 1]) != 1])[-1]
        kept_from -= (kept_from - section_from) % predict.stride
        bins, aggregate_w, done = bins[kept_from:], aggregate_w[kept_from:], end - kept_from
