"""Step 3 of the paper's method: ordinary least squares with backward elimination."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.stattools import durbin_watson

INTERCEPT = "intercept"


class Step(NamedTuple):
    terms: list[str]  # without the intercept, which is the fit's first column
    fit: Any  # statsmodels' results
    dropped: str | None

    @property
    def figures(self) -> dict[str, float]:
        r2 = float(self.fit.rsquared) if self.terms else 0.0
        return {"r2": r2, "durbin_watson": float(durbin_watson(self.fit.resid))}


def design(homes: pd.DataFrame) -> pd.DataFrame:
    """A column for each number, and one for each level but the most frequent. None is constant."""
    terms = {}
    for name, values in homes.items():
        if values.nunique() < 2:
            continue
        if pd.api.types.is_numeric_dtype(values):
            terms[name] = values
        else:
            for level in sorted(set(values) - {values.mode().iloc[0]}):
                terms[f"{name}={level}"] = values == level
    return pd.DataFrame(terms, homes.index, dtype=float)


def redundant(terms: pd.DataFrame) -> list[str]:
    """The terms that are linear combinations of earlier ones, which no fit can tell apart."""
    standard = (terms - terms.mean()) / terms.std()
    kept: list[str] = []
    for name in terms:
        if np.linalg.matrix_rank(standard[[*kept, name]], rtol=1e-9) > len(kept):
            kept.append(name)
    return [name for name in terms if name not in kept]


def backward(response: np.ndarray, terms: pd.DataFrame, alpha: float) -> list[Step]:
    """Drops the term with the largest p-value until all are below `alpha`."""
    steps, kept = [], list(terms.columns)
    while True:
        fit = OLS(response, np.c_[np.ones(len(terms)), terms[kept]]).fit(method="qr")
        p = fit.pvalues[1:]
        worst = kept[int(p.argmax())] if kept and p.max() >= alpha else None
        steps.append(Step(kept, fit, worst))
        if worst is None:
            return steps
        kept = [name for name in kept if name != worst]
