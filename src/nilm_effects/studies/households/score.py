"""This stage scores a study's predictions, and writes `scores.csv` and `left_out.csv`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects import metrics
from nilm_effects.activations import ActivationRule
from nilm_effects.analysis.signal_measures import measure_noise, uses_per_day
from nilm_effects.io.frames import write_csv
from nilm_effects.preprocessing.common_grid import common_period_ns, on_common_grid
from nilm_effects.preprocessing.metadata import PredictionMetadata, identify
from nilm_effects.preprocessing.predictions import (
    Predictions,
    list_predictions,
    read_prediction_metadata,
    read_predictions,
)
from nilm_effects.preprocessing.series import period_ns
from nilm_effects.preprocessing.usable import find_house_rule
from nilm_effects.studies.households.other_meters import OtherMeters

LEFT_OUT_COLUMNS = ["house", "appliance", "period_s", "reason"]
Durations = dict[str, dict[str, float]]  # the config's `min_on_s` and `min_off_s`, by those names


def run(
    durations_s: Durations, predictions: Path, series: list[Path], scores: Path, left_out: Path
) -> None:
    rows, reasons = score_files(list_predictions(predictions), durations_s, series)
    write_csv(pd.DataFrame(chain(*rows.values())), scores)
    write_csv(reasons, left_out)


def score_files(
    paths: list[Path], durations_s: Durations, series: Iterable[Path] = ()
) -> tuple[dict[Path, list[dict[str, Any]]], pd.DataFrame]:
    """Return each file's rows of `scores.csv`, and the table of those that were left out.

    `series` are the files of the test houses. Without them, the measures of noise are empty.
    """
    periods, groups, left_out, label = defaultdict(set), defaultdict(list), [], {}
    for path in paths:
        metadata = read_prediction_metadata(path)
        periods[metadata["appliance"]].add(metadata["period_s"])
        if metadata["simulated"]:
            label["simulated"] = True
        if metadata["left_out"]:
            left_out.append(identify(metadata) | {"reason": metadata["left_out"]})
        else:
            groups[metadata["house"], metadata["appliance"]].append(path)

    rows: dict[Path, list[dict[str, Any]]] = {path: [] for path in paths}
    other_meters = OtherMeters(series)
    for (_, appliance), group in groups.items():
        step_ns = common_period_ns(periods[appliance])
        predictions = list(map(read_predictions, group))
        scored = score_periods(predictions, step_ns, durations_s)
        for path, predicted, found in zip(group, predictions, scored, strict=True):
            noise = _measure_noise(predicted, other_meters)
            rows[path] = [row | noise | label for row in found]
    return rows, pd.DataFrame(left_out, columns=LEFT_OUT_COLUMNS).assign(**label)


def rule_of(metadata: PredictionMetadata, durations_s: Durations) -> ActivationRule:
    """Return the rule by which the uses in these predictions are counted."""
    rule = find_house_rule(metadata, metadata["appliance"], metadata["period_s"], **durations_s)
    return rule._replace(threshold_w=metadata["threshold_w"])


def _measure_noise(predicted: Predictions, other_meters: OtherMeters) -> dict[str, float]:
    power_w, others_w = predicted.power_w, other_meters.read(predicted)
    found = measure_noise(power_w["truth"], power_w["aggregate"], (others_w or {}).values())
    return dict.fromkeys(found, np.nan) if others_w is None else found


def score_periods(
    group: list[Predictions], common_ns: int, durations_s: Durations
) -> Iterator[list[dict[str, Any]]]:
    """Yield the rows of scores for each period of one house and appliance."""
    common = list(on_common_grid(group, common_ns))
    # All periods share the truth of the longest one, which is closest to the mean of the readings.
    truth_w = common[np.argmax([series.metadata["period_s"] for series in group])].get("truth")
    for series, coarse_w in zip(group, common, strict=True):
        metadata, power_w = series.metadata, series.power_w
        bins = series.time_ns // period_ns(metadata["period_s"])
        rule, rows = rule_of(metadata, durations_s), []
        constant_mae = np.abs(power_w["truth"] - metadata["constant_w"]).mean(dtype="float64")
        for fit in metadata["fits"]:
            column = fit["column"]
            scores = metrics.score(
                power_w["truth"],
                power_w[column],
                power_w["aggregate"],
                bins,
                metadata["period_s"],
                rule,
            )
            extra = {
                "mae_common": np.abs(coarse_w[column] - truth_w).mean() if coarse_w else np.nan,
                "common_period_s": common_ns / 1e9,
                "never_on": scores["predicted_activations"] == 0,
                "test_rows": len(bins),
                "threshold_w": rule.threshold_w,
                "constant_w": metadata["constant_w"],
                "constant_mae": constant_mae,
                "split": metadata["split"],
                "uses_per_day": uses_per_day(
                    scores["activations"], len(bins), metadata["period_s"]
                ),
            }
            rows.append(
                identify(metadata) | {"model": fit["model"], "seed": fit["seed"]} | scores | extra
            )
        yield rows
