"""Stage: `houses.csv`, the characteristics that a study tests, for the houses that it scored."""

from pathlib import Path

import pandas as pd

from nilm_effects.analysis.scores import houses_of, labelled, read_scores
from nilm_effects.config import Dataset
from nilm_effects.datasets import characteristics
from nilm_effects.files import PUBLISHED
from nilm_effects.tables.frames import write_csv


def run(dataset: Dataset | None, terms: list[str] | None, scores: Path, houses: Path) -> None:
    """No data set means the paper's own table."""
    table = read_scores(scores)
    if dataset:
        homes = characteristics.of_dataset(dataset, houses_of(table), terms)
    else:
        homes = characteristics.read(PUBLISHED / "houses.csv", houses_of(table), terms)
    write_homes(homes, table, houses)


def write_homes(homes: pd.DataFrame, scores: pd.DataFrame, path: Path) -> None:
    write_csv(labelled(homes.rename_axis("house").reset_index(), scores), path)
