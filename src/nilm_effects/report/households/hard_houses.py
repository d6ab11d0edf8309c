"""The section "Why is this house hard?", which shows where the best model's error comes from."""

import pandas as pd

from nilm_effects.analysis.error_sources import ALPHA, LEAST_EXCESS, NONE
from nilm_effects.analysis.scores import CASE, cases
from nilm_effects.analysis.signal_measures import MEASURES
from nilm_effects.names import house_key
from nilm_effects.report import figures
from nilm_effects.report.formatting import case_name, fraction, label, number, shortened, words
from nilm_effects.report.households.accuracy import CASES_IN_A_PICTURE, where_tested
from nilm_effects.report.parts import (
    Bullets,
    Part,
    Picture,
    ReportTable,
    Section,
    number_column,
    text_column,
)
from nilm_effects.report.results import HouseholdsResults, TrainingResults

HOUSES_IN_A_PANEL = 12
POSSIBLE_FROM = 3  # times the share by chance, which an appliance that is often on cannot reach
MEANINGS = {
    "missed use": "the appliance ran, and the model predicted that it was off",
    "false use": "the appliance was off, and the model predicted that it ran",
    "wrong power": "the model found the use, but not its power",
    "standby": "the model correctly predicted off, but not the standby power",
}


def section(results: HouseholdsResults, run: TrainingResults) -> Section:
    errors, scores = (t.assign(house=t.house.map(house_key)) for t in (run.errors, run.scores))
    sentences, panels, tables = [], {}, []
    for case, mae in cases(results.scores):
        model, name = mae.mean().idxmin(), case_name(**case)
        mae_w = mae[model].dropna().sort_values(ascending=False, kind="stable")
        houses = _by_house(mae_w, *(_select(t, model, case) for t in (errors, scores)))
        sentences.append(_describe_hardest(houses, f"{name}, {model}"))
        panels[f"{name}, {model}"] = houses[list(MEANINGS)].mul(mae_w, axis=0)[:HOUSES_IN_A_PANEL]
        tables.append(Section(f"{name}, house by house", [_table(houses, model)], name))
    caption = (
        f"The MAE by source of error, {where_tested(results)}. Each panel shows up to "
        f"{HOUSES_IN_A_PANEL} houses, the hardest first."
    )
    if len(panels) > CASES_IN_A_PICTURE:
        caption += f" These are the first {CASES_IN_A_PICTURE} of {len(panels)} cases."
    shown = dict(list(panels.items())[:CASES_IN_A_PICTURE])
    parts: list[Part] = [
        "Each case is shown with the model that has the lowest mean MAE, and errors.csv has all "
        "models. Every test row's error has one of four sources. "
        + " ".join(f"{label(source)}: {meaning}." for source, meaning in MEANINGS.items()),
        Bullets("The hardest house in each case", shortened(sentences)),
        Picture("error sources", figures.error_sources(shown, results.simulated), caption),
        "Another metered appliance is named if more of the error falls into its running time than "
        f"chance would put there: by at least {fraction(LEAST_EXCESS)} of the MAE, and with "
        f"p < {ALPHA:g}. Without such a p-value, it is named as possible if it has "
        f"{POSSIBLE_FROM} times its share by chance. It may look like the target appliance, or "
        "hide it, or only be used at the same time as an unmetered load that does. Under “Example "
        "days”, you can see each house's worst days.",
        *tables,
    ]
    return Section("Why is this house hard?", parts)


def _select(table: pd.DataFrame, model: str, case: dict[str, object]) -> pd.DataFrame:
    return table[(table[[*CASE, "model"]] == [*case.values(), model]).all(axis=1)]


def _by_house(mae_w: pd.Series, errors: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Return each house's shares, its measures, and the row that is furthest above chance."""
    keys = mae_w.index.map(house_key)
    shares = errors.groupby(["house", "source"]).mae_share.sum().unstack()
    shares = shares.reindex(keys, columns=list(MEANINGS)).fillna(0)
    errors = errors.assign(excess=errors.mae_share - errors.chance_share)
    is_large = (errors.excess >= LEAST_EXCESS) & (errors.during != NONE)
    is_possible = is_large & (errors.mae_share >= POSSIBLE_FROM * errors.chance_share)
    named = errors[errors.above_chance | is_possible].sort_values(["above_chance", "excess"])
    largest = named.groupby("house").tail(1).set_index("house")
    houses = shares.join(largest[["source", "during", "mae_share", "chance_share", "above_chance"]])
    houses = houses.join(scores.groupby("house")[MEASURES].mean())
    return houses.set_axis(mae_w.index).assign(mae=mae_w)


def _describe_hardest(houses: pd.DataFrame, name: str) -> str:
    house = houses.iloc[0]
    text = f"{name}: house {house.name} has an MAE of {number(house.mae, 1)} W"
    if len(houses) > 1:
        text += f", and the median house has {number(houses.mae.median(), 1)} W"
    if not house.mae:
        return f"{text}."
    source = max(MEANINGS, key=house.get)
    text += f". The largest source is {source}, with {fraction(house[source])} of the error."
    if pd.isna(house.during):
        return f"{text} No other metered appliance is clearly associated with the error."
    doubt = "" if house.above_chance else " It happened too seldom to rule out a coincidence."
    return (
        f"{text} {label(house.source)} while the {words(house.during)} is on makes up "
        f"{fraction(house.mae_share)} of the error, where chance would give "
        f"{fraction(house.chance_share)}.{doubt}"
    )


def _table(houses: pd.DataFrame, model: str) -> ReportTable:
    named = [
        f"{'' if row.above_chance else 'possibly '}{words(row.during)} ({row.source})"
        if pd.notna(row.during)
        else ""
        for row in houses.itertuples()
    ]
    columns = [
        text_column("House", houses.index),
        number_column("MAE (W)", houses.mae),
        *(number_column(label(s), houses[s], fraction, "fraction") for s in MEANINGS),
        text_column("Associated appliance", named),
        number_column("Unmetered", houses.unmetered_pct / 100, fraction, "fraction"),
        number_column("Appliance to noise (dB)", houses.appliance_to_noise_db, _one_decimal),
        number_column("Uses per day", houses.uses_per_day, _one_decimal),
    ]
    caption = (
        f"The share of each source in the MAE of {model}, with the hardest house first. The last "
        "three columns describe the test rows themselves. The noise is the unmetered part of the "
        "aggregate's energy."
    )
    return ReportTable("error sources", caption, columns)


def _one_decimal(value: float) -> str:
    return number(value, 1)
