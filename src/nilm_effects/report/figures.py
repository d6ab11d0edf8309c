"""Draws the report's figures with Matplotlib, and renders them as SVG and PDF."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from nilm_effects.report.formatting import LARGEST_PCT, percent

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#b8bec6"


def histograms(samples: dict[str, np.ndarray], simulated: bool) -> Figure:
    """Draw a histogram and a kernel density estimate of each sample. Keys are the axis labels."""
    with style():
        figure = Figure((8, 2.5), layout="constrained")
        for axes, (label, values) in zip(figure.subplots(1, 2), samples.items(), strict=False):
            _, edges, _ = axes.hist(values, "sturges", color=GREY, edgecolor="white")
            grid = np.linspace(values.min() - values.std(), values.max() + values.std(), 150)
            houses = stats.gaussian_kde(values)(grid) * len(values) * (edges[1] - edges[0])
            axes.plot(grid, houses, color=BLUE)
            axes.set(xlabel=label, ylabel="Houses", ylim=(0, None))
            axes.locator_params("y", integer=True)
        figure.axes[0].set_xlim(left=max(0, figure.axes[0].get_xlim()[0]))
        for unused in figure.axes[len(samples) :]:
            unused.set_axis_off()
        return mark_simulated(figure, simulated)


def day(
    hours: np.ndarray,
    aggregate_w: np.ndarray,
    truth_w: np.ndarray,
    predicted_w: dict[str, np.ndarray],
    simulated: bool,
) -> Figure:
    """Draw one day of the aggregate, and of each prediction with the truth. NaN leaves a gap."""
    with style():
        figure = Figure((8, 1.6 + 1.05 * len(predicted_w)), layout="constrained")
        top, *panels = figure.subplots(1 + len(predicted_w), sharex=True)
        top.plot(hours, aggregate_w, color="#444", linewidth=0.7)
        top.set(ylabel="Aggregate (W)", ylim=(0, None))
        highest = max(np.nanmax(values) for values in (truth_w, *predicted_w.values()))
        for axes, (model, values) in zip(panels, predicted_w.items(), strict=True):
            axes.plot(hours, truth_w, color=GREY, linewidth=2.6, label="Measured")
            axes.plot(hours, values, color=ORANGE, linewidth=0.8, label="Predicted")
            axes.set(ylabel=f"{model} (W)", ylim=(0, 1.08 * max(highest, 1)))
        panels[-1].set(xlabel="Hour of the day (UTC)", xlim=(0, 24), xticks=range(0, 25, 3))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        figure.align_ylabels()
        return mark_simulated(figure, simulated)


def effects(tests: pd.DataFrame, axis_label: str, simulated: bool) -> Figure:
    """Draw a panel for each `term` of the tests and a row for each `scope`, on a log scale."""
    scopes, terms = pd.Index(tests.scope.unique()), tests.term.unique()
    panel_rows = -(-len(terms) // 4)
    marker_styles: dict[str, Any] = {
        "Supported": {"color": BLUE},
        "Not supported": {"color": "#667", "mfc": "white"},
    }
    with style():
        height = 0.6 + panel_rows * (0.7 + 0.26 * len(scopes)) + 0.25 * simulated
        figure = Figure((8, height), layout="constrained")
        panels = figure.subplots(
            panel_rows, -(-len(terms) // panel_rows), sharey=True, squeeze=False
        ).ravel()
        keys: dict[str, Any] = {}
        for axes, (term, rows) in zip(panels, tests.groupby("term", sort=False), strict=False):
            axes.axvline(0, color="#444", linewidth=0.7)
            for is_supported, own in rows.groupby("supported"):
                name = "Supported" if is_supported else "Not supported"
                effect, low, high = (_log(own[f"{end}_pct"]) for end in ("effect", "low", "high"))
                keys[name] = axes.errorbar(
                    effect,
                    scopes.get_indexer(own.scope),
                    xerr=[effect - low, high - effect],
                    fmt="o",
                    markersize=5,
                    linewidth=1.3,
                    **marker_styles[name],
                )
            axes.set_title(textwrap.fill(term[:70], 26), fontsize=9)
            axes.set_xlabel(axis_label[:32], fontsize=8)
            _percent_ticks(axes)
        panels[0].set(yticks=range(len(scopes)), yticklabels=scopes.str[:40])
        panels[0].set_ylim(len(scopes) - 0.5, -0.5)
        for unused in panels[len(terms) :]:
            unused.set_axis_off()
        labels = [name for name in marker_styles if name in keys]
        figure.legend([keys[name] for name in labels], labels, loc="outside lower center", ncols=2)
        return mark_simulated(figure, simulated)


def accuracy(cases: dict[str, tuple[pd.DataFrame, pd.Series]], simulated: bool) -> Figure:
    """Draw a panel for each case, from its MAE by house and model, and its baseline's MAE."""
    panel_rows, most = -(-len(cases) // 3), max(len(mae.columns) for mae, _ in cases.values()) + 1
    with style():
        figure = Figure((8, 0.25 + panel_rows * (0.8 + 0.22 * most)), layout="constrained")
        panels = figure.subplots(panel_rows, min(len(cases), 3), squeeze=False).ravel()
        for axes, (name, (mae, baseline)) in zip(panels, cases.items(), strict=False):
            bars = [(str(model)[:20], values, "#9cc9e6") for model, values in mae.items()]
            if baseline.count():
                bars.append(("baseline", baseline, GREY))
            for place, (_, values, colour) in enumerate(bars):
                axes.barh(place, values.median(), 0.7, color=colour)
                axes.plot(values, np.full(len(values), place), "o", ms=2.5, color="#333", alpha=0.7)
            axes.set_yticks(range(len(bars)), [bar[0] for bar in bars])
            axes.set(xlabel="MAE (W)", xlim=(0, None), ylim=(len(bars) - 0.4, -0.6))
            axes.set_title(name[:40], fontsize=9)
        for unused in panels[len(cases) :]:
            unused.set_axis_off()
        return mark_simulated(figure, simulated)


def error_sources(cases: dict[str, pd.DataFrame], simulated: bool) -> Figure:
    """Draw a panel of stacked bars for each case, from its watts by house and source of error."""
    panel_rows, most = -(-len(cases) // 3), max(map(len, cases.values()))
    with style():
        figure = Figure((8, 0.6 + panel_rows * (0.8 + 0.19 * most)), layout="constrained")
        panels = figure.subplots(panel_rows, min(len(cases), 3), squeeze=False).ravel()
        for axes, (name, error_w) in zip(panels, cases.items(), strict=False):
            places, starts_w = range(len(error_w)), error_w.cumsum(axis=1) - error_w
            for source, colour in zip(error_w, (BLUE, ORANGE, "#f0c75e", GREY), strict=True):
                axes.barh(
                    places, error_w[source], 0.7, starts_w[source], color=colour, label=source
                )
            axes.set_yticks(places, error_w.index.str[:20])
            axes.use_sticky_edges = False
            axes.set(xlabel="MAE (W)", ylabel="House", xlim=(0, None), ylim=(most - 0.4, -0.6))
            axes.set_title(textwrap.fill(name[:60], 34), fontsize=9)
        for unused in panels[len(cases) :]:
            unused.set_axis_off()
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return mark_simulated(figure, simulated)


def coverage(rows: dict[str, tuple[list[int], list[float]]], simulated: bool) -> Figure:
    """Draw a heat map. Each labelled row has days since 1970, and the known fraction of each."""
    first = min(days[0] for days, _ in rows.values())
    end = max(days[-1] for days, _ in rows.values()) + 1
    days_per_column = -(-(end - first) // 1500)
    fractions = np.zeros((len(rows), -(-(end - first) // days_per_column)))
    for row, (days, known) in zip(fractions, rows.values(), strict=True):
        np.add.at(
            row, (np.array(days) - first) // days_per_column, np.array(known) / days_per_column
        )
    with style():
        figure = Figure((8, 1.1 + min(0.16 * len(rows), 9)), layout="constrained")
        axes, extent = figure.subplots(), (first, end, len(rows) - 0.5, -0.5)
        image = axes.imshow(
            fractions, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent
        )
        named = range(0, len(rows), -(-len(rows) // 60))
        axes.set_yticks(named, [list(rows)[row][:40] for row in named], fontsize=8)
        axes.hlines(np.arange(len(named) - 1) + 0.5, first, end, "white", lw=len(rows) <= 60)
        axes.xaxis_date()
        figure.colorbar(image, label="Known", ticks=[0, 1], format="{x:.0%}", aspect=12)
        return mark_simulated(figure, simulated)


def _log(percents: pd.Series) -> np.ndarray:
    return np.log(np.maximum(1 + percents.to_numpy(float) / 100, 1e-12))


def _percent_ticks(axes: Axes) -> None:
    """Put a tick at 0, and at a round percentage near each end that is far enough from 0."""
    low, high = axes.get_xlim()
    ticks = [0.0]
    for end in (low, high):
        if abs(end) > 0.3 * (high - low):
            change = min(np.expm1(min(0.85 * end, 700)), LARGEST_PCT / 100)
            size = 10 ** np.floor(np.log10(abs(change)))
            rounded = np.trunc(change / size) * size if change > -0.99 else -0.99
            if abs(np.log1p(rounded)) > 0.2 * (high - low):
                ticks.append(float(rounded))
    labels = [percent(100 * tick).replace(".0%", "%") if tick else "0" for tick in ticks]
    axes.set_xticks(np.log1p(ticks), labels, fontsize=8)


@contextmanager
def style() -> Iterator[None]:
    """Apply the report's Matplotlib settings."""
    with matplotlib.rc_context(
        {
            "axes.spines.right": False,
            "axes.spines.top": False,
            "date.converter": "concise",
            "font.size": 9,
            "legend.frameon": False,
            "pdf.fonttype": 42,  # TrueType, which journals ask for
            "svg.fonttype": "none",  # the browser has more letters than Matplotlib's font
            "svg.hashsalt": "fixed",  # so that the same data gives the same bytes
            "text.parse_math": False,
        }
    ):
        yield


def mark_simulated(figure: Figure, simulated: bool) -> Figure:
    """Return the figure, with a label if it shows simulated data."""
    if simulated:
        figure.suptitle("Simulated data", x=0.01, ha="left", fontsize=9, color=ORANGE)
    return figure


def render(figure: Figure) -> dict[str, bytes]:
    """Return the contents of a figure's SVG and PDF files, by suffix."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    with style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        undated = dict.fromkeys(("Date", "Creator", "Type", "Format"))
        # While a figure has any layout engine, each `savefig` draws it twice.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata=undated)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"svg": svg.getvalue(), "pdf": pdf.getvalue()}
