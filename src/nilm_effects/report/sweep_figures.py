"""The requirements paper's figures: signatures, use by house, and the curves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nilm_effects.analysis.curves import ZERO
from nilm_effects.models import BLOCK_MODELS
from nilm_effects.report.cells import rate, words
from nilm_effects.report.figures import BLUE, GREY, ORANGE, Drawing, drawn, style

COLOURS = ["#009e73", BLUE, "#cc79a7", "#56b4e9", ORANGE, "#e69f00", "#6b4c9a", BLUE]
LOOKS: dict[str, Any] = {
    model: {"color": colour, "marker": marker}
    for model, colour, marker in zip(BLOCK_MODELS, COLOURS, "vos^DPX*", strict=False)
} | {ZERO: {"color": "#667", "linestyle": "--"}}


def signatures(
    examples: dict[str, list[list[float]]], periods_s: list[float], simulated: bool
) -> Drawing:
    """Each example is the aggregate and the plug at the fastest rate. Each is shown at three."""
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
            top.set_title(rate(factor * periods_s[0]), fontsize=9)
            bottom.set_xlabel(unit)
        figure.align_ylabels()
        return drawn(figure, simulated)


def use(blocks: pd.DataFrame, simulated: bool) -> Drawing:
    with style():
        figure, panels = _panels(blocks, height=2.2)
        for axes, rows in panels:
            rows = rows.sort_values("on_share", ascending=False, kind="stable")
            axes.bar(range(len(rows)), 24 * rows.on_share, color=BLUE)
            named = rows.house.str[:8] if len(rows) <= 24 else []
            axes.set_xticks(range(len(named)), named, fontsize=7, rotation=90 * (len(named) > 10))
            axes.set_xlabel("House")
        figure.supylabel("Hours on, a day", fontsize=9)
        return drawn(figure, simulated)


def curves(points: pd.DataFrame, x_label: str, y_label: str, simulated: bool) -> Drawing:
    """`points` are rows of `curves.csv`, with `x` and whether each is the least `enough`."""
    with style():
        figure, panels = _panels(points, height=2.7)
        keys = {}
        for axes, rows in panels:
            for model, line in rows.groupby("model", sort=False):
                look, ringed = LOOKS[model], line[line.enough]
                (keys[words(model)],) = axes.plot(line.x, line.estimate, markersize=4, **look)
                if model != ZERO:
                    axes.fill_between(
                        line.x, line.low, line.high, color=look["color"], alpha=0.15, lw=0
                    )
                axes.plot(ringed.x, ringed.estimate, "o", ms=11, mfc="none", color=look["color"])
            axes.set(xscale="log", xlabel=x_label)
            axes.minorticks_off()
            ticks = _apart(np.unique(rows.x))
            axes.set_xticks(ticks, [f"{float(f'{tick:.2g}'):g}" for tick in ticks], fontsize=8)
            if rows.metric.iloc[0] == "auroc":
                axes.axhline(0.5, color="#667", linewidth=0.7, linestyle=":")
                axes.set_ylim(min(0.45, points.estimate.min() - 0.05), 1.03)
            else:
                axes.set_ylim(0, min(axes.get_ylim()[1], 2 * rows.estimate.max()) or 1)
        figure.supylabel(y_label, fontsize=9)
        figure.legend(keys.values(), keys.keys(), loc="outside lower center", ncols=4)
        return drawn(figure, simulated)


def _panels(rows: pd.DataFrame, height: float) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """One for each appliance, three to a row."""
    groups = list(rows.groupby("appliance", sort=False))
    down = -(-len(groups) // 3)
    figure = Figure((8, 0.3 + height * down), layout="constrained")
    grid = figure.subplots(down, min(max(len(groups), 2), 3), squeeze=False).ravel()
    for unused in grid[len(groups) :]:
        unused.set_axis_off()
    for axes, (appliance, _) in zip(grid, groups, strict=False):
        axes.set_title(words(appliance).capitalize()[:40], fontsize=9)
    return figure, [(axes, group) for axes, (_, group) in zip(grid, groups, strict=False)]


def _apart(values: np.ndarray) -> list[float]:
    """From the top down, those whose labels do not touch on a log scale."""
    least, ticks = np.log(values[-1] / values[0]) / 6.5, [values[-1]]
    for value in values[-2::-1]:
        if np.log(ticks[-1] / value) > least:
            ticks.append(value)
    return ticks
