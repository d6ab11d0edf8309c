"""The requirements paper's figures: signatures, use by house, and the curves."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nilm_effects.analysis.requirements.axes import AXES
from nilm_effects.analysis.requirements.curves import CONSTANT, ZERO
from nilm_effects.report.figures import BLUE, GREY, ORANGE, mark_simulated, style
from nilm_effects.report.formatting import capitalised, label, rate, time_span, words

COLOURS = ["#009e73", BLUE, "#cc79a7", ORANGE, "#56b4e9", "#e69f00", "#6b4c9a"]
BASELINE_STYLES = {ZERO: "--", CONSTANT: "-."}


def line_name(model: str) -> str:
    return {ZERO: "zero baseline", CONSTANT: "constant baseline"}.get(model, words(model))


def signatures(
    examples: dict[str, list[list[float]]], periods_s: list[float], simulated: bool
) -> Figure:
    """Draw each example, which is the aggregate and a plug, at up to three sampling rates."""
    samples = len(next(iter(examples.values()))[0])
    ratios = np.array(periods_s) / periods_s[0]
    factors = [round(ratio) for ratio in ratios if np.isclose(ratio, round(ratio))]
    factors = [factor for factor in factors if factor == 1 or samples // factor >= 3]
    factors = sorted({factors[0], factors[(len(factors) - 1) // 2], factors[-1]})
    unit, unit_s = ("Seconds", 1) if samples * periods_s[0] <= 600 else ("Minutes", 60)
    with style():
        figure = Figure((8, 0.7 + 1.5 * len(examples)), layout="constrained")
        grid = figure.subplots(
            len(examples), len(factors), sharex=True, sharey="row", squeeze=False
        )
        for row, (name, (aggregate_w, plug_w)) in zip(grid, examples.items(), strict=True):
            lines = np.array([aggregate_w, plug_w]) - [[np.nanmin(aggregate_w)], [0]]
            for axes, factor in zip(row, factors, strict=True):
                means = lines[:, : samples // factor * factor].reshape(2, -1, factor).mean(axis=2)
                edges = np.arange(means.shape[1] + 1) * factor * periods_s[0] / unit_s
                axes.stairs(means[0], edges, baseline=None, color=GREY, linewidth=1.6)
                axes.stairs(means[1], edges, baseline=None, color=ORANGE, linewidth=0.8)
            row[0].set_ylabel(name[:40].replace(", ", "\n") + " (W)")
        for top, bottom, factor in zip(grid[0], grid[-1], factors, strict=True):
            top.set_title(capitalised(rate(factor * periods_s[0])), fontsize=9)
            bottom.set_xlabel(unit)
        figure.align_ylabels()
        return mark_simulated(figure, simulated)


def use(blocks: pd.DataFrame, simulated: bool) -> Figure:
    with style():
        figure, panels = _panels(blocks, height=2.2)
        for axes, rows in panels:
            rows = rows.sort_values("on_share", ascending=False, kind="stable")
            axes.bar(range(len(rows)), 24 * rows.on_share, color=BLUE)
            named = rows.house.str[:8] if len(rows) <= 24 else []
            axes.set_xticks(range(len(named)), named, fontsize=7, rotation=90 * (len(named) > 10))
            axes.set_xlabel("House")
        figure.supylabel("Hours on, a day", fontsize=9)
        return mark_simulated(figure, simulated)


def curves(points: pd.DataFrame, models: list[str], y_label: str, simulated: bool) -> Figure:
    """Draw each model's mean score. `points` are rows of `curves.csv`, all from one sweep.

    `models` are all of the study's, so that each has the same colour in every figure.
    """
    looks: dict[str, Any] = {
        model: {"color": colour, "marker": marker}
        for model, colour, marker in zip(models, cycle(COLOURS), cycle("vos^DPX*h"))
    } | {name: {"color": "#667", "linestyle": line} for name, line in BASELINE_STYLES.items()}
    with style():
        figure, panels = _panels(points, height=2.7)
        keys = {}
        for axes, rows in panels:
            for model, line in rows.groupby("model", sort=False):
                look, x = looks[model], _positions(line)
                (keys[line_name(model)],) = axes.plot(x, line.estimate, markersize=4, **look)
                if model not in (ZERO, CONSTANT):
                    axes.fill_between(x, line.low, line.high, color=look["color"], alpha=0.15, lw=0)
            _label_settings(axes, rows)
            if rows.metric.iloc[0] == "auroc":
                axes.axhline(0.5, color="#667", linewidth=0.7, linestyle=":")
                axes.set_ylim(min(0.45, points.estimate.min() - 0.05), 1.03)
            else:
                axes.set_ylim(0, min(axes.get_ylim()[1], 2 * rows.estimate.max()) or 1)
        figure.supylabel(y_label, fontsize=9)
        figure.legend(keys.values(), keys.keys(), loc="outside lower center", ncols=4)
        return mark_simulated(figure, simulated)


def by_house(panels: list[tuple[pd.DataFrame, np.ndarray, str]], simulated: bool) -> Figure:
    """Draw every test house's curve, with a row for each sweep and a column for each appliance.

    A panel has its rows of `curves.csv`, its scores as (houses, points), and the score's name.
    """
    sweeps, appliances = (
        list(dict.fromkeys(points[name].iloc[0] for points, _, _ in panels))
        for name in ("sweep", "appliance")
    )
    with style():
        figure = Figure((8, 0.3 + 2 * len(sweeps)), layout="constrained")
        grid = figure.subplots(len(sweeps), max(len(appliances), 2), squeeze=False)
        for axes in grid.ravel():
            axes.set_axis_off()
        for points, scores, y_label in panels:
            first, x = points.iloc[0], _positions(points)
            axes = grid[sweeps.index(first.sweep), appliances.index(first.appliance)]
            axes.set_axis_on()
            axes.plot(x, scores.T, color=GREY, linewidth=0.7, marker=".", markersize=2)
            axes.plot(x, points.estimate, color=BLUE, linewidth=1.8, marker="o", markersize=4)
            ringed = points.is_answer
            axes.plot(x[ringed], points.estimate[ringed], "o", ms=12, mfc="none", color=ORANGE)
            for position, adequate in zip(x, points.adequate_houses, strict=True):
                place = {"transform": axes.get_xaxis_transform(), "ha": "center", "fontsize": 8}
                axes.text(position, 1.01, f"{adequate:.0f}", **place)
            title = f"{label(first.appliance)[:30]} (out of {first.counted_houses:.0f})"
            axes.set_title(title, fontsize=9, pad=14)
            axes.set_ylabel(y_label)
            axes.margins(0.08)
            axes.set_ylim((min(0.45, scores.min()), 1.05) if first.metric == "auroc" else (0, None))
            _label_settings(axes, points)
        return mark_simulated(figure, simulated)


def _positions(points: pd.DataFrame) -> pd.Series:
    return AXES[points.sweep.iloc[0]].amount(points)


def _label_settings(axes: Axes, points: pd.DataFrame) -> None:
    axis = AXES[points.sweep.iloc[0]]
    axes.set(xscale="log", xlabel=axis.label)
    axes.minorticks_off()
    ticks = _apart(np.unique(_positions(points)))
    labels = [time_span(round(1 / tick, 6)) if axis.is_period else f"{tick:g}" for tick in ticks]
    axes.set_xticks(ticks, labels, fontsize=8)


def _panels(rows: pd.DataFrame, height: float) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Return a figure with a panel for each appliance, three to a row."""
    groups = list(rows.groupby("appliance", sort=False))
    down = -(-len(groups) // 3)
    figure = Figure((8, 0.3 + height * down), layout="constrained")
    grid = figure.subplots(down, min(max(len(groups), 2), 3), squeeze=False).ravel()
    for unused in grid[len(groups) :]:
        unused.set_axis_off()
    for axes, (appliance, _) in zip(grid, groups, strict=False):
        axes.set_title(label(appliance)[:40], fontsize=9)
    return figure, [(axes, group) for axes, (_, group) in zip(grid, groups, strict=False)]


def _apart(values: np.ndarray) -> list[float]:
    """Return those values whose labels do not touch on a log scale, starting from the largest."""
    least, ticks = np.log(values[-1] / values[0]) / 5.5, [values[-1]]
    for value in values[-2::-1]:
        if np.log(ticks[-1] / value) > least:
            ticks.append(value)
    return ticks
