"""The sections of a house's series that lie around its sampled blocks, for the disaggregators.

A disaggregator reads a series, and not one window for each block. Only the rows near a sampled
block are stored, so that the size of the file does not grow with the length of the recording.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from nilm_effects.names import AGGREGATE, find_meter
from nilm_effects.preprocessing.blocks.storage import Blocks
from nilm_effects.preprocessing.integrate import integrate
from nilm_effects.preprocessing.rows import Rows
from nilm_effects.preprocessing.series import Series, period_ns, read_metadata, read_series

MARGIN = 1024  # samples on each side of a block, which is more than any model's receptive field
TRAINING_ROWS = 2**19  # of one house, which is a year at one sample a minute


@dataclass(frozen=True)
class BlockGrid:
    """Relates blocks, which are given by their start times in nanoseconds, to a series' bins."""

    block_s: float
    period_s: float

    def is_near(self, bins: np.ndarray, starts_ns: np.ndarray) -> np.ndarray:
        """Return whether each bin overlaps one of the blocks, or is within `MARGIN` bins of one."""
        firsts, lasts = self._edges_ns(np.sort(starts_ns)) - [[0], [1]]
        step_ns = period_ns(self.period_s)
        begun = (firsts // step_ns - MARGIN).searchsorted(bins, "right")
        ended = (lasts // step_ns + MARGIN).searchsorted(bins, "left")
        return np.asarray(begun > ended)

    def average(self, bins: np.ndarray, values: np.ndarray, starts_ns: np.ndarray) -> np.ndarray:
        """Return the mean over each block of `values`, as (blocks, columns) from (bins, columns).

        A bin counts for as long as it overlaps the block.
        """
        step_ns, series = period_ns(self.period_s), np.c_[np.ones(len(bins)), values].T
        known_s, *integrals = integrate(
            bins * step_ns, np.full(len(bins), step_ns), series, self._edges_ns(starts_ns)
        )
        # Rounding removes the error of the running sums, so that equal blocks stay tied.
        return np.asarray(np.transpose(integrals / np.maximum(known_s, 1e-9)).round(5))

    def read_rows(self, blocks: Blocks, appliance: str) -> Rows:
        """Read the rows around these blocks."""
        meter = find_meter(appliance, read_metadata(blocks.sections)["meters"])
        assert meter
        series = read_series(blocks.sections, [AGGREGATE, meter])
        bins = series.time_ns // period_ns(self.period_s)
        rows = Rows(bins, series.power_w[AGGREGATE], series.power_w[meter])
        return rows[self.is_near(bins, blocks.time_ns)]

    def read_training_rows(self, blocks: Blocks, appliance: str) -> Rows:
        """Read the rows around these blocks, or around fewer of each state if those are many."""
        rows = self.read_rows(blocks, appliance)
        if len(rows.bins) <= TRAINING_ROWS:
            return rows
        per_state = TRAINING_ROWS / (2 * (2 * MARGIN + self.block_s / self.period_s))
        return rows[self.is_near(rows.bins, blocks.first(int(per_state)).time_ns)]

    def _edges_ns(self, starts_ns: np.ndarray) -> np.ndarray:
        return starts_ns + np.array([[0], [period_ns(self.block_s)]])


def keep_sections(
    pieces: Iterable[Series], grid: BlockGrid, starts_ns: np.ndarray, span_ns: list[int]
) -> Iterator[Series]:
    """Yield the rows of each piece that are near a block, and overlap the study's time span."""
    step_ns = period_ns(grid.period_s)
    for piece in pieces:
        kept = grid.is_near(piece.time_ns // step_ns, starts_ns)
        kept &= (piece.time_ns + step_ns > span_ns[0]) & (piece.time_ns < span_ns[1])
        power_w = {meter: values[kept] for meter, values in piece.power_w.items()}
        yield Series(piece.time_ns[kept], power_w, piece.metadata)
