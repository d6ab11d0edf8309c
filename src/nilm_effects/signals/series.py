"""A house at one period, and its file."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from nilm_effects.files import whole

TIME = "__time__"
CSV_ROWS = 2**18


@dataclass(frozen=True)
class Series:
    """Only bins whose aggregate is known are rows, so a gap takes no room. NaN is unknown."""

    time_ns: np.ndarray  # each bin's start, UTC
    power_w: dict[str, np.ndarray]
    about: dict[str, Any]

    def write(self, path: Path) -> None:
        columns = {TIME: pa.array(self.time_ns, pa.timestamp("ns", "UTC")), **self.power_w}
        table = pa.table(columns, metadata={"about": json.dumps(self.about)})
        with whole(path) as scratch:
            pyarrow.parquet.write_table(table, scratch, compression="zstd")

    def write_csv(self, file: BinaryIO) -> None:
        """Times as `2014-06-01T00:00:00Z`, with fractions of a second where the period has them."""
        step_ns = period_ns(self.about["period_s"])
        unit = next(u for u, ns in (("s", 10**9), ("ms", 10**6), ("ns", 1)) if step_ns % ns == 0)
        file.write(",".join(["time", *self.power_w]).encode() + b"\n")
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        for first in range(0, len(self.time_ns), CSV_ROWS):
            rows = slice(first, first + CSV_ROWS)
            stamps = pa.array(self.time_ns[rows], pa.timestamp("ns")).cast(pa.timestamp(unit))
            time = pc.utf8_replace_slice(stamps.cast(pa.string()), 10, 11, "T")
            columns = {TIME: pc.binary_join_element_wise(time, "Z", "")}
            columns |= {m: pa.array(w[rows], from_pandas=True) for m, w in self.power_w.items()}
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def read_series(path: Path, columns: Sequence[str] | None = None) -> Series:
    with pyarrow.parquet.ParquetFile(path) as file:
        table = file.read(None if columns is None else [TIME, *columns])
    power_w = {name: table[name].to_numpy() for name in table.column_names[1:]}
    return Series(table[TIME].cast(pa.int64()).to_numpy(), power_w, read_about(path))


def read_about(path: Path) -> dict[str, Any]:
    return dict(json.loads(pyarrow.parquet.read_schema(path).metadata[b"about"]))


def period_ns(period_s: float) -> int:
    return round(period_s * 1e9)


def span_of(abouts: Iterable[dict[str, Any]]) -> str:
    """A sentence on when these houses were recorded, for an error about dates."""
    days = np.array([ns for about in abouts for ns in about["span_ns"]], "M8[ns]").astype("M8[D]")
    return f"The readings run from {days.min()} to {days.max()}. " if len(days) else ""
