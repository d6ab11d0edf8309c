"""This stage loads the characteristics that a study tests, for the houses that it scored."""

from functools import partial
from pathlib import Path

from nilm_effects.analysis.scores import houses_of, labelled, read_scores
from nilm_effects.analysis.signal_measures import load_terms, measures_by_house
from nilm_effects.config.datasets import Dataset
from nilm_effects.datasets import characteristics
from nilm_effects.files import PUBLISHED, atomic_write
from nilm_effects.io.frames import write_csv


def run(
    dataset: Dataset | None, terms: list[str] | None, scores: Path, houses: Path, homes: Path
) -> None:
    """Write the characteristics of the data set, or without one those of the household paper.

    `houses` is a CSV file for the user. Later stages read the Parquet file `homes`, in which a
    category such as 1988 does not turn into a number.
    """
    scored = read_scores(scores)
    if dataset:
        load = partial(characteristics.load, dataset, houses_of(scored))
        table = load_terms(terms, load, measures_by_house(scored))
    else:
        table = characteristics.read(PUBLISHED / "houses.csv", houses_of(scored), terms)
    write_csv(labelled(table.reset_index(names="house"), scored), houses)
    with atomic_write(homes) as scratch:
        table.to_parquet(scratch, index=True)
