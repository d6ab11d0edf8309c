"""This stage writes `errors.csv`, which says where each model's error in each house comes from."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from nilm_effects.analysis.error_sources import ScoredRows, split_error
from nilm_effects.io.frames import write_csv
from nilm_effects.preprocessing.metadata import identify
from nilm_effects.preprocessing.predictions import Predictions, list_predictions, read_predictions
from nilm_effects.preprocessing.series import period_ns
from nilm_effects.studies.households.other_meters import OtherMeters, find_on_rows
from nilm_effects.studies.households.score import Durations, rule_of


def run(durations_s: Durations, predictions: Path, series: list[Path], errors: Path) -> None:
    other_meters, tables, is_simulated = OtherMeters(series), [], False
    for predicted in map(read_predictions, list_predictions(predictions)):
        is_simulated |= predicted.metadata["simulated"]
        if not predicted.metadata["left_out"]:
            tables.append(_explain(predicted, other_meters, durations_s))
    table = pd.concat(tables)
    write_csv(table.assign(simulated=True) if is_simulated else table, errors)


def _explain(
    predicted: Predictions, other_meters: OtherMeters, durations_s: Durations
) -> pd.DataFrame:
    """Return the rows of every model for one house, appliance and period."""
    metadata, by_model = predicted.metadata, defaultdict(list)
    for fit in metadata["fits"]:
        by_model[fit["model"]].append(predicted.power_w[fit["column"]])
    rows = ScoredRows(
        predicted.time_ns // period_ns(metadata["period_s"]),
        metadata["period_s"],
        predicted.power_w["truth"],
        rule_of(metadata, durations_s),
        find_on_rows(other_meters.read(predicted) or {}, metadata),
    )
    keys = identify(metadata)
    tables = {
        (*keys.values(), model): split_error(rows, seeds) for model, seeds in by_model.items()
    }
    return pd.concat(tables, names=[*keys, "model"]).reset_index([*keys, "model"])
