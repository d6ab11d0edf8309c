"""The report's pictures, as SVG in data addresses."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy import stats

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#b8bec6"


class Picture(NamedTuple):
    address: str
    caption: str


def histograms(samples: dict[str, np.ndarray], simulated: bool) -> str:
    """Each sample, by its axis label, with a kernel density estimate."""
    with _style():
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
        return _address(figure, simulated)


def day(
    hours: np.ndarray,
    aggregate_w: np.ndarray,
    truth_w: np.ndarray,
    predicted_w: dict[str, np.ndarray],
    simulated: bool,
) -> str:
    """The aggregate, then each model's prediction over the truth. NaN breaks the lines."""
    with _style():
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
        return _address(figure, simulated)


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(
        {
            "axes.spines.right": False,
            "axes.spines.top": False,
            "font.size": 9,
            "legend.frameon": False,
            "svg.hashsalt": "fixed",  # so that the same data gives the same bytes
            "text.parse_math": False,
        }
    ):
        yield


def _address(figure: Figure, simulated: bool) -> str:
    if simulated:
        figure.suptitle("Simulated data", x=0.01, ha="left", fontsize=9, color=ORANGE)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format")))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
