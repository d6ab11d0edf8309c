"""Training batches, in watts, cut from the padded series one at a time."""

from collections.abc import Iterator

import numpy as np

from nilm_effects.models import NETWORKS
from nilm_effects.models.recipes import Fit, Recipe
from nilm_effects.signals.rows import Rows
from nilm_effects.signals.windows import Padded, cut

ON_ROWS = 0.05  # the share of a batch's rows that should be on,
ON_SHARES = (0.15, 0.5)  # by drawing between these shares of its runs around one that is
REMIX_SHARE = 0.5  # of the runs, given another time's background load

Batch = tuple[np.ndarray, np.ndarray]  # aggregate and target; a NaN target does not count


def batches(rows: Rows, fit: Fit, recipe: Recipe) -> Iterator[Batch]:
    """Exactly `recipe.windows` windows, in batches of one shape."""
    rng = np.random.default_rng(fit.seed)
    padded = Padded(rows, fit.training.window, recipe.run)
    centres = slice(padded.half, padded.half + recipe.run)
    predicted = centres if NETWORKS[fit.model].predicts_centre else slice(None)
    if recipe.name == "paper":
        stream = _epochs(padded, recipe, rng)
    else:
        stream = _draws(padded, recipe, fit.threshold_w, rng)

    left = recipe.windows
    while left > 0:
        aggregate_w, appliance_w = next(stream)
        target_w = appliance_w[:, predicted]
        windows = len(target_w) * recipe.run
        if left < windows:
            beyond = np.arange(windows).reshape(-1, recipe.run) >= left
            target_w = np.where(beyond, np.nan, target_w)
        left -= windows
        # A short batch is filled up, since a new shape would be compiled anew.
        missing = [(0, recipe.batch - len(target_w)), (0, 0)]
        if missing[0][1]:
            aggregate_w = np.pad(aggregate_w, missing)
            target_w = np.pad(target_w, missing, constant_values=np.nan)
        yield aggregate_w, target_w


def _epochs(padded: Padded, recipe: Recipe, rng: np.random.Generator) -> Iterator[Batch]:
    """Every known row's window once, in a new order each time."""
    starts = np.flatnonzero(~np.isnan(padded.appliance_w)) - padded.half
    while True:
        order = rng.permutation(starts)
        for first in range(0, len(order), recipe.batch):
            yield _cut(padded, order[first : first + recipe.batch], padded.window)


def _draws(
    padded: Padded, recipe: Recipe, threshold_w: float, rng: np.random.Generator
) -> Iterator[Batch]:
    """Runs at random places, some where the appliance is on, and some remixed."""
    length, size = padded.window + recipe.run - 1, recipe.batch
    unknown = np.isnan(padded.appliance_w)
    known, on = np.flatnonzero(~unknown), np.flatnonzero(padded.appliance_w > threshold_w)
    reach = (recipe.run if recipe.run > 1 else padded.window) // 2
    near = on.searchsorted(on + reach, "right") - on.searchsorted(on - reach)
    on_share = np.clip(ON_ROWS * (2 * reach + 1) / near.mean(), *ON_SHARES)
    # A run may be remixed, or lend its background, only if all of it was measured.
    unknown_before = np.r_[0, np.cumsum(unknown)]
    is_whole = unknown_before[length:] == unknown_before[:-length]
    whole = np.flatnonzero(is_whole)
    while True:
        # The on row may fall anywhere among the run's targets, and the first window is centred on
        # a known row, so that it stays within one stretch.
        around_on = rng.choice(on, size) + rng.integers(-reach, reach + 1, size) - recipe.run // 2
        firsts = np.where(
            rng.random(size) < on_share,
            known.searchsorted(around_on),
            rng.integers(len(known), size=size),
        )
        starts = known[np.minimum(firsts, len(known) - 1)] - padded.half
        aggregate_w, appliance_w = _cut(padded, starts, length)
        remixed = (rng.random(size) < REMIX_SHARE) & is_whole[starts]
        if remixed.any():
            other_w, other_appliance_w = _cut(padded, rng.choice(whole, remixed.sum()), length)
            background_w = np.maximum(other_w - other_appliance_w, np.minimum(other_w, 0))
            aggregate_w[remixed] = background_w + appliance_w[remixed]
        yield aggregate_w, appliance_w


def _cut(padded: Padded, starts: np.ndarray, length: int) -> Batch:
    return cut(padded.aggregate_w, starts, length), cut(padded.appliance_w, starts, length)
