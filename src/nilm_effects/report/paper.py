"""Our figures beside the household paper's."""

import numpy as np
import pandas as pd

from nilm_effects.analysis.scores import CASE
from nilm_effects.files import PUBLISHED
from nilm_effects.names import house_key
from nilm_effects.report.cells import Table, case_name, number, percent, words
from nilm_effects.report.results import Results
from nilm_effects.tables.frames import read_csv

DIAGNOSTICS = {
    "ks_dae_s2p": "KS p, dae and s2p",
    "ks_dae_s2s": "KS p, dae and s2s",
    "ks_s2p_s2s": "KS p, s2p and s2s",
    "shapiro_p": "Shapiro-Wilk p",
    "boxcox_lambda": "Box-Cox λ",
    "shapiro_log_p": "Shapiro-Wilk p, log",
}


def printed(results: Results) -> list[Table]:
    """For the `published` study: what we compute from the paper's scores, and what it prints."""
    effects = _beside(results.tables["effects"], "printed_effects.csv", [*CASE, "term"])
    in_log2 = effects.coefficient.where(effects["transform"] == "log") / np.log(2)
    coefficients = [
        [
            case_name(row.appliance, row.period_s),
            words(row.term),
            *map(number, (row.coefficient, log2, row.coefficient_printed)),
            *map(percent, (row.effect_pct, row.effect_pct_printed)),
        ]
        for row, log2 in zip(effects.itertuples(), in_log2, strict=True)
    ]
    diagnostics = _beside(results.tables["diagnostics"], "printed_diagnostics.csv", CASE)
    tests = [
        [
            case_name(row.appliance, row.period_s),
            f"{row.model} ({row.model_printed})",
            *(f"{number(row[name])} ({number(row[f'{name}_printed'])})" for name in DIAGNOSTICS),
        ]
        for _, row in diagnostics.iterrows()
    ]
    header = ["Case", "Term", "Ours, ln", "Ours, log₂", "Printed", "Our effect", "Printed effect"]
    return [
        Table("Coefficients and effects", header, coefficients, labels=2),
        Table(
            "Selections and tests, with the printed figure in brackets",
            ["Case", "Model", *DIAGNOSTICS.values()],
            tests,
            labels=2,
        ),
    ]


def with_published(scores: pd.DataFrame) -> pd.DataFrame:
    """Adds `mae_printed`, where the paper has that house, case and model."""
    keyed = scores.assign(name=scores.house, house=scores.house.map(house_key))
    found = _beside(keyed, "mae.csv", ["house", *CASE, "model"], how="left")
    return found.assign(house=found.pop("name"))


def _beside(ours: pd.DataFrame, file: str, on: list[str], how: str = "outer") -> pd.DataFrame:
    theirs = read_csv(PUBLISHED / file).astype({"period_s": float})
    both = ours.astype({"period_s": float}).reset_index(drop=True).reset_index()
    both = both.merge(theirs, how, on, suffixes=("", "_printed"))
    return both.sort_values("index", kind="stable").drop(columns="index")
