"""Formats that keep each channel apart, with stamps of its own."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nilm_effects.config import Source
from nilm_effects.datasets import LEG, House, Readings, columns
from nilm_effects.datasets.channels import Channel, Leg, assign, powers, rules_of
from nilm_effects.errors import UserError
from nilm_effects.tables.reader import naming, open_bare

Chunks = Iterator[tuple[np.ndarray, np.ndarray]]  # instants in ns, and the values at them


class Stored(NamedTuple):
    channel: Channel
    read: Callable[[], Chunks]


class Reader(NamedTuple):
    """A format's `meters` and `read`, from what lists a house's channels."""

    stored_of: Callable[[Source, House], list[Stored]]

    def meters(self, source: Source, house: House) -> dict[str, str]:
        stored = self.stored_of(source, house)
        return powers(_assigned(source, house, stored), [found.channel for found in stored])

    def read(self, source: Source, house: House) -> Iterator[Readings]:
        return _read(source, house, self.stored_of(source, house))


def _read(source: Source, house: House, stored: list[Stored]) -> Iterator[Readings]:
    """The aggregate first. The cache sums a meter's legs, once they are in order."""
    for meter, legs in _assigned(source, house, stored).items():
        for leg in legs:
            name = f"{meter}{LEG}{leg.channel}" if len(legs) > 1 else meter
            yield Readings(np.empty(0, "int64"), {name: np.empty(0, "float32")})  # it may have none
            for time_ns, values in stored[leg.channel].read():
                with np.errstate(over="ignore", invalid="ignore"):  # cleaning removes infinities
                    power_w = (values * leg.watts_per_unit).astype("float32")
                yield Readings(time_ns, {name: power_w})


def from_text(source: Source, path: Path, delimiter: str) -> Chunks:
    """Lines of a UTC stamp, a value and perhaps more, with no header."""
    table = open_bare(path, ["time", "power"], delimiter)
    if path.suffix.lower() != ".gz":  # which has a check of its own
        with naming(path), path.open("rb") as file:
            file.seek(max(path.stat().st_size - 1, 0))
            if file.read() not in (b"", b"\n", b"\r"):
                raise UserError(
                    f"{path}: its last line has no end, so it was cut short. Copy it again or, if "
                    "it is whole, add a line break."
                )
    layout = columns.Layout(table, [0], {"power": [Leg(1, 1)]}, is_utc=True)
    for chunk in columns.read(source, [layout]):
        yield chunk.time_ns, chunk.power_w["power"]


def _assigned(source: Source, house: House, stored: list[Stored]) -> dict[str, list[Leg]]:
    channels = [found.channel for found in stored]
    rules = rules_of(source, house, channels, house.origin)
    return assign(source, rules, channels, house.origin)
