"""Readings from files that have a column of times and a column for each meter."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nilm_effects.config import Source
from nilm_effects.datasets import Readings
from nilm_effects.datasets.channels import Leg
from nilm_effects.datasets.local_time import LocalClock
from nilm_effects.tables.numbers import Numbers
from nilm_effects.tables.reader import Table
from nilm_effects.tables.times import Times

MARKS = {"point": ".", "comma": ",", None: None}


class Layout(NamedTuple):
    """What one file's columns hold, by position."""

    table: Table
    time: list[int]  # a stamp, or a date and a time of day
    meters: dict[str, list[Leg]]
    is_utc: bool = False


def read(source: Source, layouts: Sequence[Layout]) -> Iterator[Readings]:
    def every_stamp() -> Iterator[pa.Array]:
        for layout in layouts:
            yield from (_stamp(cells) for cells in layout.table.chunks(layout.time))

    times = Times(source.date_order, every_stamp)
    clock = LocalClock(source.timezone)
    for layout in layouts:
        for cells, power_w in _rows(layout, MARKS.get(source.decimal)):
            stamps = times.parse(cells, layout.table, layout.time[0])
            is_local = stamps.is_local & (not layout.is_utc)
            yield clock.to_utc(Readings(stamps.ns, power_w), is_local, layout.table.path)
    yield from clock.repeated_hours()


def _rows(layout: Layout, mark: str | None) -> Iterator[tuple[pa.Array, dict[str, np.ndarray]]]:
    """Chunks of stamps with their meters' power, less the empty rows."""
    numbers = Numbers(layout.table, mark, ", or set `decimal` (or --decimal) to point or comma")
    columns = [leg.channel for legs in layout.meters.values() for leg in legs]
    for chunk in layout.table.chunks(layout.time + columns, numeric=columns * (mark != ",")):
        stamp = _stamp(chunk[: len(layout.time)])
        cells = dict(zip(columns, chunk[len(layout.time) :], strict=True))
        if stamp.null_count:
            for column, values in cells.items():
                undated = pc.filter(values, stamp.is_null()).drop_null().to_pylist()
                if value := {str(v).strip() for v in undated} - {""}:
                    problem = "has no time in its row. Give the row a time, or remove it."
                    raise layout.table.fault(column, min(value), problem)
            cells = {column: pc.filter(c, stamp.is_valid()) for column, c in cells.items()}
            stamp = stamp.drop_null()
        if len(stamp):
            values = numbers.parse(cells)
            with np.errstate(over="ignore", invalid="ignore"):  # cleaning removes infinities
                power_w = {
                    meter: reduce(np.add, (_watts(values[leg.channel], leg) for leg in legs))
                    for meter, legs in layout.meters.items()
                }
            yield stamp, power_w


def _watts(values: np.ndarray, leg: Leg) -> np.ndarray:
    scaled = values if leg.watts_per_unit == 1 else values * leg.watts_per_unit
    return scaled.astype("float32", copy=False)


def _stamp(cells: list[pa.Array]) -> pa.Array:
    if len(cells) == 1:
        return cells[0]
    return pc.binary_join_element_wise(*(part.cast(pa.string()) for part in cells), " ")
