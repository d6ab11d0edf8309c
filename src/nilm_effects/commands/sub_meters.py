"""Uses a recording's sub-meters to fine-tune a saved model, or as the truth to score it against."""

import sys
from collections.abc import Iterable
from importlib import import_module

import numpy as np

from nilm_effects.config.households import Training
from nilm_effects.errors import UserError
from nilm_effects.models import saved
from nilm_effects.models.training.recipes import Fit
from nilm_effects.names import AGGREGATE, appliances, find_meter
from nilm_effects.preprocessing import usable
from nilm_effects.preprocessing.metadata import SeriesMetadata
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.series import DAY_NS, Series, period_ns
from nilm_effects.registry.models import TRAINING_PACKAGE, network_of


def find_sub_meters(model: saved.ModelMetadata, house: Series, purpose: str) -> dict[str, str]:
    """Return the usable meter of each appliance that has one. `purpose` names the option."""
    metadata, meters, reasons = house.metadata, {}, []
    for appliance in model.origin.appliances:
        meter = find_meter(appliance, appliances(metadata["meters"]))
        if reason := _why_unusable(house, meter):
            reasons.append(f"{appliance} ({reason})")
        elif meter:
            meters[appliance] = meter
    if not meters:
        raise UserError(
            f"{metadata['origin']}: {purpose} needs sub-meter readings, and there are none for "
            f"{', '.join(reasons)}. Name the plug's column after the appliance, or leave out "
            f"{purpose}."
        )
    return meters


def _why_unusable(house: Series, meter: str | None) -> str | None:
    if not meter:
        return "no meter has this name"
    metadata, power_w = house.metadata, house.power_w[meter]
    if own_s := usable.too_slow_s(metadata, meter, metadata["period_s"]):
        return f"its plug is read only every {own_s:g} s"
    if not (is_known := ~np.isnan(power_w)).any():
        return "its plug has no readings in these days"
    is_on = power_w > _threshold_w(metadata, meter)
    if usable.is_known_mostly_while_on(metadata, meter, is_known, is_on):
        return usable.KNOWN_MOSTLY_WHILE_ON
    return usable.find_fault(metadata, meter)


def take_first_days(model: saved.ModelMetadata, pieces: Iterable[Series], days: float) -> Series:
    """Return the days from the first reading of any of the model's appliances, as a study does."""
    kept: list[Series] = []
    start_ns, length_ns = None, round(days * DAY_NS)
    for piece in pieces:
        if start_ns is None:
            kept, start_ns = [], _find_first_reading(model, piece)
        kept.append(piece)
        if start_ns is not None and piece.time_ns[-1] >= start_ns + length_ns:
            break
    house = join_rows(kept)
    return house if start_ns is None else join_rows([house], start_ns, start_ns + length_ns)


def _find_first_reading(model: saved.ModelMetadata, piece: Series) -> int | None:
    meters = filter(None, (find_meter(name, piece.power_w) for name in model.origin.appliances))
    known_ns = [piece.time_ns[~np.isnan(piece.power_w[meter])] for meter in meters]
    return min((int(own[0]) for own in known_ns if len(own)), default=None)


def join_rows(pieces: list[Series], start_ns: int = -(2**62), end_ns: int = 2**62) -> Series:
    """Return the pieces as one series, with the rows from `start_ns` and before `end_ns`."""
    time_ns = np.concatenate([piece.time_ns for piece in pieces])
    rows = slice(*time_ns.searchsorted([start_ns, end_ns]))
    power_w = {
        name: np.concatenate([piece.power_w[name] for piece in pieces])[rows]
        for name in pieces[0].power_w
    }
    return Series(time_ns[rows], power_w, pieces[0].metadata)


def require_adaptable(model: saved.ModelMetadata, house: Series, purpose: str) -> dict[str, str]:
    """Return the meters to fine-tune on, or raise an error. `purpose` names the option."""
    if network_of(model.model).is_baseline:
        raise UserError(
            f"{purpose} fine-tunes a network's weights, and the model '{model.model}' has none. "
            "Use a network such as fcn."
        )
    meters = find_sub_meters(model, house, purpose)
    if max(np.count_nonzero(~np.isnan(house.power_w[meter])) for meter in meters.values()) < 2:
        raise UserError(
            f"{purpose}: these days have only one reading to learn from. Use more days."
        )
    return meters


def adapt(
    model: saved.ModelMetadata, predict: saved.Predictor, house: Series, meters: dict[str, str]
) -> tuple[saved.ModelMetadata, saved.Predictor]:
    """Return the model after fine-tuning on all of `house`, whose `meters` are by appliance."""
    origin, settings, unknown_w = model.origin, model.network, np.full(1, np.nan, "float32")
    columns = [house.power_w.get(meters.get(name, ""), unknown_w) for name in origin.appliances]
    truth_w = np.stack(np.broadcast_arrays(*columns), axis=1)
    fit = Fit(model.model, model.seed, Training(), origin.period_s, plugin=model.plugin)
    if isinstance(settings, saved.WindowSettings):
        (meter,), truth_w = meters.values(), truth_w[:, 0]
        fit = fit._replace(
            training=Training(recipe=settings.recipe, window=settings.window),
            threshold_w=_threshold_w(house.metadata, meter),
        )
    rows = Rows(house.time_ns // period_ns(origin.period_s), house.power_w[AGGREGATE], truth_w)
    name = house.metadata["house"]
    adaptation = import_module(f"{TRAINING_PACKAGE}.adaptation")  # this imports Keras
    adapted, record = adaptation.adapt(predict, fit, rows, f"fine-tuning on house {name}")
    if not record["fine_tuned"]:
        print(f"The model was not fine-tuned, because {record['reason']}.", file=sys.stderr)
        return model, predict
    is_simulated = origin.simulated or house.metadata["simulated"]
    origin = origin.model_copy(update={"houses": [*origin.houses, name], "simulated": is_simulated})
    # The errors in held-out houses were those of the model before it was fine-tuned.
    changes = {"origin": origin, "network": adapted.settings, "held_out": []}
    return model.model_copy(update=changes), adapted


def _threshold_w(metadata: SeriesMetadata, meter: str) -> float:
    return usable.find_house_rule(metadata, meter, metadata["period_s"]).threshold_w
