"""From the houses' characteristics to the columns of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nilm_effects import names
from nilm_effects.config import Method
from nilm_effects.errors import UserError, suggest

INTERCEPT = "intercept"
MAX_TERMS = 200


@dataclass(frozen=True)
class Design:
    """What a set of houses can test."""

    terms: pd.DataFrame  # by house; no columns where there is a `refusal`
    untested: dict[str, str] = field(default_factory=dict)  # the reason, by term or characteristic
    twins: dict[str, list[str]] = field(default_factory=dict)  # by term: the untested that equal it
    refusal: str | None = None  # why there is no regression at all
    references: dict[str, str] = field(default_factory=dict)  # by category: the level with no term


def column_of(term: str) -> str:
    """The characteristic behind `dwelling_type=flat` or `occupants^2`."""
    return term.partition("=")[0].removesuffix("^2")


def columns(homes: pd.DataFrame, squared: Sequence[str], seen: pd.DataFrame) -> pd.DataFrame:
    """The terms that vary among the `seen` houses, for `homes`.

    A category has a term for each level but the most frequent. A square is taken about the mean,
    so that the plain term stays the slope at the mean house.
    """
    terms = {}
    for name, values in seen.items():
        if values.nunique() < 2:
            continue
        if not pd.api.types.is_numeric_dtype(values):
            for level in sorted(set(values) - {_reference(values)}):
                terms[f"{name}={level}"] = homes[name] == level
            continue
        terms[name] = homes[name]
        if values.nunique() > 2 and {"all", names.key(name)} & set(map(names.key, squared)):
            terms[f"{name}^2"] = (homes[name] - values.mean()) ** 2
    return pd.DataFrame(terms, homes.index, dtype=float)


def design(homes: pd.DataFrame, squared: Sequence[str] = ()) -> Design:
    """A column of `homes` is either whole or empty."""
    if refusal := _plain_refusal(homes):
        return Design(homes[[]], dict.fromkeys(homes, refusal), refusal=refusal)
    terms = columns(homes, squared, homes)
    constant = "it is empty or the same in every house"
    untested = {name: constant for name in homes if homes[name].nunique() < 2}
    x = standardised(terms.to_numpy())
    (inverse,), (entered,) = invert((x.T @ x)[None])
    if len(homes) <= entered.sum():
        refusal = _too_few(list(terms), len(homes))
        return Design(homes[[]], dict.fromkeys(terms, refusal) | untested, refusal=refusal)

    twins: dict[str, list[str]] = {}
    for position in np.flatnonzero(~entered):
        term = terms.columns[position - 1]
        parts = list(terms.columns[np.abs(inverse @ x.T @ x[:, position])[1:] > 1e-3])
        untested[term] = f"it follows from {' and '.join(parts)} in these houses"
        if len(parts) == 1:
            twins.setdefault(parts[0], []).append(term)
    refusal = None if entered[1:].any() else "no characteristic differs between the houses"
    categories = homes.select_dtypes(exclude="number").dropna(axis=1).items()
    references = {name: _reference(levels) for name, levels in categories}
    return Design(terms.loc[:, entered[1:]], untested, twins, refusal, references)


def _reference(levels: pd.Series) -> str:
    return str(levels.mode().iloc[0])


def _plain_refusal(homes: pd.DataFrame) -> str | None:
    """Why there is no regression, where that is plain before any term is made."""
    if not len(homes.columns):
        return "there are no house characteristics to go by"
    if len(homes) < 3:
        return _too_few(list(homes), len(homes))
    widths = homes.select_dtypes(exclude="number").nunique() - 1
    count = widths.clip(lower=0).sum() + homes.select_dtypes("number").shape[1]
    if count > MAX_TERMS:
        most = f" ({widths.idxmax()} alone has {widths.max()})" if widths.max() > 1 else ""
        return f"{count} terms{most} are over the limit of {MAX_TERMS}. Test fewer `terms`"
    return None


def _too_few(terms: list[str], houses: int) -> str:
    widths = pd.Series(map(column_of, terms)).value_counts()
    most = f" ({widths.index[0]} alone has {widths.iloc[0]})" if widths.iloc[0] > 2 else ""
    return (
        f"{names.counted(len(terms), 'term')}{most} and an intercept need {len(terms) + 2} houses, "
        f"and this has {houses}. Add at least "
        f"{names.counted(len(terms) + 2 - houses, 'more house')}, or test fewer `terms`"
    )


def check_names(method: Method, homes: pd.DataFrame) -> None:
    """Refuses a `squared` or a `target_pct` that names no characteristic of `homes`."""
    numeric = list(homes.select_dtypes("number"))
    levels = homes.drop(columns=numeric).items()
    terms = [*homes, *(f"{name}={level}" for name, of in levels for level in of.dropna().unique())]
    for key, given, valid, what in (
        ("squared", method.squared, numeric, "numeric characteristic"),
        ("target_pct", method.target_pct, terms, "term"),
    ):
        for name in given:
            if names.key(name) not in ("all", *map(names.key, valid)):
                choices = suggest(name, valid)
                raise UserError(f"{key}: the study tests no {what} '{name}'. {choices}")


def standardised(terms: np.ndarray) -> np.ndarray:
    """An intercept, then each term about its mean. Every column has length 1, or is all 0."""
    x = np.c_[np.ones(len(terms)), terms - terms[:1]]
    x[:, 1:] -= x[:, 1:].mean(axis=0)
    for norm in (np.inf, 2):  # in two steps, as the square of a large value overflows
        x /= np.maximum(np.linalg.norm(x, norm, axis=0), np.finfo(float).tiny)
    return x


def invert(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of each X'X in a stack, by the sweep operator, and the columns that entered it.

    X is `standardised`. A column that earlier ones determine stays out, with zeros in the inverse.
    """
    swept, entered = products.copy(), np.zeros(products.shape[:2], bool)
    for j in range(products.shape[1]):
        enters = entered[:, j] = swept[:, j, j] > 1e-9
        pivot = np.where(enters, swept[:, j, j], np.inf)
        column = swept[:, j] / pivot[:, None]
        swept -= swept[:, j, :, None] * column[:, None]
        swept[:, j] = swept[:, :, j] = column
        swept[:, j, j] = -1 / pivot
    return -swept, entered
