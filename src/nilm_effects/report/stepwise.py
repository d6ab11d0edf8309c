"""The paper's method, case by case: its tables, histograms, equations and summary of signs."""

from typing import Any

import numpy as np
import pandas as pd

from nilm_effects.analysis.terms import INTERCEPT
from nilm_effects.analysis.transform import Transform
from nilm_effects.report import figures
from nilm_effects.report.cells import MINUS, Table, number, p_value, percent, text, words
from nilm_effects.report.results import Results


def homes(results: Results) -> Table | None:
    table = results.homes
    if not len(table.columns):
        return None

    def cell(value: Any) -> str:
        return (
            number(value)
            if pd.isna(value)
            else words(value)
            if isinstance(value, str)
            else f"{value:g}"
        )

    rows = [[house, *map(cell, values)] for house, *values in table.itertuples()]
    return Table("The houses", ["House", *map(words, table.columns)], rows)


def summary(results: Results) -> Table | None:
    rows = []
    effects = results.tables["effects"]
    for appliance, terms in results.tables["summary"].groupby("appliance", sort=False):
        kept = effects[effects.appliance == appliance]
        matter = [
            f"{words(row.term)} ({'+' if row.sign > 0 else MINUS}): "
            + ", ".join(
                f"{percent(effect.effect_pct)} at {effect.period_s:g} s"
                for effect in kept[kept.term == row.term].itertuples()
            )
            for row in terms[terms.matters].itertuples()
        ]
        others = ", ".join(map(words, sorted(terms.term[~terms.matters])))
        rows.append([words(appliance).capitalize(), "\n".join(matter) or "none", others or "none"])
    caption = f"Summary of signs, with each change in the {results.response} per unit"
    header = ["Appliance", "Kept at every period", "Not kept at every period"]
    return Table(caption, header, rows, labels=3) if rows else None


def case(
    results: Results, appliance: str, period_s: float, mae: pd.DataFrame, values: np.ndarray
) -> dict[str, Any]:
    """`values` are the responses that were regressed."""
    selection, effects, steps, diagnostics, fragility, stability = (
        results.rows(table, appliance, period_s)
        for table in ("selection", "effects", "steps", "diagnostics", "fragility", "stability")
    )
    name = results.response
    found = diagnostics.iloc[0]
    view: dict[str, Any] = {
        "scores": _scores(mae, selection.set_index("model")),
        "selection": _selection(found, bool(selection.mean_counts.dropna().all()), results),
        "note": text(found.note),
    }
    if pd.notna(found["transform"]):
        scale = Transform({"log": 0.0, "boxcox": found.boxcox_lambda}.get(found["transform"]))
        samples = {"MAE (W)" if name == "MAE" else name: values}
        if scale.power is not None:
            # The shift is left out, as it moves every house alike and can swamp their digits.
            label = f"{name}^λ / λ, λ = {scale.power:.2f}" if scale.power else f"ln({name})"
            samples[label] = scale.scaled(values)
        drawing = figures.histograms(samples, results.simulated)
        view["histograms"] = figures.Picture("distribution", drawing, _transform(found, results))
    if len(effects):
        view |= {
            "equation": _equation(effects, found, name),
            "effects": _effects(effects, found, name),
            "steps": _steps(steps),
            "fragility": _fragility(fragility.iloc[0]),
            "stability": _stability(stability),
        }
    return view


def _scores(mae: pd.DataFrame, selection: pd.DataFrame) -> Table:
    selection = selection.loc[mae.columns]
    header = [
        f"{model}{' (selected)' if row.selected else ' (beside it)' if row.analysed else ''}"
        for model, row in selection.iterrows()
    ]
    rows = [[house, *map(number, values)] for house, *values in mae.itertuples()]
    totals = [
        [name.capitalize(), *(number(value, digits) for value in selection[name])]
        for name, digits in (("wins", 0), ("median", 2), ("mean", 2))
    ]
    return Table("MAE in watts, by house", ["House", *header], rows, totals=totals)


