"""Appliances as cycles of stages. Each home draws its own make, and each use varies a little."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

Cycle = list[tuple[float, float]]  # seconds, watts


class Kind(NamedTuple):
    make: Callable[[Generator], Cycle]
    uses_a_day: float
    hours: tuple[float, ...]  # that uses gather around


def _washing_machine(rng: Generator) -> Cycle:
    drum_w = rng.uniform(140, 260)
    tumble = [(rng.uniform(70, 130), drum_w), (rng.uniform(30, 60), 40.0)]
    heat = (rng.uniform(600, 1000), rng.uniform(1800, 2300))
    spin = (rng.uniform(240, 480), rng.uniform(350, 600))
    return [(180, 30), *tumble * 2, heat, *tumble * int(rng.integers(12, 20)), spin, (120, 25)]


def _dishwasher(rng: Generator) -> Cycle:
    pump_w, heat_w = rng.uniform(60, 120), rng.uniform(1900, 2300)
    wash = [(rng.uniform(400, 800), pump_w), (rng.uniform(700, 1000), heat_w)]
    rinse = [(rng.uniform(1200, 2000), pump_w), (rng.uniform(600, 900), heat_w)]
    return [*wash, *rinse, (300, pump_w / 2)]


def _microwave(rng: Generator) -> Cycle:
    power_w = rng.uniform(1000, 1400)
    return [(rng.uniform(60, 150), power_w), (15, 30), (rng.uniform(30, 90), power_w)]


def _oven(rng: Generator) -> Cycle:
    power_w = rng.uniform(1800, 2600)
    thermostat = [(rng.uniform(120, 240), 40.0), (rng.uniform(60, 120), power_w)]
    return [(rng.uniform(400, 700), power_w), *thermostat * int(rng.integers(4, 9))]


def steady(seconds: float, power_w: float) -> Callable[[Generator], Cycle]:
    return lambda rng: [(seconds * rng.uniform(0.8, 1.2), power_w * rng.uniform(0.85, 1.15))]


METERED = {
    "washing_machine": Kind(_washing_machine, 0.7, (9, 14, 19)),
    "dishwasher": Kind(_dishwasher, 0.6, (13, 21)),
    "microwave": Kind(_microwave, 2.0, (8, 12.5, 18.5)),
    "kettle": Kind(steady(170, 2700), 4.0, (7.5, 11, 16, 20)),
}
UNMETERED = {
    "oven": Kind(_oven, 0.6, (12, 18)),
    "shower": Kind(steady(400, 7500), 0.7, (7, 22)),
    "heater": Kind(steady(900, 1900), 0.6, (7, 20)),
    "vacuum_cleaner": Kind(steady(500, 1100), 0.6, (11, 16)),
    "lights": Kind(steady(5000, 90), 4.0, (7, 19, 21)),
    "electronics": Kind(steady(3000, 160), 4.0, (10, 15, 20)),
}


class Trace(NamedTuple):
    """Power that changes only at its edges."""

    edges_s: np.ndarray
    power_w: np.ndarray  # from each edge to the next

    def at(self, time_s: np.ndarray) -> np.ndarray:
        return np.asarray(np.r_[0, self.power_w][self.edges_s.searchsorted(time_s, "right")])


def uses(
    kind: Kind, rate: float, days: int, rng: Generator, make: Generator | None = None
) -> Trace:
    """One home's appliance, used `rate` times as often as is usual for its kind.

    Homes share a make if they are given the same stream to draw it from.
    """
    cycle = kind.make(make or rng)
    a_day = min(kind.uses_a_day * rate, 86_400 / sum(seconds for seconds, _ in cycle))
    # Habits are steadier than chance: each use falls within its own share of the days.
    count = round(a_day * days)
    day = np.floor((np.arange(count) + rng.random(count)) / a_day)
    hour = rng.normal(rng.choice(kind.hours, count), 1.2)
    return _trace(cycle, np.sort(86_400 * day + 3600 * hour), rng)


def fridge(days: int, rng: Generator) -> Trace:
    cycle = [(20, rng.uniform(150, 300)), (rng.uniform(700, 1300), rng.uniform(70, 110))]
    steps_s = rng.uniform(2400, 3600) * rng.uniform(0.85, 1.15, 45 * days)
    return _trace(cycle, np.cumsum(steps_s), rng)


def _trace(cycle: Cycle, starts_s: np.ndarray, rng: Generator) -> Trace:
    seconds, watts = np.array(cycle).T
    lengths_s = seconds * rng.lognormal(0, 0.15, (len(starts_s), len(cycle)))
    offsets_s = np.cumsum(np.pad(lengths_s, [(0, 0), (1, 0)]), axis=1)
    # A use waits until the one before has ended.
    busy_s = np.cumsum(offsets_s[:, -1] + 60) - (offsets_s[:, -1] + 60)
    starts_s = np.maximum.accumulate(starts_s - busy_s) + busy_s
    power_w = np.r_[watts, 0] * rng.normal(1, 0.03, (len(starts_s), 1))
    return Trace((starts_s[:, None] + offsets_s).ravel(), power_w.ravel())
