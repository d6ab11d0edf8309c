"""Stage: a house's files to its cache of readings."""

from pathlib import Path

from nilm_effects.config import Source
from nilm_effects.datasets import House
from nilm_effects.datasets.load import load


def run(source: Source, house: House, readings: Path) -> None:
    load(source, house, readings)
