"""Stage: the selected models' scores to the regression's tables, written beside `selection.csv`."""

from pathlib import Path

from nilm_effects.analysis.regression import regress
from nilm_effects.analysis.scores import houses_of, read_scores
from nilm_effects.config import Method
from nilm_effects.datasets import characteristics
from nilm_effects.tables.frames import read_csv, write_csv


def run(method: Method, scores: Path, houses: Path, selection: Path) -> None:
    table = read_scores(scores)
    homes = characteristics.read(houses, houses_of(table), None)
    for name, frame in regress(table, read_csv(selection), homes, method).items():
        write_csv(frame, selection.with_name(f"{name}.csv"))
