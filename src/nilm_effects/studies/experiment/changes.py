"""Reads a house and makes an experiment's change to it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nilm_effects.config.households import Split
from nilm_effects.errors import UserError
from nilm_effects.models.plugins.plugin_worker import import_object
from nilm_effects.names import AGGREGATE, appliances
from nilm_effects.preprocessing.factors import CHANGES
from nilm_effects.preprocessing.factors.home import Home, seed_of
from nilm_effects.preprocessing.series import Series, read_series
from nilm_effects.preprocessing.split import LeftOut, find_rows, find_usable_meter
from nilm_effects.registry.factors import Level
from nilm_effects.studies.households.tasks import Recording, SeriesKey


def changes_readings(recording: Recording) -> bool:
    return bool(recording.function) or recording.variant.factor in CHANGES


def read_changed(
    recording: Recording,
    paths: Mapping[SeriesKey, Path],
    plan: Split,
    is_tested: bool,
    labelled_rows: int | None = None,
) -> Series:
    """Return a house's rows within the study's dates after the change, or raise LeftOut.

    The rows for training are changed without any test row, of the house or of its donor, having
    been read. So no factor, not even a user's own, can carry test rows into training. The first
    `labelled_rows` of an unseen test house are fine-tuned on, and so count as training rows.
    """
    series, variant = read_series(paths[recording.series]), recording.variant
    first, cut, end = find_rows(series, plan)
    if labelled_rows:
        cut = first + labelled_rows
    elif plan.split == "unseen_house":
        cut = first if is_tested else end
    home = _as_home(series, recording, first, cut, end if is_tested else cut)
    if not len(home.time_ns):
        raise LeftOut("it has no training rows")
    if recording.donor:
        home = replace(home, donor=_read_donor(recording, paths, plan, is_tested))
    own = recording.function and partial(_call_plugin, recording.function)
    home = (own or CHANGES[variant.factor])(home, variant.level)
    power_w = {AGGREGATE: home.aggregate_w.astype("float32"), **home.plugs_w}
    return Series(home.time_ns, power_w, series.metadata)


def _read_donor(
    recording: Recording, paths: Mapping[SeriesKey, Path], plan: Split, with_test_rows: bool
) -> Home:
    key, level = recording.donor, recording.variant.level
    assert key
    series = read_series(paths[key])
    if key.dataset != recording.series.dataset:  # which may have been recorded in other years
        plan = plan.model_copy(update={"start": None, "end": None})
    try:
        if isinstance(level, str):
            find_usable_meter(series.metadata, level)
        elif reason := series.metadata["unusable"]:
            raise LeftOut(reason)
        first, cut, end = find_rows(series, plan)
        if first == cut:
            raise LeftOut("it has no training rows")
    except LeftOut as reason:
        raise LeftOut(f"its donor, house {key.house}, cannot be used: {reason}") from None
    return _as_home(series, recording, first, cut, end if with_test_rows else cut)


def _as_home(series: Series, recording: Recording, first: int, cut: int, end: int) -> Home:
    """Return the rows from `first` to `end`, of which those from `cut` on are test rows."""
    series, house = series[first:end], series.metadata["house"]
    return Home(
        name=house,
        time_ns=series.time_ns,
        period_s=series.metadata["period_s"],
        aggregate_w=series.power_w[AGGREGATE],
        plugs_w={meter: series.power_w[meter] for meter in appliances(series.power_w)},
        first_test_row=cut - first,
        rng=np.random.default_rng(seed_of(house, recording.variant.factor)),
        location=recording.location,
    )


def _call_plugin(path: str, home: Home, level: Level) -> Home:
    """Call a user's factor. It gets copies of the readings, so that it cannot change the truth."""
    copy = replace(
        home,
        time_ns=home.time_ns.copy(),
        aggregate_w=home.aggregate_w.copy(),
        plugs_w={meter: power_w.copy() for meter, power_w in home.plugs_w.items()},
    )
    try:
        aggregate_w = np.asarray(import_object(path)(copy, level), "float32")
    except Exception as error:
        raise UserError(
            f"{path}: this factor failed in house {home.name} at the level {level!r}. "
            f"{type(error).__name__}: {error!s:.500}. It must take a home and a level, and return "
            "the new aggregate."
        ) from error
    if aggregate_w.shape != home.aggregate_w.shape or not np.isfinite(aggregate_w).all():
        raise UserError(
            f"{path}: this factor must return the new aggregate in watts, as one finite number for "
            f"each of the {len(home.aggregate_w)} rows of house {home.name}. Its result has the "
            f"shape {aggregate_w.shape}, and {np.count_nonzero(~np.isfinite(aggregate_w))} values "
            "that are NaN or infinite. A plug is NaN where it is unknown."
        )
    return home.with_aggregate(aggregate_w)
