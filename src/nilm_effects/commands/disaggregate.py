"""`nilm-effects disaggregate` applies a saved model to a recording of any length."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from nilm_effects.commands import energy_summary, sub_meters
from nilm_effects.config.datasets import Source
from nilm_effects.config.fields import AdaptDays, Strict
from nilm_effects.datasets import HouseFiles
from nilm_effects.datasets.load import open_readings
from nilm_effects.errors import UserError
from nilm_effects.io import frames
from nilm_effects.models import saved
from nilm_effects.models.training import backend
from nilm_effects.names import AGGREGATE, find_meter, house_key
from nilm_effects.preprocessing.quality import find_unit_error
from nilm_effects.preprocessing.resample import resample_in_pieces
from nilm_effects.preprocessing.series import Series, period_ns, write_csv
from nilm_effects.registry.models import MODELS, PLUGGED_IN


class Options(Strict):
    builder: str | None = None
    adapt_days: AdaptDays = 0
    score: bool = False
    summary: Path | None = None


def disaggregate(path: Path, source: Source, house: HouseFiles, options: Options) -> None:
    """Print the aggregate and the predictions of the model at `path`, and then their summary."""
    model, weights = saved.read(path, options.builder)
    origin, totals = model.origin, energy_summary.EnergyTotals()
    _require_new_file(options.summary, [path, *house.contents()])
    with open_readings(source, house, origin.cleaning) as readings:
        if error := find_unit_error(readings):
            raise error
        used = readings if options.score or options.adapt_days else readings.only(AGGREGATE)
        read = partial(resample_in_pieces, used, origin.period_s, origin.cleaning)
        series = read()
        first = next(series)  # bad data is refused before Keras is imported
        start_ns = int(first.time_ns[0])
        if options.adapt_days:
            labelled = sub_meters.take_first_days(model, read(), options.adapt_days)
            adapted_on = sub_meters.require_adaptable(model, labelled, "--adapt-days")
            start_ns = int(labelled.time_ns[-1]) + 1
        if options.score:
            truth = sub_meters.join_rows(list(read()), start_ns)
            scored = sub_meters.find_sub_meters(model, truth, "--score")
        if is_simulated := origin.simulated or first.metadata["simulated"]:
            what = "The model was trained on" if origin.simulated else "These are"
            print(f"{what} simulated readings.", file=sys.stderr)

        predict = load_predictor(path, model, weights)
        if options.adapt_days:
            model, predict = sub_meters.adapt(model, predict, labelled, adapted_on)
        pieces: Iterable[Series] = totals.count(
            predict_in_pieces(chain([first], series), predict, origin.appliances)
        )
        if options.score:
            pieces = list(pieces)
        write_csv(pieces, sys.stdout.buffer)

    summary = energy_summary.summarise(model, totals)
    if options.score:
        predicted = sub_meters.join_rows(list(pieces))
        summary = energy_summary.add_scores(summary, predicted, truth, scored)
    notes = _advise(origin, summary, house.name, list(readings.logging), options)
    sys.stdout.flush()
    print(*energy_summary.describe(summary), *notes, sep="\n", file=sys.stderr)
    if options.summary:
        frames.write_csv(
            summary.assign(simulated=True) if is_simulated else summary, options.summary
        )


def _require_new_file(summary: Path | None, inputs: list[Path]) -> None:
    if summary and summary.exists() and (summary.is_dir() or any(map(summary.samefile, inputs))):
        raise UserError(f"{summary}: this is a folder or an input. Choose another --summary file.")


def _advise(
    origin: saved.TrainingOrigin,
    summary: pd.DataFrame,
    house: str,
    meters: list[str],
    options: Options,
) -> Iterator[str]:
    """Yield what the user should know about the accuracy of the summary."""
    if options.score:
        if house_key(house) in map(house_key, origin.houses):
            yield (
                f"The model was trained on a house named {house}. If this is that house, the "
                "scores include its training rows, and are too good."
            )
    elif any(find_meter(appliance, meters) for appliance in origin.appliances):
        yield "This recording has sub-meters. Add --score to compare the predictions with them."
    elif summary.range_coverage.isna().all():
        yield (
            "There is no range, because that needs the model's errors in "
            f"{energy_summary.FEWEST_HOUSES} or more held-out houses. A study with "
            "`split: unseen_house` saves them with the model that it trains on all houses."
        )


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
