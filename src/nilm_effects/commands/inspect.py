"""`nilm-effects inspect`: a row for each house and meter, and what would spoil a study."""

import sys

import pandas as pd

from nilm_effects.config import Dataset
from nilm_effects.datasets import find_house, is_simulated
from nilm_effects.datasets import table as table_format
from nilm_effects.datasets.load import houses_of, loaded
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
    houses, progress = houses_of(dataset), Progress("Inspecting")
    houses = [find_house(only, houses, str(dataset.path))] if only else houses
    rows, warnings, errors = [], passed_over(dataset), []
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


def passed_over(dataset: Dataset) -> list[str]:
    """A sentence, if a folder of tables holds others that no house takes."""
    files = table_format.passed_over(dataset) if dataset.format == "table" else []
    named = ", ".join(map(str, files[:5])) + ", ..." * (len(files) > 5)
    why = "A house is a .csv, .tsv or .parquet file, or a folder with such files directly in it."
    return [f"Not read: {named}. {why}"] * bool(files)


def _aligned(table: pd.DataFrame) -> str:
    shown = table.astype(object).assign(
        coverage=table.coverage.map("{:.1%}".format),
        period_s=table.period_s.map("{:g}".format, na_action="ignore"),
    )
    return shown.where(table.notna(), "-").to_string(index=False) + (
        f"\n\nCoverage, gaps and activations go by bins of {inspection.PERIOD_S} s, or of the "
        "aggregate's period. From `empty` on are the readings that each rule removes.\n"
    )
