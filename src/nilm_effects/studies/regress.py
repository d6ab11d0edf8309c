"""Stage: the selected models' scores to the regression's tables, written beside `selection.csv`."""

from pathlib import Path

import pandas as pd

from nilm_effects.analysis.regression import regress
from nilm_effects.analysis.scores import read_scores
from nilm_effects.config import Method
from nilm_effects.tables.frames import read_csv, write_csv


def run(method: Method, scores: Path, homes: Path, selection: Path) -> None:
    tables = regress(read_scores(scores), read_csv(selection), pd.read_parquet(homes), method)
    for name, frame in tables.items():
        write_csv(frame, selection.with_name(f"{name}.csv"))
