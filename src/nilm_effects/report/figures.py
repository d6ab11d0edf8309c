"""The report's pictures, as SVG and PDF."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from nilm_effects.report.cells import percent

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#b8bec6"


class Drawing(NamedTuple):
    svg: bytes
    pdf: bytes


class Picture(NamedTuple):
    name: str  # for its files
    drawing: Drawing
    caption: str


def histograms(samples: dict[str, np.ndarray], simulated: bool) -> Drawing:
    """Each sample, by its axis label, with a kernel density estimate."""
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
        return drawn(figure, simulated)


def day(
    hours: np.ndarray,
    aggregate_w: np.ndarray,
    truth_w: np.ndarray,
    predicted_w: dict[str, np.ndarray],
    simulated: bool,
) -> Drawing:
    """The aggregate, then each model's prediction over the truth. NaN breaks the lines."""
    with style():
        figure = Figure((8, 1.6 + 1.05 * len(predicted_w)), layout="constrained")
        top, *panels = figure.subplots(1 + len(predicted_w), sharex=True)
        top.plot(hours, aggregate_w, color="#444", linewidth=0.7)
        top.set(ylabel="Aggregate (W)", ylim=(0, None))
        highest = max(np.nanmax(values) for values in (truth_w, *predicted_w.values()))
        for axes, (model, values) in zip(panels, predicted_w.items(), strict=True):
            axes.plot(hours, truth_w, color=GREY, linewidth=2.6, label="Truth")
            axes.plot(hours, values, color=ORANGE, linewidth=0.8, label="Prediction")
            axes.set(ylabel=f"{model} (W)", ylim=(0, 1.08 * max(highest, 1)))
        panels[-1].set(xlabel="Hour of the day (UTC)", xlim=(0, 24), xticks=range(0, 25, 3))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        figure.align_ylabels()
        return drawn(figure, simulated)


def intervals(found: pd.DataFrame, simulated: bool) -> Drawing:
    """A panel for each `term` of the findings and a row for each `case`, on a log scale."""
    cases, terms = pd.Index(found.case.unique()), found.term.unique()
    down = -(-len(terms) // 4)
    held = found.low_use_fixed_pct.notna().any()
    with style():
        height = 0.45 + down * (0.6 + len(cases) * (0.36 if held else 0.24))
        figure = Figure((8, height + 0.25 * simulated), layout="constrained")
        panels = figure.subplots(down, -(-len(terms) // down), sharey=True, squeeze=False).ravel()
        keys: dict[str, Any] = {}
        for axes, (term, rows) in zip(panels, found.groupby("term", sort=False), strict=False):
            y, sure = cases.get_indexer(rows.case), (rows.verdict == "finding").to_numpy()
            target = np.abs(_log(rows.target_pct))
            axes.barh(y, 2 * target, 1, -target, color="#eceff2")
            axes.use_sticky_edges = False
            axes.axvline(0, color="#444", linewidth=0.7)
            for label, chosen, suffix, shift, look in (
                ("Supported", sure, "", 0, {"color": BLUE, "marker": "o"}),
                ("Not supported", ~sure, "", 0, {"color": "#667", "marker": "o", "mfc": "white"}),
                (
                    "Use held fixed",
                    sure | ~sure,
                    "_use_fixed",
                    0.36,
                    {"color": ORANGE, "marker": "d"},
                ),
            ):
                effect, low, high = (
                    _log(rows[f"{name}{suffix}_pct"])[chosen] for name in ("effect", "low", "high")
                )
                if np.isfinite(low).any():
                    keys[label] = axes.errorbar(
                        effect,
                        y[chosen] + shift - 0.18 * held,
                        xerr=[effect - low, high - effect],
                        linestyle="none",
                        markersize=4.5,
                        linewidth=1.2,
                        **look,
                    )
            axes.set_title(textwrap.fill(term[:60], 22), fontsize=9)
            _percent_ticks(axes)
        panels[0].set(yticks=range(len(cases)), yticklabels=cases.str[:40])
        panels[0].set_ylim(len(cases) - 0.5, -0.5)
        for unused in panels[len(terms) :]:
            unused.set_axis_off()
        labels = sorted(keys)
        figure.legend([keys[name] for name in labels], labels, loc="outside lower center", ncols=3)
        return drawn(figure, simulated)


def coverage(rows: dict[str, tuple[list[int], list[float]]], simulated: bool) -> Drawing:
    """Each row, by its label, has days since 1970 and the share of each that is known."""
    first = min(days[0] for days, _ in rows.values())
    end = max(days[-1] for days, _ in rows.values()) + 1
    across = -(-(end - first) // 1500)  # days in a column
    shares = np.zeros((len(rows), -(-(end - first) // across)))
    for row, (days, known) in zip(shares, rows.values(), strict=True):
        np.add.at(row, (np.array(days) - first) // across, np.array(known) / across)
    with style():
        figure = Figure((8, 1.1 + min(0.16 * len(rows), 9)), layout="constrained")
        axes, extent = figure.subplots(), (first, end, len(rows) - 0.5, -0.5)
        image = axes.imshow(
            shares, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent
        )
        named = range(0, len(rows), -(-len(rows) // 60))
        axes.set_yticks(named, [list(rows)[row][:40] for row in named], fontsize=8)
        axes.hlines(np.arange(len(named) - 1) + 0.5, first, end, "white", lw=len(rows) <= 60)
        axes.xaxis_date()
        figure.colorbar(image, label="Known", ticks=[0, 1], format="{x:.0%}", aspect=12)
        return drawn(figure, simulated)


def _log(percents: pd.Series) -> np.ndarray:
    return np.log(np.maximum(1 + percents.to_numpy(float) / 100, 1e-12))


def _percent_ticks(axes: Axes) -> None:
    """No effect, and a round percentage near each end that is far enough from it."""
    low, high = axes.get_xlim()
    ticks = [0.0]
    for end in (low, high):
        if abs(end) > 0.3 * (high - low):
            change = np.expm1(min(0.85 * end, 700))
            size = 10 ** np.floor(np.log10(abs(change)))
            rounded = np.trunc(change / size) * size if change > -0.99 else -0.99
            if abs(np.log1p(rounded)) > 0.2 * (high - low):
                ticks.append(float(rounded))
    labels = [percent(100 * tick).replace(".0%", "%") if tick else "0" for tick in ticks]
    axes.set_xticks(np.log1p(ticks), labels, fontsize=8)


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(
        {
            "axes.spines.right": False,
            "axes.spines.top": False,
            "date.converter": "concise",
            "font.size": 9,
            "legend.frameon": False,
            "pdf.fonttype": 42,  # which journals ask for
            "svg.fonttype": "none",  # the browser has more letters than Matplotlib's font
            "svg.hashsalt": "fixed",  # so that the same data gives the same bytes
            "text.parse_math": False,
        }
    ):
        yield


def drawn(figure: Figure, simulated: bool) -> Drawing:
    if simulated:
        figure.suptitle("Simulated data", x=0.01, ha="left", fontsize=9, color=ORANGE)
    svg, pdf = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # which a browser then finds
        undated = dict.fromkeys(("Date", "Creator", "Type", "Format"))
        figure.savefig(svg, format="svg", metadata=undated)
        figure.set_layout_engine("none")
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Drawing(svg.getvalue(), pdf.getvalue())
