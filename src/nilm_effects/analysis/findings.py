"""Every characteristic's effect on the error, by one calibrated test and with nothing selected."""

from typing import Any

import numpy as np
import pandas as pd

from nilm_effects import names
from nilm_effects.analysis import planning
from nilm_effects.analysis.robust import ALPHA, Slopes, holm, slopes
from nilm_effects.analysis.samples import MODEL, Sample
from nilm_effects.analysis.scores import CASE
from nilm_effects.analysis.terms import column_of, invert, standardised
from nilm_effects.analysis.transform import percent
from nilm_effects.config import Method

# The columns in percent, and the changes in the log that they come from.
PERCENTS = {
    f"{name}{held}_pct": f"{name}{held}"
    for held in ("", "_use_fixed")
    for name in ("effect", "low", "high")
} | {"detectable_pct": "detectable", "target_pct": "target"}
FINDINGS = (
    "term effect_pct low_pct high_pct p p_adjusted supported p_study verdict "
    "effect_use_fixed_pct low_use_fixed_pct high_use_fixed_pct p_use_fixed use_fixed "
    "houses_use_fixed other_model holds reference houses freedom note case_note"
).split()
PLANNING = "term houses detectable_pct target_pct houses_needed".split()
NUMBERS = [
    *PERCENTS.values(),
    *"p p_adjusted p_use_fixed freedom freedom_per_house pooled_error least_houses".split(),
    *("effect_before", "cut_by_score", "houses_use_fixed"),
]


def find(samples: list[Sample], method: Method) -> dict[str, pd.DataFrame]:
    """The tables `findings` and `planning`."""
    rows = [row for sample in samples for row in _case(sample.positive(), method)]
    table = pd.DataFrame(
        rows, columns=[*MODEL, "term", "reference", "houses", "note", "case_note", *NUMBERS]
    )
    table = table.astype(dict.fromkeys(NUMBERS, float) | {"houses": int, "note": "str"})
    table["p_study"] = holm(table.p.to_numpy())
    table["supported"] = table.p_adjusted < ALPHA
    table["verdict"], table["use_fixed"] = _verdicts(table), _with_use_fixed(table)
    table[["other_model", "holds"]] = _under_the_other(table)

    alpha = ALPHA / max(table.p.count(), 1)  # what the smallest p of the study must be below
    table["detectable"] = planning.detectable(table, table.houses.to_numpy(), alpha)
    table["houses_needed"] = planning.houses_needed(table, alpha)
    table = table.assign(**{name: percent(table[log]) for name, log in PERCENTS.items()})
    vast = table.p.notna() & table.high_pct.isna()
    table.loc[vast, "note"] += " One unit is too large a step for a percentage: rescale the column."
    table["note"] = table.note.str.strip()
    tested = table[table.p.notna()]
    return {"findings": table[[*MODEL, *FINDINGS]], "planning": tested[[*MODEL, *PLANNING]]}


def _case(sample: Sample, method: Method) -> list[dict[str, Any]]:
    design, about = sample.design, sample.about | {"houses": len(sample.values)}
    refused = design.terms if sample.about["model"] else design.untested
    untested = dict.fromkeys(refused, sample.refusal) if sample.refusal else {}
    rows = {
        term: {"note": f"Not tested: {why}."} for term, why in (design.untested | untested).items()
    }
    notes = list(sample.notes)
    if not sample.refusal:
        rows = _tests(sample, method, notes) | rows
    about["case_note"] = " ".join(notes)
    return [about | row | {"term": term} for term, row in rows.items()]


def _tests(sample: Sample, method: Method, case_notes: list[str]) -> dict[str, dict[str, Any]]:
    terms, logs = sample.design.terms, np.log(sample.values.to_numpy())
    x = terms.to_numpy()
    tangled = terms.columns.isin(sample.design.tangled)
    found = slopes(x, logs)
    figures = _figures(found, "") | {
        "p_adjusted": holm(np.where(tangled, np.nan, found.p)),
        "freedom": found.freedom,
        "freedom_per_house": found.freedom_per_house,
        "pooled_error": found.pooled_error,
    }
    figures |= _holding_use(x, logs, sample.use, case_notes)

    rows: dict[str, dict[str, Any]] = {}
    for j, term in enumerate(terms):
        twins = " or ".join(sample.design.twins.get(term, ()))
        if tangled[j]:
            rows[term] = {"note": f"Not tested: these houses cannot tell it from {twins}."}
            continue
        notes = [f"These houses cannot tell it from {twins}."] if twins else []
        if found.rests_on[j].any():
            alone = names.listed(terms.index[found.rests_on[j]])
            notes.append(
                f"No interval: it rests on {alone} alone, and one house cannot show how much "
                "houses of its kind vary."
            )
        elif np.isnan(found.error[j]):
            notes.append("No interval: the terms fit exactly, which leaves no error to test by.")
        rows[term] = {name: values[j] for name, values in figures.items()} | {
            "target": planning.target(term, x[:, j], method.target_pct),
            "reference": sample.design.references.get(column_of(term)),
            "cut_by_score": sample.cut_by_score,
            "least_houses": x.shape[1] + 2,
            "note": " ".join(notes),
        }
    return rows


