"""A house's power at one regular period, and the file that stores it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nilm_effects.io import parquet
from nilm_effects.names import snake
from nilm_effects.parallel import thread_map
from nilm_effects.preprocessing.metadata import SeriesMetadata

TIME = "__time__"
DAY_NS = 86_400 * 10**9


@dataclass(frozen=True)
class Series:
    """Has a row for each bin in which the aggregate is known. NaN is an unknown power."""

    time_ns: np.ndarray  # each bin's start, UTC
    power_w: dict[str, np.ndarray]
    metadata: SeriesMetadata

    def __getitem__(self, rows: slice) -> "Series":
        power_w = {name: values[rows] for name, values in self.power_w.items()}
        return Series(self.time_ns[rows], power_w, self.metadata)

    def write(self, path: Path) -> None:
        write_pieces([self], path)


def write_pieces(pieces: Iterable[Series], path: Path) -> None:
    """Write the pieces as one file, with the metadata that they have after the last one."""
    parquet.write(path, ((_columns(piece), piece.metadata) for piece in pieces))


def _columns(series: Series) -> dict[str, Any]:
    return {TIME: pa.array(series.time_ns, pa.timestamp("ns", "UTC")), **series.power_w}


def write_csv(pieces: Iterable[Series], file: BinaryIO) -> None:
    for number, (header, rows) in enumerate(thread_map(_as_csv, pieces)):
        file.writelines([header, rows] if number == 0 else [rows])


def _as_csv(series: Series) -> tuple[bytes, pa.Buffer]:
    """Return the header and the rows. Times have fractions of a second if the period has."""
    step_ns = period_ns(series.metadata["period_s"])
    unit = next(u for u, ns in (("s", 10**9), ("ms", 10**6), ("ns", 1)) if step_ns % ns == 0)
    stamps = pa.array(series.time_ns, pa.timestamp("ns")).cast(pa.timestamp(unit))
    time = pc.utf8_replace_slice(stamps.cast(pa.string()), 10, 11, "T")
    columns = {TIME: pc.binary_join_element_wise(time, "Z", "")}
    columns |= {meter: pa.array(w, from_pandas=True) for meter, w in series.power_w.items()}
    rows = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none", batch_size=2**14)
    pyarrow.csv.write_csv(pa.table(columns), rows, options)
    return ",".join(["time", *map(snake, series.power_w)]).encode() + b"\n", rows.getvalue()


def read_series(path: Path, columns: Sequence[str] | None = None) -> Series:
    power_w = parquet.read_columns(path, None if columns is None else [TIME, *columns])
    return Series(power_w.pop(TIME).view("int64"), power_w, read_metadata(path))


def read_metadata(path: Path) -> SeriesMetadata:
    return cast(SeriesMetadata, parquet.read_metadata(path))


def period_ns(period_s: float) -> int:
    return round(period_s * 1e9)
