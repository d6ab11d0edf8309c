"""The factors that subtract plugs from the aggregate.

The main meter and a plug disagree in level and in timing, so a subtraction leaves ghosts of the
appliance, and adding it back is cleaner than a real meter. Each factor here therefore rebuilds the
whole aggregate, and is compared with a control that was rebuilt in the same way.
"""

from dataclasses import replace
from math import ceil

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from nilm_effects.names import find_meter
from nilm_effects.preprocessing.factors.home import Home, borrow
from nilm_effects.preprocessing.footprints import LAGS, footprints
from nilm_effects.preprocessing.split import LeftOut

STEP_W = 50  # a plug's change of this size can leave a ghost in the rows around it


def scale_background(home: Home, percent: float) -> Home:
    """Scale the load that no plug meters. At 0%, the aggregate is the sum of the appliances."""
    appliances_w, background_w = separate(home)
    return home.with_aggregate(sum(appliances_w.values()) + percent / 100 * background_w)


def remove_appliance(home: Home, appliance: str) -> Home:
    """Take a metered appliance out of the house. The control, with no name, removes nothing."""
    meter = find_meter(appliance, home.plugs_w)
    if appliance and not meter:
        raise LeftOut(f"the house does not meter the {appliance} that is to be removed")
    appliances_w, background_w = separate(home)
    rest_w = background_w + sum(w for name, w in appliances_w.items() if name != meter)
    plugs_w = {name: 0 * w if name == meter else w for name, w in home.plugs_w.items()}
    return replace(home, aggregate_w=rest_w, plugs_w=plugs_w)


def swap_background(home: Home, _: float) -> Home:
    """Give the house its donor's unmetered load. In the control, the donor is the house itself."""
    assert home.donor
    appliances_w, _own = separate(home)
    return home.with_aggregate(sum(appliances_w.values()) + borrow(home, separate(home.donor)[1]))


def separate(home: Home) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return each appliance as the main meter sees it, and the load that no plug meters.

    Where a plug is unknown, its appliance counts as part of the unmetered load.
    """
    if not home.plugs_w:
        return {}, home.aggregate_w
    plugs_w = np.stack(list(home.plugs_w.values()), axis=1)
    known_w = np.nan_to_num(plugs_w).astype("float64")
    # Each plug's typical power while it is on, which scales the ridge penalty of its filter.
    unit_w = np.maximum((known_w**2).sum(axis=0) / np.maximum(np.abs(known_w).sum(axis=0), 1), 1)
    seen_w = footprints(home.aggregate_w, plugs_w, unit_w, ceil(60 / home.period_s))

    residual_w = home.aggregate_w - seen_w.sum(axis=1)
    has_step = (np.abs(np.diff(known_w, axis=0, prepend=known_w[:1])) > STEP_W).any(axis=1)
    smooth_w = median_filter(residual_w, len(LAGS), mode="nearest")
    background_w = np.where(binary_dilation(has_step), smooth_w, residual_w)
    floor_w = 0 if home.aggregate_w.min() >= 0 else -np.inf  # a house may export solar power
    return dict(zip(home.plugs_w, seen_w.T, strict=True)), np.maximum(background_w, floor_w)
