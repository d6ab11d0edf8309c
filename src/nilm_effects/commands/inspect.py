"""`nilm-effects inspect`: a row for each house and meter, and what would spoil a study."""

import sys

import pandas as pd

from nilm_effects.config import Dataset
from nilm_effects.datasets import find_house, format_of, is_simulated
from nilm_effects.datasets.load import loaded
from nilm_effects.errors import UserError
from nilm_effects.progress import Progress
from nilm_effects.signals import inspection
from nilm_effects.tables.frames import as_csv

COLUMNS = [
    *"house meter power first last readings period_s coverage gaps longest_gap_h".split(),
    *("activations", "frozen_stretches", *inspection.RULES),
]


def inspect(dataset: Dataset, only: str | None, csv: bool) -> None:
    """A house that cannot be read is an error, once the others have been shown."""
    houses, progress = format_of(dataset).houses(dataset), Progress("Inspecting")
    houses = [find_house(only, houses, str(dataset.path))] if only else houses
    rows, warnings, errors = [], [], []
    for done, house in enumerate(houses, start=1):
        try:
            with loaded(dataset, house) as readings:
                found = inspection.inspect(readings, dataset.cleaning)
        except UserError as error:
            errors.append(str(error))
        else:
            rows += [{"house": house.name} | row for row in found["meters"]]
            warnings += [
                f"House {house.name}: {' '.join(filter(None, said))}" for said in found["warnings"]
            ]
        progress.reached(done / len(houses))

    if rows:
        table = pd.DataFrame(rows, columns=COLUMNS).astype(
            {"gaps": "Int64", "activations": "Int64"}
        )
        table = table.assign(simulated=True) if is_simulated(dataset) else table
        print(as_csv(table) if csv else _aligned(table), end="")
        said = ["", *warnings] if warnings else ["", "Nothing was found that would spoil a study."]
        print(*said, sep="\n", file=sys.stderr if csv else sys.stdout)
    if errors:
        raise UserError("\n".join(errors))


def _aligned(table: pd.DataFrame) -> str:
    shown = table.astype(object).assign(
        coverage=table.coverage.map("{:.1%}".format),
        period_s=table.period_s.map("{:g}".format, na_action="ignore"),
    )
    return shown.where(table.notna(), "-").to_string(index=False) + (
        f"\n\nCoverage, gaps and activations go by bins of {inspection.PERIOD_S} s or the meter's "
        "own period. From `empty` on are the readings that each data rule removes.\n"
    )