def _holding_use(
    x: np.ndarray, logs: np.ndarray, use: pd.DataFrame, notes: list[str]
) -> dict[str, np.ndarray]:
    """Each term's figures again, with the logs of the mean power and the activations as terms.

    Mean power alone also varies with the make, and so holds too little of the use fixed.
    """
    if use.mean_power.isna().all():
        return {}
    used = (use.mean_power > 0).to_numpy()
    if not used.all():
        unused = names.listed(use.index[~used])
        notes.append(f"Left out with use held fixed, for lack of a mean power above 0: {unused}.")
    both = np.c_[x[used], np.log(use.mean_power[used])]
    varies = (both != both[:1]).any(axis=0)
    if used.sum() < varies.sum() + 2 or not varies.any():
        notes.append("Use cannot be held fixed: that needs more houses.")
        return {}
    if not _can_be_fitted(both[:, varies]):
        notes.append("Use cannot be held fixed: these houses cannot tell it from the terms.")
        return {}
    both, counts = both[:, varies], use.activations[used]
    if (counts >= 0).all() and _can_be_fitted(more := np.c_[both, np.log1p(counts)]):
        both = more
    found = slopes(both, logs[used])
    if np.isnan(found.error).all():
        notes.append("With use held fixed the fit is exact, which leaves no error to test by.")
    position = np.cumsum(varies) - 1
    figures = _figures(found, "_use_fixed") | {
        "houses_use_fixed": np.full(both.shape[1], used.sum())
    }
    if (before := x[used][:, varies[:-1]]).size:  # the same houses, so that only use differs
        figures["effect_before"] = np.r_[slopes(before, logs[used]).estimate, np.nan]
    return {name: np.where(varies, values[position], np.nan) for name, values in figures.items()}


def _can_be_fitted(terms: np.ndarray) -> bool:
    x = standardised(terms)
    return len(x) > x.shape[1] and bool(invert((x.T @ x)[None])[1].all())


def _figures(found: Slopes, suffix: str) -> dict[str, np.ndarray]:
    figures = zip(
        ("effect", "low", "high", "p"), (found.estimate, *found.interval, found.p), strict=True
    )
    return {name + suffix: values for name, values in figures}


def _verdicts(table: pd.DataFrame) -> np.ndarray:
    verdicts = {
        "untested": table.p.isna(),
        "finding": table.p_study < ALPHA,
        "lead": table.supported,
        # Houses that were left out for their score may be just the ones that show an effect.
        "ruled_out": (np.maximum(-table.low, table.high) < table.target.abs())
        & (table.cut_by_score == 0),
    }
    return np.select(list(verdicts.values()), list(verdicts), "undecided")


def _with_use_fixed(table: pd.DataFrame) -> np.ndarray:
    """An effect vanishes only if the new interval holds no effect and does not hold the old one."""
    clear, same_way = table.p_use_fixed < ALPHA, table.effect * table.effect_use_fixed > 0
    unchanged = table.effect_before.between(table.low_use_fixed, table.high_use_fixed)
    smaller = table.effect_use_fixed.abs() < table.effect_before.abs()
    verdicts = {
        "": table.p_use_fixed.isna() | ~table.supported,
        "shrinks": clear & same_way & smaller & ~unchanged,
        "survives": clear & same_way,
        "unclear": unchanged | (table.effect * table.effect_before <= 0),
        "reverses": clear,
    }
    return np.select(list(verdicts.values()), list(verdicts), "vanishes")


def _under_the_other(table: pd.DataFrame) -> pd.DataFrame:
    """Whether a supported effect holds under the first other model that its case analyses.

    It fails only if the other's interval leaves it out.
    """
    pairs = table.reset_index().merge(table, on=[*CASE, "term"], suffixes=("", "_other"))
    pairs = pairs[(pairs.model != pairs.model_other) & pairs.model_other.notna() & pairs.supported]
    pairs = pairs.drop_duplicates("index").set_index("index")
    verdicts = {
        "holds": (pairs.p_other < ALPHA) & (pairs.effect * pairs.effect_other > 0),
        "fails": (pairs.effect < pairs.low_other) | (pairs.effect > pairs.high_other),
    }
    pairs["holds"] = np.select(list(verdicts.values()), list(verdicts), "unclear")
    return pairs[["model_other", "holds"]].reindex(table.index)
