"""Steps 2 to 5 of the paper's method, for the selected model of every case."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nilm_effects.analysis import stepwise, transform
from nilm_effects.analysis.scores import CASE, cases, labelled
from nilm_effects.analysis.selection import ks_tests
from nilm_effects.analysis.stepwise import INTERCEPT
from nilm_effects.config import Method

MODEL = [*CASE, "model", "response"]
COLUMNS = {
    "effects": [*MODEL, "transform", "term", "coefficient", "p", "effect_pct"],
    "steps": [*MODEL, "step", "terms", "dropped", "dropped_p", "r2", "durbin_watson"],
    "diagnostics": [
        *MODEL,
        *"houses shapiro_p boxcox_lambda shapiro_log_p transform shapiro_transformed_p".split(),
        *"r2 durbin_watson note".split(),
    ],
}


@dataclass
class Outcome:
    """What one case adds to the tables. `notes` says why anything is left out or empty."""

    diagnostics: dict[str, Any] = field(default_factory=dict)
    steps: list[dict[str, Any]] = field(default_factory=list)
    effects: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def regress(
    scores: pd.DataFrame, selection: pd.DataFrame, homes: pd.DataFrame, method: Method
) -> dict[str, pd.DataFrame]:
    """The tables `effects`, `steps`, `diagnostics` and `summary`."""
    chosen = selection[selection.selected].set_index(CASE).model.to_dict()
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in COLUMNS}
    for case, mae in cases(scores):
        model = chosen.get(tuple(case.values()))
        outcome = Outcome(diagnostics=ks_tests(mae.dropna()))
        if len(partial := mae.index[mae.isna().any(axis=1)]):
            outcome.notes.append(
                f"Left out of the selection, for lack of a model's score: {_houses(partial)}."
            )
        if model is None:
            outcome.notes.append("No selection: no house has a score for every model.")
        else:
            _regress_case(usable(mae[model], homes, outcome.notes), homes, method, outcome)
        about = case | {"model": model, "response": "mae"}
        rows["diagnostics"].append(about | outcome.diagnostics | {"note": " ".join(outcome.notes)})
        rows["steps"] += [about | row for row in outcome.steps]
        rows["effects"] += [about | row for row in outcome.effects]

    tables = {name: pd.DataFrame(rows[name], columns=COLUMNS[name]) for name in COLUMNS}
    ks = pd.DataFrame(rows["diagnostics"]).filter(regex="^ks_")
    figures = tables["diagnostics"]
    tables["diagnostics"] = pd.concat([figures[MODEL], ks, figures.drop(columns=MODEL)], axis=1)
    tables["summary"] = _summary(tables["effects"], tables["steps"], figures)
    return {name: labelled(table, scores) for name, table in tables.items()}


def usable(mae: pd.Series, homes: pd.DataFrame, notes: list[str]) -> pd.Series:
    """The scores of the houses that a regression can use."""
    homes = homes.loc[mae.index].dropna(axis=1, how="all")  # such a column is not tested
    for what, values in [("a score", mae), *homes.items()]:
        if len(lacking := mae.index[values.isna()]):
            notes.append(f"Left out of the regression, for lack of {what}: {_houses(lacking)}.")
    return mae[mae.notna() & homes.notna().all(axis=1)]


def _regress_case(mae: pd.Series, homes: pd.DataFrame, method: Method, out: Outcome) -> None:
    homes, values = homes.loc[mae.index], mae.to_numpy()
    out.diagnostics["houses"] = len(mae)
    varies = len(mae) > 1 and np.ptp(values) > 1e-9 * values.max()
    scale = transform.Transform()
    if len(mae) >= 3 and varies:
        scale, figures = transform.choose(values, method)
        out.diagnostics |= figures | {"transform": scale.name}
        if values.min() == 0:
            out.notes.append("An MAE of 0 has no logarithm, so the scores are not transformed.")

    terms = _terms(homes, out.notes)
    if terms is None:
        return
    if not varies:
        out.notes.append("No regression: every house has the same score.")
        return
    response = scale.scaled(values)
    steps = stepwise.backward(response, terms, method.stepwise_alpha)
    if steps[0].fit.rsquared > 1 - 1e-12:
        out.notes.append("No regression: the terms fit exactly, which leaves no error to test by.")
        return
    for number, step in enumerate(steps, start=1):
        dropped_p = step.fit.pvalues[1:].max() if step.dropped else np.nan
        drop = {"terms": "; ".join(step.terms), "dropped": step.dropped, "dropped_p": dropped_p}
        out.steps.append({"step": number} | drop | step.figures)
    out.diagnostics |= steps[-1].figures
    out.effects = _effects(steps[-1], scale, float(response.mean()))
    if any(np.isnan(row["effect_pct"]) for row in out.effects[1:]):
        out.notes.append("An effect has no percentage: one more unit is past the end of the scale.")


def _terms(homes: pd.DataFrame, notes: list[str]) -> pd.DataFrame | None:
    """The terms that these houses can test, or None with the reason in `notes`."""
    if not len(homes.columns):
        notes.append("No regression: there are no house characteristics. Give `characteristics`.")
        return None
    terms = stepwise.design(homes)
    constant = [name for name in homes if homes[name].nunique() < 2]
    # With few houses, terms coincide only for lack of houses, so they still count as wanted.
    twins = stepwise.redundant(terms)
    if len(terms.columns) - len(twins) + 2 > len(homes) or len(homes) < 3:
        wanted = len(terms.columns) + (len(constant) if len(homes) < 3 else 0)
        more = wanted + 2 - len(homes)
        notes.append(
            f"No regression: {wanted} term{'s' * (wanted != 1)} and an intercept need "
            f"{wanted + 2} houses, and this has {len(homes)}. Add at least {more} more "
            f"house{'s' * (more != 1)}, or test fewer `terms`."
        )
        return None
    if constant:
        notes.append(f"Not tested, being empty or the same in every house: {', '.join(constant)}.")
    if twins:
        notes.append(f"Not tested, as other terms determine them: {', '.join(twins)}.")
    return terms.drop(columns=twins) if len(terms.columns) else None


def _effects(step: stepwise.Step, scale: transform.Transform, mean: float) -> list[dict[str, Any]]:
    fit = step.fit
    intercept_p = fit.t_test((np.eye(len(fit.params))[:1], [-scale.shift])).pvalue
    rows = [(INTERCEPT, fit.params[0] + scale.shift, float(intercept_p), np.nan)]
    for term, coefficient, p in zip(step.terms, fit.params[1:], fit.pvalues[1:], strict=True):
        rows.append((term, coefficient, p, scale.effect_pct(coefficient, mean)))
    return [
        {"transform": scale.name, "term": term, "coefficient": a, "p": p, "effect_pct": percent}
        for term, a, p, percent in rows
    ]


def _summary(effects: pd.DataFrame, steps: pd.DataFrame, diagnostics: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 5: a term matters if it is kept, with one sign, at every period."""
    rows = []
    periods = diagnostics.appliance.value_counts()
    for appliance, taken in steps.groupby("appliance", sort=False):
        kept = effects[(effects.appliance == appliance) & (effects.term != INTERCEPT)]
        for term in dict.fromkeys([*kept.term, *taken.dropped.dropna()]):
            signs = np.sign(kept.coefficient[kept.term == term])
            matters = bool(abs(signs.sum()) == periods[appliance])
            sign = int(signs.iloc[0]) if matters else np.nan
            rows.append((appliance, term, len(signs), periods[appliance], matters, sign))
    return pd.DataFrame(rows, columns=["appliance", "term", "kept", "periods", "matters", "sign"])


def _houses(houses: pd.Index) -> str:
    return f"house{'s' * (len(houses) > 1)} {', '.join(houses)}"