def _selection(found: pd.Series, mean_counts: bool, results: Results) -> str:
    tests = found.filter(regex="^ks_").dropna()
    if tests.empty:
        return ""
    verdict = "none is" if mean_counts else "one is"
    return (
        f"Kolmogorov-Smirnov tests between the models give p = {', '.join(map(p_value, tests))}. "
        f"As {verdict} at or below {results.method.ks_alpha:g}, the mean "
        f"{'counts' if mean_counts else 'does not count'} in the selection."
    )


def _transform(found: pd.Series, results: Results) -> str:
    said = f"The {results.response} of {found.model} over houses, with its density. "
    said += f"Shapiro-Wilk p is {p_value(found.shapiro_p)}"
    if found["transform"] == "none":
        return f"{said}. No transform is applied."
    used = (
        "close enough to 0 to take the natural log"
        if found["transform"] == "log"
        else "used as it is"
    )
    return (
        f"{said}, below {results.method.shapiro_alpha:g}. Box-Cox gives λ = "
        f"{number(found.boxcox_lambda)}, {used}; p is then {p_value(found.shapiro_transformed_p)}."
    )


def _equation(effects: pd.DataFrame, found: pd.Series, name: str) -> str:
    scales = {"log": f"ln({name})", "none": name, "boxcox": f"({name}^λ {MINUS} 1) / λ"}
    left = scales[found["transform"]]
    intercept, *others = effects.itertuples()
    terms = "".join(
        f" {'+' if row.coefficient > 0 else MINUS} {abs(row.coefficient):.3g} "
        f"\u00d7 [{words(row.term)}]"
        for row in others
    )
    return f"{left} = {f'{intercept.coefficient:.3g}'.replace('-', MINUS)}{terms}"


def _effects(effects: pd.DataFrame, found: pd.Series, name: str) -> Table:
    rows = [
        [
            words(row.term),
            f"{row.coefficient:.3g}".replace("-", MINUS),
            p_value(row.p),
            percent(row.effect_pct),
        ]
        for row in effects[effects.term != INTERCEPT].itertuples()
    ]
    caption = (
        f"{'Terms kept' if rows else 'No term is kept'}: R² = {number(found.r2)}, Durbin-Watson = "
        f"{number(found.durbin_watson)}, {found.houses:g} houses"
    )
    where = "" if found["transform"] == "log" else ", at the mean house"
    return Table(caption, ["Term", "Coefficient", "p", f"{name} per unit{where}"], rows)


def _steps(steps: pd.DataFrame) -> Table:
    rows = [
        [
            str(row.step),
            words(row.dropped) if pd.notna(row.dropped) else "none",
            p_value(row.dropped_p),
            number(row.r2),
            number(row.durbin_watson),
        ]
        for row in steps.itertuples()
    ]
    header = ["Step", "Then dropped", "Its p", "R²", "Durbin-Watson"]
    return Table("Backward elimination", header, rows, labels=2)


def _fragility(found: pd.Series) -> str:
    said = []
    if found.r2 > 0:
        said.append(
            "With the houses shuffled, the whole procedure reaches this R² with probability "
            f"{p_value(found.permutation_p)}."
        )
    if pd.notna(found.q2):
        verdict = "better than" if found.q2 > 0 else "no better than"
        said.append(
            f"It predicts a house that it has not seen {verdict} the mean does "
            f"(Q² = {number(found.q2)})."
        )
    if pd.notna(found.influential_house):
        said.append(
            f"The model rests most on house {found.influential_house}, without which it keeps "
            f"{'no term' if found.terms_without_it == 'none' else words(found.terms_without_it)}."
        )
    return " ".join(said)


def _stability(terms: pd.DataFrame) -> Table | None:
    rows = [
        [
            words(row.term),
            text(row.dropped_without).replace(";", ",") or "none" if row.kept else "not kept",
            f"{row.kept_share:.0%}",
        ]
        for row in terms.itertuples()
    ]
    header = ["Term", "Houses that it is dropped without", "Kept in subsamples"]
    return Table("The selection again, on fewer houses", header, rows, labels=2) if rows else None
