"""Stage: `scores.csv` to `selection.csv`, and to the comparisons that stand beside it."""

from pathlib import Path

import pandas as pd

from nilm_effects.analysis.paired import compare_models, compare_periods
from nilm_effects.analysis.scores import read_scores, write_tables
from nilm_effects.analysis.selection import select
from nilm_effects.analysis.skill import skill
from nilm_effects.config import Method


def run(method: Method, scores: Path, selection: Path) -> None:
    scored = read_scores(scores)
    write_tables(tables_of(scored, method), scored, selection.parent)


def tables_of(scores: pd.DataFrame, method: Method) -> dict[str, pd.DataFrame]:
    return {
        "selection": select(scores, method),
        "comparisons": compare_models(scores),
        "periods": compare_periods(scores),
    } | skill(scores)
