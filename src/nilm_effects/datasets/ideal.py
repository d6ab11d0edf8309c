"""IDEAL (Pullinger et al., doi:10.1038/s41597-021-00921-y): a file for each sensor."""

import re
from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from nilm_effects import names
from nilm_effects.config import Source
from nilm_effects.datasets import House, Readings, apart, existing_path, one_each
from nilm_effects.datasets.channels import Channel
from nilm_effects.datasets.merge import one_per_instant
from nilm_effects.errors import UserError

FILE = re.compile(
    r"home(?P<home>\d+)_[^_]+_sensor(?P<sensor>[\dc]+)_"
    r"(?:electric-mains_electric-combined|electric-appliance_(?P<appliance>.+?))\.csv(\.gz)?",
    re.I,
)
HOURLY_S = (3500, 3700)  # the step of a plug that says only that nothing has changed
HELD_AT_ONCE = 2**20  # seconds


def houses(source: Source) -> list[House]:
    path, files = existing_path(source), defaultdict(list)
    for file in sorted(chain(*(path.glob("*/" * depth + "home*") for depth in range(3)))):
        if match := FILE.fullmatch(file.name):
            files[str(int(match["home"]))].append(file)
    found = [
        House(home, own) for home, own in files.items() if any("-mains_" in f.name for f in own)
    ]
    if not found:
        raise UserError(
            f"{path}: there is no home…_electric-mains_electric-combined.csv.gz here. Unpack "
            "IDEAL's household sensors, appliance sensors and metadata into one folder."
        )
    return one_each(found)


def _stored(source: Source, house: House) -> list[apart.Stored]:
    """A home whose clamp was replaced has a file of the mains for each."""
    sensors = defaultdict(list)
    for file in house.files:
        match = FILE.fullmatch(file.name)
        assert match
        sensors[match.group("sensor", "appliance") if match["appliance"] else ("", "")].append(file)
    found = []
    for (sensor, appliance), files in sorted(sensors.items(), key=lambda s: names.natural(s[0][0])):
        chunks = partial(_chunks, source, files)
        if appliance:
            channel = Channel((sensor, f"sensor{sensor}", appliance), names.meter_name(appliance))
            found.append(apart.Stored(channel, partial(_plug, source, files)))
        else:
            found.append(
                apart.Stored(Channel(("mains",), names.AGGREGATE, power="apparent"), chunks)
            )
    return found


def _chunks(source: Source, files: list[Path]) -> apart.Chunks:
    return chain.from_iterable(apart.from_text(source, file, ",") for file in files)


def _plug(source: Source, files: list[Path]) -> apart.Chunks:
    """A plug that mostly reports once an hour sends only changes, so its readings are held."""
    chunks = _chunks(source, files)
    for first in chunks:
        steps_s = np.diff(np.sort(first[0])) / 1e9
        hourly = (steps_s >= HOURLY_S[0]) & (steps_s <= HOURLY_S[1])
        if steps_s[hourly].sum() > steps_s[steps_s < HOURLY_S[0]].sum() / 10 and hourly.sum() > 2:
            yield from _held(*map(np.concatenate, zip(first, *chunks, strict=True)))
        else:
            yield from chain([first], chunks)


def _held(time_ns: np.ndarray, values: np.ndarray) -> apart.Chunks:
    """Each reading again at every second until the next, unless that is overdue."""
    time_ns, power_w, _ = one_per_instant(Readings(time_ns, {"plug": values}))
    steps_s = np.r_[np.diff(time_ns) // 10**9, 1]
    copies = np.where(steps_s <= HOURLY_S[1], np.maximum(steps_s, 1), 1)
    edges = np.flatnonzero(np.diff(np.cumsum(copies) // HELD_AT_ONCE)) + 1
    for rows in np.split(np.arange(len(copies)), edges):
        own = copies[rows]
        since_s = np.arange(own.sum()) - np.repeat(np.cumsum(own) - own, own)
        yield np.repeat(time_ns[rows], own) + since_s * 10**9, np.repeat(power_w["plug"][rows], own)


_reader = apart.Reader(_stored)
meters, read = _reader.meters, _reader.read
