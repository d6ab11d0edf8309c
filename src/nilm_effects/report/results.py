"""What the report is told about one study."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nilm_effects.analysis.scores import CASE
from nilm_effects.config import Dataset, Households, Method

ACRONYMS = ("mae", "rmse", "nrmse", "nde", "sae", "f1", "auroc")
PLANNED = ("detectable_pct", "target_pct", "houses_needed")


@dataclass(frozen=True)
class Run:
    """How a study that we trained was made."""

    study: Households
    dataset: Dataset
    scores: pd.DataFrame  # every column of scores.csv
    left_out: pd.DataFrame
    predictions: list[Path]
    inspections: list[dict[str, Any]]  # of each house


@dataclass(frozen=True)
class Results:
    name: str
    method: Method
    scores: pd.DataFrame  # as the analysis read them
    homes: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(repr=False)
    run: Run | None = None
    is_published: bool = False
    provenance: dict[str, Any] | None = field(default=None, repr=False)

    @property
    def simulated(self) -> bool:
        return "simulated" in self.scores

    @property
    def response(self) -> str:
        """As a sentence names it."""
        first, *rest = self.method.response.split("_")
        return " ".join([first.upper() if first in ACRONYMS else first, *rest])

    @cached_property
    def findings(self) -> pd.DataFrame:
        """With each row's planning."""
        found, keys = self.tables["findings"].astype({"model": object}), [*CASE, "model", "term"]
        planning = self.tables["planning"].filter([*keys, *PLANNED]).astype({"model": object})
        return found.merge(planning, "left", keys)

    @cached_property
    def leading(self) -> pd.DataFrame:
        """A row for each case and term: the selected model's, unless another's says more."""
        found = self.findings
        weight = found.verdict.map({"finding": 0, "lead": 1}).fillna(2)
        order = weight.sort_values(kind="stable").index
        return found.loc[order].drop_duplicates([*CASE, "term"]).sort_index()

    def rows(self, table: str, appliance: str, period_s: float) -> pd.DataFrame:
        rows = self.tables[table]
        return rows[(rows.appliance == appliance) & (rows.period_s == period_s)]
