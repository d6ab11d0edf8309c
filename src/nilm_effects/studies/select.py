"""Stage: `scores.csv` to `selection.csv`."""

from pathlib import Path

from nilm_effects.analysis.scores import read_scores
from nilm_effects.analysis.selection import select
from nilm_effects.config import Method
from nilm_effects.tables.frames import write_csv


def run(method: Method, scores: Path, selection: Path) -> None:
    write_csv(select(read_scores(scores), method), selection)
