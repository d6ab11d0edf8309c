"""Data rule 2: pieces of a house in any order to one row per instant."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from nilm_effects.datasets import LEG, Readings

NEAR = 0.75  # of a leg's usual step, within which its reading counts as at the same instant


def merged(pieces: Sequence[Readings], meters: Sequence[str], legs: Collection[str]) -> Readings:
    """`legs` are all that the house has, including any that these pieces lack."""
    if all(piece.power_w.keys() == set(meters) for piece in pieces):
        return one_per_instant(_joined(pieces, meters))
    own = {}
    for name in {*meters, *legs}:
        time_ns, power_w, _ = _joined([piece for piece in pieces if name in piece.power_w], [name])
        known = ~np.isnan(power_w[name])
        found = one_per_instant(Readings(time_ns[known], {name: power_w[name][known]}))
        own[name] = found.time_ns, found.power_w[name]
    parts = defaultdict(list)
    for leg in sorted(legs):
        parts[leg.partition(LEG)[0]].append(own[leg])
    own |= {meter: _summed(found) for meter, found in parts.items()}

    instants = np.sort(np.concatenate([own[meter][0] for meter in meters]), kind="stable")
    instants = instants[np.r_[True, instants[1:] != instants[:-1]][: len(instants)]]
    columns = {}
    for meter in meters:
        time_ns, columns[meter] = own[meter]
        if len(time_ns) < len(instants):
            columns[meter] = np.full(len(instants), np.nan, "float32")
            columns[meter][instants.searchsorted(time_ns)] = own[meter][1]
    return Readings(instants, columns)


def one_per_instant(chunk: Readings) -> Readings:
    """In time order, and at each instant the mean of a meter's distinct values."""
    if (chunk.time_ns[1:] > chunk.time_ns[:-1]).all():
        return chunk
    order = np.argsort(chunk.time_ns, kind="stable")
    time_ns = chunk.time_ns[order]
    is_first = np.r_[True, time_ns[1:] != time_ns[:-1]]
    shared = np.flatnonzero(~(is_first & np.r_[is_first[1:], True]))
    which, firsts = (np.cumsum(is_first) - 1)[shared], order[is_first]
    found = {}
    for meter, power_w in chunk.power_w.items():
        values = power_w[order[shared]]
        rows = np.flatnonzero(~np.isnan(values))
        rows = rows[np.lexsort((values[rows], which[rows]))]
        at, values = which[rows], values[rows]
        distinct = np.r_[True, (at[1:] != at[:-1]) | (values[1:] != values[:-1])][: len(rows)]
        instants, among = np.unique(at[distinct], return_inverse=True)
        found[meter] = power_w[firsts]
        with np.errstate(invalid="ignore"):  # infinities, which cleaning removes
            found[meter][instants] = np.bincount(among, values[distinct]) / np.bincount(among)
    return Readings(time_ns[is_first], found)


def _joined(pieces: Sequence[Readings], meters: Sequence[str]) -> Readings:
    none = np.empty(0, "float32")
    return Readings(
        np.concatenate([none.astype("int64"), *(piece.time_ns for piece in pieces)]),
        {m: np.concatenate([none, *(piece.power_w[m] for piece in pieces)]) for m in meters},
    )


def _summed(legs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """At those of the busiest leg's instants at which every other has a reading near by."""
    (time_ns, total_w), *others = sorted(legs, key=lambda leg: -len(leg[0]))
    for its_ns, its_w in others:
        if not len(its_ns):
            return its_ns, its_w
        nearest = (its_ns[:-1] + np.diff(its_ns) // 2).searchsorted(time_ns)
        near_ns = NEAR * np.median(np.diff(its_ns)) if len(its_ns) > 2 else 0
        kept = np.abs(its_ns[nearest] - time_ns) <= near_ns
        with np.errstate(over="ignore", invalid="ignore"):
            time_ns, total_w = time_ns[kept], (total_w + its_w[nearest])[kept]
    return time_ns, total_w
