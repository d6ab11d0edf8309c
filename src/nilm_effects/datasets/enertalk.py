"""ENERTALK (Shin et al., Scientific Data 6:193, 2019): `<house>/<day>/<NN>_<name>.parquet.gzip`."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from nilm_effects import names
from nilm_effects.config import Source
from nilm_effects.datasets import House, Readings, columns, existing_path, one_each
from nilm_effects.datasets.cache import one_per_instant
from nilm_effects.errors import UserError

FILE = re.compile(r"(?P<channel>\d+_(?P<name>[^.]+))\.parquet(\.gzip)?", re.I)
FILES = "*/[0-9]*_*.parquet*"  # within a house
RATE_HZ = 15
HOW_TO_GET = (
    "Download ENERTALK (figshare collection 4502780) and unpack its houses, the folders 00 to 21, "
    "into {path}."
)


def houses(source: Source) -> list[House]:
    path = existing_path(source)
    folders = [path, *sorted(path.glob("*/")), *sorted(path.glob("*/*/"))]
    found = [House(f.absolute().name, [f]) for f in folders if any(_files(f))]
    if not found:
        raise UserError(
            f"{path}: there is no <house>/<day>/00_total.parquet.gzip here. "
            + HOW_TO_GET.format(path="one folder")
        )
    return one_each(found)


def meters(source: Source, house: House) -> list[str]:
    return [names.REACTIVE, *_channels(source, house).values()]


def read(source: Source, house: House) -> Iterator[Readings]:
    """A day at a time, with the plugs on the aggregate's rows."""
    channels = _channels(source, house)
    for _, files in groupby(sorted(_files(house.files[0])), lambda found: found[0].parent):
        paths = {channels[m["channel"]]: path for path, m in files if m["channel"] in channels}
        if names.AGGREGATE not in paths:
            continue
        wanted = {names.AGGREGATE: "active_power", names.REACTIVE: "reactive_power"}
        day = _readings(paths.pop(names.AGGREGATE), wanted)
        for meter, path in paths.items():
            yield _join(day, _readings(path, {meter: "active_power"}), meter)
        yield day


def _files(folder: Path) -> Iterator[tuple[Path, re.Match[str]]]:
    return ((path, match) for path in folder.glob(FILES) if (match := FILE.fullmatch(path.name)))


def _channels(source: Source, house: House) -> dict[str, str]:
    """The meter in each file, by the file's stem."""
    folder = house.files[0]
    found = dict(sorted((match["channel"], match["name"]) for _, match in _files(folder)))
    renames = columns.renamed(source, house, list(found), folder)
    named = [names.meter_name(renames.get(names.key(c), name) or "") for c, name in found.items()]
    if names.AGGREGATE not in named:
        raise UserError(f"{folder}: no day has a 00_total.parquet.gzip. Unpack the house again.")
    numbered = columns.numbered({at: name for at, name in enumerate(named) if name})
    return {list(found)[at]: meter for meter, (at,) in numbered.items()}


def _readings(path: Path, wanted: dict[str, str]) -> Readings:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            table = file.read(["timestamp", *wanted.values()])
        table = table.filter(table["timestamp"].is_valid())
        stamps = table["timestamp"]
        if not pa.types.is_timestamp(stamps.type):
            stamps = stamps.cast(pa.int64()).cast(pa.timestamp("ms"))
        time_ns = stamps.cast(pa.timestamp("ns")).cast(pa.int64()).to_numpy()
        power_w = {m: table[c].cast(pa.float32(), safe=False).to_numpy() for m, c in wanted.items()}
    except (pa.ArrowException, KeyError, OSError) as error:
        raise UserError(
            f"{path}: this is not a whole Parquet file with `timestamp` in milliseconds and "
            f"{' and '.join(wanted.values())} ({error}). Unpack it again, or remove it."
        ) from None
    return one_per_instant(Readings(time_ns, power_w))


def _join(day: Readings, plug: Readings, meter: str) -> Readings:
    """Adds the plug to `day`, and returns the readings that have no row there.

    Channels are out of phase, so a reading joins the aggregate's in the same fifteenth of a second.
    None moves into another second, and the data rules can then compare the two.
    """
    ours, theirs = (part.time_ns // 10**6 * RATE_HZ // 1000 for part in (day, plug))
    rows = ours.searchsorted(theirs)
    alone = (np.diff(theirs, prepend=-1) != 0) & (np.diff(theirs, append=-1) != 0)
    joins = alone & (np.r_[ours, -1][rows] == theirs)
    day.power_w[meter] = np.full(len(ours), np.nan, "float32")
    day.power_w[meter][rows[joins]] = plug.power_w[meter][joins]
    return Readings(plug.time_ns[~joins], {meter: plug.power_w[meter][~joins]})
