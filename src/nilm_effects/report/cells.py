"""Figures and names as a reader sees them."""

from datetime import UTC, datetime
from typing import NamedTuple

import pandas as pd

UNKNOWN = "\u2013"
MINUS = "\u2212"


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    marked: int | None = None  # the row to stress
    labels: int = 1  # how many columns on the left are text


def number(value: float, digits: int = 2) -> str:
    return UNKNOWN if pd.isna(value) else f"{value:.{digits}f}".replace("-", MINUS)


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else number(value, 3)


def percent(value: float) -> str:
    digits = 1 if abs(value) < 10 else 0
    return UNKNOWN if pd.isna(value) else f"{value:+,.{digits}f}%".replace("-", MINUS)


def words(name: str) -> str:
    return name.replace("_", " ").replace("=", ": ")


def case_name(appliance: str, period_s: float) -> str:
    return f"{words(appliance).capitalize()} at {period_s:g} s"


def date(time_ns: int) -> str:
    return f"{datetime.fromtimestamp(time_ns / 1e9, UTC):%Y-%m-%d}"
