"""An experiment's figures: its changes ranked by their effect, and each ordered factor's curve."""

import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from nilm_effects.report.figures import BLUE, GREY, ORANGE, mark_simulated, style
from nilm_effects.report.formatting import percent

COLOURS = [BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#6b4c9a"]
TICKS_PCT = [
    -99,
    -90,
    -75,
    -50,
    -25,
    -10,
    -5,
    -2,
    -1,
    1,
    2,
    5,
    10,
    25,
    50,
    100,
    200,
    400,
    900,
    9900,
]
PANELS_ACROSS = 3


def ranking(effects: pd.DataFrame, houses: pd.DataFrame, label: str, simulated: bool) -> Figure:
    """Draw a panel for each `case` and a row for each `change`, in the order of `effects`.

    `houses` has the same two columns, with the effect in each house.
    """
    changes, cases = pd.Index(effects.change.unique()), effects.case.unique()
    with style():
        down = -(-len(cases) // PANELS_ACROSS)
        figure = Figure((8, 0.6 + down * (0.7 + 0.32 * len(changes))), layout="constrained")
        panels = figure.subplots(down, -(-len(cases) // down), sharey=True, squeeze=False).ravel()
        for axes, case in zip(panels, sorted(cases), strict=False):
            axes.axvline(0, color="#444", linewidth=0.7)
            dots = houses[(houses.case == case) & houses.change.isin(changes)]
            axes.plot(_log(dots.effect_pct), changes.get_indexer(dots.change), "|", color=GREY)
            for is_supported, own in effects[effects.case == case].groupby("supported"):
                look = {"color": BLUE} if is_supported else {"color": "#445", "mfc": "white"}
                rows = changes.get_indexer(own.change)
                axes.errorbar(_log(own.effect_pct), rows, xerr=_margins(own), fmt="o", ms=5, **look)
            axes.set_title(textwrap.fill(case[:70], 90 // min(len(cases), 3)), fontsize=9)
            axes.set_xlabel(label)
            _mark_percentages(axes.xaxis, 7 if len(cases) == 1 else 3)
        panels[0].set_yticks(range(len(changes)), [textwrap.fill(c[:90], 46) for c in changes])
        panels[0].set_ylim(len(changes) - 0.5, -0.5)
        _hide(panels[len(cases) :])
        return mark_simulated(figure, simulated)


def curves(points: pd.DataFrame, label: str, simulated: bool) -> Figure:
    """Draw a panel for each `title` and a line for each `case`, with `tick` at `position`."""
    groups = list(points.groupby("title", sort=False))
    looks = dict(zip(points.case.unique(), zip(cycle(COLOURS), cycle("os^Dv")), strict=False))
    with style():
        down = -(-len(groups) // PANELS_ACROSS)
        figure = Figure((8, 0.6 + 2.2 * down), layout="constrained")
        panels = figure.subplots(down, max(-(-len(groups) // down), 2), squeeze=False).ravel()
        keys: dict[str, Any] = {}
        for axes, (title, rows) in zip(panels, groups, strict=False):
            ticks = pd.Index(rows.sort_values("position").tick.unique())
            axes.axhline(0, color="#444", linewidth=0.7)
            for number, (case, line) in enumerate(rows.groupby("case", sort=False)):
                line, (colour, marker) = line.sort_values("position"), looks[case]
                x = ticks.get_indexer(line.tick) + 0.2 * number / len(looks)
                keys[case] = axes.errorbar(
                    x, _log(line.effect_pct), _margins(line), color=colour, marker=marker, ms=4
                )
            axes.set_xticks(range(len(ticks)), ticks, fontsize=8, rotation=90 * (len(ticks) > 6))
            axes.set(xlabel=rows.axis_label.iloc[0], xlim=(-0.4, len(ticks) - 0.5))
            axes.set_title(title[:40], fontsize=9)
            _mark_percentages(axes.yaxis, 6)
        _hide(panels[len(groups) :])
        figure.supylabel(label, fontsize=9)
        figure.legend(
            keys.values(), [key[:60] for key in keys], loc="outside lower center", ncols=2
        )
        return mark_simulated(figure, simulated)


def _log(percents: Any) -> np.ndarray:
    return np.log(np.clip(1 + np.asarray(percents, float) / 100, 1e-3, 1e3))


def _margins(rows: pd.DataFrame) -> np.ndarray:
    effect, low, high = (_log(rows[f"{name}_pct"]) for name in ("effect", "low", "high"))
    return np.abs([effect - low, high - effect])


def _mark_percentages(axis: Axis, most: int) -> None:
    """Label an axis of log ratios with round percentages that are far enough apart."""
    low, high = axis.get_view_interval()
    ticks = [0]
    for tick in sorted(TICKS_PCT, key=abs):
        if low < _log(tick) < high and np.abs(_log(ticks) - _log(tick)).min() > (high - low) / (
            most + 2
        ):
            ticks.append(tick)
    labels = [percent(tick).replace(".0%", "%") if tick else "0" for tick in ticks]
    axis.set_ticks(_log(ticks), labels, fontsize=8)


def _hide(panels: list[Axes] | np.ndarray) -> None:
    for axes in panels:
        axes.set_axis_off()
