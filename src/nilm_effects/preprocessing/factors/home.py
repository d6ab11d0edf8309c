"""The house that a factor receives, and how it borrows readings from a donor house."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nilm_effects.preprocessing.series import DAY_NS
from nilm_effects.preprocessing.split import LeftOut

WELL_COVERED = 0.9  # a donor's day is used if it has this fraction of the rows of its fullest day


@dataclass(frozen=True)
class Home:
    """One house's readings. Every array has a value for each row whose aggregate is known."""

    name: str
    time_ns: np.ndarray  # the start of each row, in nanoseconds since 1970 UTC
    period_s: float
    aggregate_w: np.ndarray
    plugs_w: dict[str, np.ndarray]  # by appliance; NaN is unknown
    first_test_row: int
    rng: np.random.Generator  # this house's own, and the same at every level of a factor
    location: tuple[float, float] | None = None  # latitude and longitude
    donor: "Home | None" = None

    def with_aggregate(self, aggregate_w: np.ndarray) -> Self:
        return replace(self, aggregate_w=aggregate_w)


def seed_of(*names: object) -> int:
    """Return a random seed that depends only on these names."""
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:8])


def borrow(home: Home, donor_w: np.ndarray) -> np.ndarray:
    """Return a power of the home's donor, moved by whole days onto the home's own rows.

    The home's training rows get only the donor's training rows, and its test rows only the donor's
    test rows. The time of day is kept, and the donor's days repeat if they are too few.
    """
    donor, borrowed_w = home.donor, np.zeros(len(home.time_ns), "float32")
    assert donor
    parts = zip(_split(home), _split(donor), home.rng.random(2), strict=True)
    for own, theirs, start in parts:
        if len(time_ns := home.time_ns[own]):
            is_known = ~np.isnan(donor_w[theirs])
            known_ns, known_w = donor.time_ns[theirs][is_known], donor_w[theirs][is_known]
            if not len(known_ns):
                raise LeftOut(f"its donor, house {donor.name}, has too few readings")
            rows = known_ns.searchsorted(_move_to_days_of(known_ns, time_ns, start), "right") - 1
            borrowed_w[own] = known_w[np.maximum(rows, 0)]
    return borrowed_w


def _split(home: Home) -> tuple[slice, slice]:
    return slice(home.first_test_row), slice(home.first_test_row, None)


def _move_to_days_of(donor_ns: np.ndarray, time_ns: np.ndarray, start: float) -> np.ndarray:
    """Move each day of `time_ns` to a day of the donor, from the fraction `start` of them on."""
    days, rows = np.unique(donor_ns // DAY_NS, return_counts=True)
    days, own_day = days[rows >= WELL_COVERED * rows.max()], time_ns // DAY_NS
    place = (own_day - own_day[0] + int(start * len(days))) % len(days)
    # A house that is its own donor must not get the same day back.
    place = (place + (days[place] == own_day)) % len(days)
    return np.asarray(days[place] * DAY_NS + time_ns % DAY_NS)
