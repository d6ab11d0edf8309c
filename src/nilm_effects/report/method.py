"""The paper's method, case by case: its tables, histograms, equations and summary of signs."""

from typing import Any

import pandas as pd

from nilm_effects.analysis.regression import usable
from nilm_effects.analysis.stepwise import INTERCEPT
from nilm_effects.analysis.transform import Transform
from nilm_effects.report import figures
from nilm_effects.report.cells import MINUS, Table, number, p_value, percent, words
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
    caption = "Summary of signs: + goes with a larger error, and each percentage is per unit"
    header = ["Appliance", "Kept at every period", "Not kept at every period"]
    return Table(caption, header, rows, labels=3) if rows else None


def case(results: Results, appliance: str, period_s: float, mae: pd.DataFrame) -> dict[str, Any]:
    selection, effects, steps, diagnostics = (
        results.rows(table, appliance, period_s)
        for table in ("selection", "effects", "steps", "diagnostics")
    )
    found = diagnostics.iloc[0]
    view = {
        "scores": _scores(mae, selection.set_index("model")),
        "selection": _selection(found, bool(selection.mean_counts.all()), results),
        "note": found.note if isinstance(found.note, str) else "",
    }
    if pd.notna(found["transform"]):
        values = usable(mae[found.model], results.homes, []).to_numpy()
        scale = Transform({"log": 0.0, "boxcox": found.boxcox_lambda}.get(found["transform"]))
        samples = {"MAE (W)": values}
        if scale.power is not None:
            # The shift is left out, as it moves every house alike and can swamp their digits.
            label = f"MAE^λ / λ, λ = {scale.power:.2f}" if scale.power else "ln(MAE)"
            samples[label] = scale.scaled(values)
        address = figures.histograms(samples, results.simulated)
        view["histograms"] = figures.Picture(address, _transform(found, results))
    if len(effects):
        view |= {
            "equation": _equation(effects, found),
            "effects": _effects(effects, found),
            "steps": _steps(steps),
        }
    return view


def _scores(mae: pd.DataFrame, selection: pd.DataFrame) -> Table:
    selection = selection.loc[mae.columns]
    rows = [
        [
            f"{model} (selected)" if row.selected else model,
            *map(number, mae[model]),
            str(row.wins),
            number(row["median"]),
            number(row["mean"]),
        ]
        for model, row in selection.iterrows()
    ]
    marked = int(selection.selected.argmax()) if selection.selected.any() else None
    return Table(
        "MAE in watts, by house", ["Model", *mae.index, "Wins", "Median", "Mean"], rows, marked
    )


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
    text = f"The MAE of {found.model} over houses, with its density. "
    text += f"Shapiro-Wilk p is {p_value(found.shapiro_p)}"
    if found["transform"] == "none":
        return f"{text}. No transform is applied."
    used = (
        "close enough to 0 to take the natural log"
        if found["transform"] == "log"
        else "used as it is"
    )
    return (
        f"{text}, below {results.method.shapiro_alpha:g}. Box-Cox gives λ = "
        f"{number(found.boxcox_lambda)}, {used}; p is then {p_value(found.shapiro_transformed_p)}."
    )


def _equation(effects: pd.DataFrame, found: pd.Series) -> str:
    left = {"log": "ln(MAE)", "none": "MAE", "boxcox": f"(MAE^λ {MINUS} 1) / λ"}[found["transform"]]
    intercept, *others = effects.itertuples()
    terms = "".join(
        f" {'+' if row.coefficient > 0 else MINUS} {abs(row.coefficient):.3g} "
        f"\u00d7 [{words(row.term)}]"
        for row in others
    )
    return f"{left} = {f'{intercept.coefficient:.3g}'.replace('-', MINUS)}{terms}"


def _effects(effects: pd.DataFrame, found: pd.Series) -> Table:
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
    return Table(caption, ["Term", "Coefficient", "p", f"MAE per unit{where}"], rows)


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
