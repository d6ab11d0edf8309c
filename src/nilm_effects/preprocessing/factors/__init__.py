"""The functions by which an experiment changes a house. Each takes a `Home` and a level.

A factor that is not in `CHANGES` leaves the readings alone, and changes what a model is trained on.
"""

from collections.abc import Callable
from typing import Any

from nilm_effects.preprocessing.factors import background, loads, meter
from nilm_effects.preprocessing.factors.home import Home

CHANGES: dict[str, Callable[[Home, Any], Home]] = {
    "period_s": meter.slow_down,
    "resolution_wh": meter.count_in_steps,
    "lost_pct": meter.lose_readings,
    "background_pct": background.scale_background,
    "solar_kwp": loads.add_solar,
    "ev_kw": loads.add_car_charger,
    "add": loads.add_appliance,
    "remove": background.remove_appliance,
    "swap_background": background.swap_background,
}
