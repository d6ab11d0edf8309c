"""The factors that add to the aggregate: simulated solar panels and cars, and real appliances."""

import numpy as np
from scipy.special import expit, ndtri

from nilm_effects.names import find_meter
from nilm_effects.preprocessing.factors.home import Home, borrow
from nilm_effects.preprocessing.series import DAY_NS
from nilm_effects.preprocessing.split import DAY_S

SUN_STEP_S = 600  # the clear sky is interpolated between times this far apart
SYSTEM_EFFICIENCY = 0.86  # after the default losses of PVWatts
CLOUD_MEMORY_S = 900  # the time constant of the passing clouds
SESSION_KWH = 12  # the median energy of one charge
LONGEST_CHARGE_S = 12 * 3600


def add_solar(home: Home, peak_kw: float) -> Home:
    """Subtract the output of simulated rooftop panels, so that the aggregate can be negative.

    Each house has its own roof and its own clouds.
    """
    roof, *weather = home.rng.spawn(4)
    step_s = float(np.clip(home.period_s, 10, 60))
    time_s = np.arange(0, _count_days(home) * DAY_S + step_s, step_s)
    output_w = peak_kw * _clear_sky_w(home, time_s, roof) * _draw_clouds(time_s, *weather)
    energy_j = (np.cumsum(output_w) - output_w) * step_s
    return home.with_aggregate(home.aggregate_w - _mean_power_w(home, time_s, energy_j))


def add_car_charger(home: Home, power_kw: float) -> Home:
    """Add a simulated electric car, which charges at this power on some evenings.

    Each house has its own habits. It needs the same energy at every power.
    """
    if not power_kw:
        return home
    days, utc_offset_h = _count_days(home) + 2, home.location[1] / 15 if home.location else 0
    usual_hour, chance = home.rng.uniform(17, 23), home.rng.uniform(0.3, 0.7)
    is_charged, lateness, need = home.rng.uniform(0.001, 0.999, (days, 3)).T
    hour = usual_hour - utc_offset_h + 1.2 * ndtri(lateness)
    starts_s = (np.arange(days) - 1) * DAY_S + 3600 * hour
    needed_kwh = SESSION_KWH * np.exp(0.4 * ndtri(need)) * (is_charged < chance)
    lengths_s = np.minimum(3600 * needed_kwh / power_kw, LONGEST_CHARGE_S)
    edges_s = np.column_stack([starts_s, starts_s + lengths_s]).ravel()
    energy_j = np.repeat(np.r_[0, np.cumsum(lengths_s)], 2)[1:-1] * 1000 * power_kw
    return home.with_aggregate(home.aggregate_w + _mean_power_w(home, edges_s, energy_j))


def add_appliance(home: Home, appliance: str) -> Home:
    """Add the real readings of the donor's appliance, as a load that no plug meters."""
    assert home.donor
    plug_w = home.donor.plugs_w[find_meter(appliance, home.donor.plugs_w) or appliance]
    return home.with_aggregate(home.aggregate_w + borrow(home, plug_w))


def _clear_sky_w(home: Home, time_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the output of 1 kWp under a clear sky, on a roof that roughly faces the equator."""
    import pandas as pd
    from pvlib import clearsky, irradiance, solarposition  # which is slow to import

    assert home.location
    latitude, longitude = home.location
    tilt, azimuth = rng.uniform(20, 45), (180 if latitude >= 0 else 0) + rng.uniform(-45, 45)
    grid_s = np.arange(0, time_s[-1] + SUN_STEP_S, SUN_STEP_S).astype("int64")
    times = pd.to_datetime(_first_midnight_ns(home) + grid_s * 10**9, utc=True)
    sun = solarposition.ephemeris(times, latitude, longitude)
    sky = clearsky.simplified_solis(sun.apparent_elevation)
    on_roof = irradiance.get_total_irradiance(
        tilt, azimuth % 360, sun.apparent_zenith, sun.azimuth, sky.dni, sky.ghi, sky.dhi
    )
    # Peak power is defined at 1000 W/m², so 1 kWp gives one watt for each W/m².
    return SYSTEM_EFFICIENCY * np.interp(time_s, grid_s, on_roof.poa_global.fillna(0))


def _draw_clouds(
    time_s: np.ndarray,
    cover: np.random.Generator,
    thickness: np.random.Generator,
    passing: np.random.Generator,
) -> np.ndarray:
    """Return the fraction of the clear sky's light that gets through, at evenly spaced times.

    Each day has its own cloud cover. The sun is hidden while an autoregressive process is below the
    quantile of that cover, so a partly cloudy day switches quickly between sun and shade.
    """
    from scipy.signal import lfilter  # which is slow to import

    day = time_s / DAY_S
    days = np.arange(int(day[-1]) + 2)
    hidden_below = np.interp(day, days, cover.normal(0.3, 1.5, len(days)))
    under_cloud = np.interp(day, days, thickness.uniform(0.15, 0.45, len(days)))
    memory = np.exp(-time_s[1] / CLOUD_MEMORY_S)
    sky = lfilter([np.sqrt(1 - memory**2)], [1, -memory], passing.normal(size=len(time_s)))
    return np.asarray(1 - (1 - under_cloud) * expit(5 * (hidden_below - sky)))


def _mean_power_w(home: Home, time_s: np.ndarray, energy_j: np.ndarray) -> np.ndarray:
    """Return each row's mean power, from the energy up to some seconds after the first midnight."""
    start_s = (home.time_ns - _first_midnight_ns(home)) / 1e9
    before_j, after_j = (np.interp(start_s + s, time_s, energy_j) for s in (0, home.period_s))
    return np.asarray((after_j - before_j) / home.period_s)


def _first_midnight_ns(home: Home) -> int:
    return int(home.time_ns[0] // DAY_NS * DAY_NS)


def _count_days(home: Home) -> int:
    return int(((home.time_ns[-1] - _first_midnight_ns(home)) / 1e9 + home.period_s) // DAY_S) + 1
