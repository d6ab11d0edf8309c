"""Figures and names as a reader sees them."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import pandas as pd

UNKNOWN = "\u2013"
MINUS = "\u2212"


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # how many columns on the left are text
    name: str = ""  # for its files, where the caption's first words will not do
    totals: Sequence[list[str]] = ()  # rows that stay at the foot


def number(value: float, digits: int = 2) -> str:
    return UNKNOWN if pd.isna(value) else f"{value:.{digits}f}".replace("-", MINUS)


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value, 3)


def p_is(value: float) -> str:
    return f"p {'' if value < 0.001 else '= '}{p_value(value)}"


def percent(value: float) -> str:
    """With two digits however small it is, since a unit may be one square foot."""
    if pd.isna(value):
        return UNKNOWN
    style = "+.2g" if abs(value) < 1 or abs(value) >= 1e6 else "+,.0f"
    near_an_end = 1 <= abs(value) < 10 or value < -99
    return f"{value:{'+.1f' if near_an_end else style}}%".replace("-", MINUS)


def interval(low: float, high: float, spelt: Callable[[float], str] = percent) -> str:
    return UNKNOWN if pd.isna(low) else f"{spelt(low)} to {spelt(high)}"


def about(homes: float) -> str:
    """A planned number of homes, which is good for two digits at most."""
    return "over a million" if pd.isna(homes) else f"about {float(f'{homes:.2g}'):,.0f}"


def text(cell: object) -> str:
    """An empty cell reads back as NaN."""
    return cell if isinstance(cell, str) else ""


def words(name: str) -> str:
    return name.replace("_", " ").replace("=", ": ").replace("^2", " squared")


def case_name(appliance: str, period_s: float) -> str:
    return f"{words(appliance).capitalize()} at {period_s:g} s"


def rate(period_s: float) -> str:
    if period_s <= 1:
        return f"{1 / period_s:.3g} Hz"
    minutes = period_s >= 120 and period_s % 60 == 0
    return f"one sample in {period_s / 60:g} min" if minutes else f"one sample in {period_s:.4g} s"


def date(time_ns: int) -> str:
    return f"{datetime.fromtimestamp(time_ns / 1e9, UTC):%Y-%m-%d}"
