"""Stage: a house's readings to its cleaned series at one period."""

from pathlib import Path

from nilm_effects.config import Cleaning
from nilm_effects.datasets.cache import Cache
from nilm_effects.signals.resample import pieces
from nilm_effects.signals.series import write_pieces


def run(period_s: float, cleaning: Cleaning, readings: Path, series: Path) -> None:
    write_pieces(pieces(Cache(readings), period_s, cleaning), series)
