"""Each block's label, from a meter's readings at the recording's own rate."""

from typing import NamedTuple

import numpy as np

from nilm_effects.datasets import Readings

LONGEST_HOLD_NS = 86_400 * 10**9


class Totals(NamedTuple):
    """For each block in which a reading holds."""

    blocks: np.ndarray  # on the Unix grid
    measured_s: np.ndarray
    on_s: np.ndarray
    energy_ws: np.ndarray  # over the measured time


class Meter:
    """Adds up one meter over blocks, a chunk at a time.

    A reading holds until the next one. Where that is unusually long in coming, the reading holds
    for one usual step, and the rest is not measured.
    """

    def __init__(self, name: str, block_ns: int, threshold_w: float) -> None:
        self.name, self.block_ns, self.threshold_w = name, block_ns, threshold_w
        self.time_ns, self.power_w = (
            np.empty(0, "int64"),
            np.empty(0, "float32"),
        )  # the last reading
        self.usual_ns = self.long_ns = 0
        self.parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, chunk: Readings) -> None:
        known = ~np.isnan(chunk.power_w[self.name])
        time_ns = np.r_[self.time_ns, chunk.time_ns[known]]
        power_w = np.r_[self.power_w, chunk.power_w[self.name][known]]
        self.time_ns, self.power_w = time_ns[-1:].copy(), power_w[-1:].copy()
        if len(steps_ns := np.diff(time_ns)):
            # A handful of readings after an outage says nothing of the usual step.
            if len(steps_ns) >= 30 or not self.usual_ns:
                self.usual_ns, high_ns = np.quantile(steps_ns, [0.5, 0.9], method="lower")
                self.long_ns = min(1.5 * high_ns, 3 * self.usual_ns)
            holds_ns = np.where(steps_ns > self.long_ns, self.usual_ns, steps_ns)
            holds_ns = np.minimum(holds_ns, LONGEST_HOLD_NS)
            self._integrate(time_ns, np.r_[power_w[:-1], 0], np.r_[holds_ns, 0])

    def totals(self) -> Totals:
        """Call once, after the last chunk."""
        self._integrate(
            self.time_ns,
            self.power_w,
            np.full(len(self.time_ns), min(self.usual_ns, LONGEST_HOLD_NS)),
        )
        blocks, which = np.unique(np.concatenate([b for b, _ in self.parts]), return_inverse=True)
        sums = np.concatenate([s for _, s in self.parts], axis=1)
        return Totals(blocks, *(np.bincount(which, values, len(blocks)) for values in sums))

    def _integrate(self, time_ns: np.ndarray, power_w: np.ndarray, holds_ns: np.ndarray) -> None:
        blocks = time_ns // self.block_ns
        further = (time_ns + np.maximum(holds_ns - 1, 0)) // self.block_ns - blocks
        held = [blocks[further >= step] + step for step in range(1, further.max(initial=0) + 1)]
        blocks = np.unique(np.concatenate([blocks[np.diff(blocks, prepend=-1) != 0], *held]))
        edges_ns = (blocks + np.array([[0], [1]])) * self.block_ns
        before = np.maximum(time_ns.searchsorted(edges_ns, "right") - 1, 0)
        partly_s = np.clip(edges_ns - time_ns[before], 0, holds_ns[before]) / 1e9
        sums = []
        for values in (np.ones(len(power_w)), power_w > self.threshold_w, power_w):
            wholly = np.r_[0, np.cumsum(values * (holds_ns / 1e9))]
            start, end = wholly[before] + values[before] * partly_s
            sums.append(end - start)
        self.parts.append((blocks, np.array(sums)))
