"""The factors that change the meter: its period, its resolution, and the readings that it loses."""

import numpy as np

from nilm_effects.preprocessing.factors.home import Home
from nilm_effects.preprocessing.series import DAY_NS, period_ns

BURST_S, BURST_LOG_SD = 1800, 1.0  # the median length of a burst of lost readings, and its spread
INTERPOLATED_S = 7200  # a longer gap is filled from earlier days
REFERENCE_DAYS = 7


def slow_down(home: Home, period_s: float) -> Home:
    """Replace each row by the mean of its longer period, and keep the number of rows."""
    _, group, rows = np.unique(
        home.time_ns // period_ns(period_s), return_inverse=True, return_counts=True
    )
    return home.with_aggregate((np.bincount(group, home.aggregate_w) / rows)[group])


def count_in_steps(home: Home, step_wh: float) -> Home:
    """Read the aggregate from an energy register that advances in steps of `step_wh`.

    The remainder stays in the register, so the energy of any span changes by less than one step.
    """
    if not step_wh:
        return home
    hours = home.period_s / 3600
    register = np.floor(np.cumsum(home.aggregate_w, dtype="float64") * hours / step_wh)
    return home.with_aggregate(np.diff(register, prepend=0) * step_wh / hours)


def lose_readings(home: Home, percent: float) -> Home:
    """Lose about this percentage of the readings in bursts, and fill them as a utility would.

    A gap of up to two hours is interpolated. A longer one gets the mean of the same time of day in
    the week before. The readings that a low level loses are also lost at every higher level.
    """
    time_s = (home.time_ns - home.time_ns[0]) / 1e9
    lengths, draws = home.rng.spawn(2)
    count = int(2 * time_s[-1] / BURST_S) + 100
    ends_s = np.cumsum(lengths.lognormal(np.log(BURST_S), BURST_LOG_SD, count))
    is_lost = (draws.random(count + 1) < percent / 100)[ends_s.searchsorted(time_s)]
    if is_lost.all() or not is_lost.any():
        return home
    kept_s, lost = time_s[~is_lost], np.flatnonzero(is_lost)
    filled_w = np.interp(time_s, kept_s, home.aggregate_w[~is_lost])

    edges_s, after = np.r_[time_s[0], kept_s, time_s[-1]], kept_s.searchsorted(time_s[lost])
    long = lost[edges_s[after + 1] - edges_s[after] > INTERPOLATED_S + home.period_s]
    step_ns, days = period_ns(home.period_s), np.arange(1, REFERENCE_DAYS + 1)
    wanted_ns = (home.time_ns[long, None] - days * DAY_NS) // step_ns * step_ns
    rows = home.time_ns.searchsorted(wanted_ns)
    is_usable = (home.time_ns[rows] == wanted_ns) & ~is_lost[rows]
    found = is_usable.any(axis=1)
    filled_w[long[found]] = home.aggregate_w[rows[found]].mean(axis=1, where=is_usable[found])
    return home.with_aggregate(filled_w)
