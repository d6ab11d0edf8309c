"""A house's readings, parsed once into a columnar file: in time order, one row per instant."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa

from nilm_effects.datasets import LEG, Readings, spill
from nilm_effects.datasets.merge import merged
from nilm_effects.files import whole
from nilm_effects.parallel import mapped

TIME = "__time__"  # no meter's name can start with an underscore
APART_HOURS = (7 * 24, 5 * 365 * 24)  # from the rest, for a few rows or for many to be strays
FEW_ROWS = 100


def write(
    chunks: Iterable[Readings],
    meters: list[str],
    about: Callable[[], dict[str, Any]],
    path: Path,
) -> None:
    """`about` is called once the chunks have been read."""
    schema = pa.schema([(TIME, pa.int64()), *((meter, pa.float32()) for meter in meters)])
    flagged, empty, legs = 0, Counter[str](), set()
    with whole(path) as scratch, TemporaryFile(dir=path.parent) as file:
        spilt = spill.Spill(file)
        for chunk in chunks:
            spilt.add(chunk)
            flagged += chunk.flagged
            legs |= {name for name in chunk.power_w if LEG in name}
            for name, values in chunk.power_w.items():
                empty[name.partition(LEG)[0]] += int(np.count_nonzero(np.isnan(values)))
        found = about() | _extent(*spilt.hours()) | {"flagged_rows": flagged, "empty": empty}
        labelled = schema.with_metadata({"about": json.dumps(found)})
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_file(scratch, labelled, options=options) as writer:
            batches = spilt.batches(len(meters))
            for time_ns, power_w, _ in mapped(lambda b: merged(b, meters, legs), batches):
                if len(time_ns):
                    writer.write_batch(pa.record_batch([time_ns, *power_w.values()], schema=schema))


def _extent(hours: np.ndarray, rows: np.ndarray) -> dict[str, Any]:
    """Rows at either end, long apart from a far larger body of them, had a wrong clock."""
    starts = np.flatnonzero(np.diff(hours, prepend=-(2**40)) > APART_HOURS[0])
    if not len(starts):
        return {"rows": 0, "stray_rows": 0, "within_ns": [0, 0]}
    sizes, ends = np.add.reduceat(rows, starts), np.r_[starts[1:], len(hours)] - 1
    body = sizes.argmax()
    away = np.maximum(hours[starts[body]] - hours[ends], hours[starts] - hours[ends[body]])
    is_stray = (4 * sizes < sizes[body]) & ((sizes <= FEW_ROWS) | (away > APART_HOURS[1]))
    first, last = np.flatnonzero(~is_stray)[[0, -1]]
    return {
        "rows": int(rows.sum()),
        "stray_rows": int(rows.sum() - sizes[first : last + 1].sum()),
        "within_ns": [
            int(h) * spill.HOUR_NS for h in (hours[starts[first]], hours[ends[last]] + 1)
        ],
    }


class Cache:
    """Iterates over the file that `write` made, as often as needed."""

    def __init__(self, path: Path, meters: list[str] | None = None) -> None:
        """Only `meters` are read; by default, all."""
        self.path = path
        with pa.OSFile(str(path)) as file:
            schema = pa.ipc.open_file(file).schema
        self.meters: list[str] = meters or schema.names[1:]
        self.fields = [schema.names.index(name) for name in (TIME, *self.meters)]
        self.about: dict[str, Any] = json.loads(schema.metadata[b"about"])

    def __iter__(self) -> Iterator[Readings]:
        return self.between(-(2**63), 2**63 - 1)

    def only(self, *meters: str) -> "Cache":
        return Cache(self.path, list(meters))

    def between(self, start_ns: int, end_ns: int) -> Iterator[Readings]:
        with pa.OSFile(str(self.path)) as file:
            options = pa.ipc.IpcReadOptions(included_fields=self.fields)
            reader = pa.ipc.open_file(file, options=options)
            batches = range(reader.num_record_batches)
            first = bisect_left(
                batches, start_ns, key=lambda i: reader.get_batch(i)[TIME][-1].as_py()
            )
            for index in batches[first:]:
                batch = reader.get_batch(index)
                start, end = batch[TIME].to_numpy().searchsorted([start_ns, end_ns])
                if start == end:
                    return
                yield _readings(batch.slice(start, end - start))


def _readings(batch: pa.RecordBatch) -> Readings:
    power_w = {meter: batch[meter].to_numpy() for meter in batch.schema.names[1:]}
    return Readings(batch[TIME].to_numpy(), power_w)
