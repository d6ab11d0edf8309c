"""Sorts readings on disk, so that memory holds a chunk or some hours, but never a house."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from nilm_effects.datasets import Readings

HOUR_NS = 3600 * 10**9
BATCH_ROWS = 2**18
BATCH_CELLS = 2**23


class Written(NamedTuple):
    """A chunk in the file: its instants, then each column, all in the order of their hours."""

    offset: int
    columns: list[str]
    hours: np.ndarray
    edges: np.ndarray  # each hour's first row, and the end


class Spill:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.written: list[Written] = []

    def add(self, chunk: Readings) -> None:
        if not len(hours := chunk.time_ns // HOUR_NS):
            return
        order = np.argsort(hours, kind="stable") if (hours[1:] < hours[:-1]).any() else slice(None)
        hours = hours[order]
        edges = np.flatnonzero(np.r_[True, hours[1:] != hours[:-1], True])
        self.written.append(Written(self.file.tell(), [*chunk.power_w], hours[edges[:-1]], edges))
        self.file.write(np.ascontiguousarray(chunk.time_ns[order], "int64").data)
        for values in chunk.power_w.values():
            self.file.write(np.ascontiguousarray(values[order], "float32").data)

    def hours(self) -> tuple[np.ndarray, np.ndarray]:
        """Those that have readings, and how many rows each has."""
        none = np.empty(0, "int64")
        hours = np.concatenate([none, *(chunk.hours for chunk in self.written)])
        rows = np.concatenate([none, *(np.diff(chunk.edges) for chunk in self.written)])
        hours, which = np.unique(hours, return_inverse=True)
        return hours, np.bincount(which, rows, len(hours)).astype("int64")

    def batches(self, meters: int) -> Iterator[list[Readings]]:
        """The pieces of whole hours, in order, joined until they are worth a batch."""
        self.file.flush()
        hours, rows = self.hours()
        batch = (np.cumsum(rows) - rows) // min(BATCH_ROWS, BATCH_CELLS // meters)
        firsts = hours[np.flatnonzero(np.diff(batch, prepend=-1))]
        spans = np.array([chunk.hours[[0, -1]] for chunk in self.written]).reshape(-1, 2)
        for start, end in pairwise([*firsts, *(hours[-1:] + 1)]):
            reaching = np.flatnonzero((spans[:, 0] < end) & (spans[:, 1] >= start))
            yield [self._read(self.written[index], start, end) for index in reaching]

    def _read(self, chunk: Written, start: int, end: int) -> Readings:
        first, last = chunk.edges[chunk.hours.searchsorted([start, end])]

        def column(offset: int, dtype: str) -> np.ndarray:
            size = np.dtype(dtype).itemsize
            at = chunk.offset + offset * chunk.edges[-1] + size * first
            return np.frombuffer(os.pread(self.file.fileno(), size * (last - first), at), dtype)

        power_w = {name: column(8 + 4 * at, "float32") for at, name in enumerate(chunk.columns)}
        return Readings(column(0, "int64"), power_w)
