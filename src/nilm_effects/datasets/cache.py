"""A house's readings, parsed once into a columnar file: in time order, one row per instant."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa

from nilm_effects.datasets import Readings
from nilm_effects.files import whole

DAY_NS = 86_400 * 10**9
BATCH_ROWS = 2**18
TIME = "__time__"  # no meter's name can start with an underscore


def write(chunks: Iterable[Readings], meters: list[str], about: dict[str, Any], path: Path) -> None:
    """Sorts on disk, a day to a piece, so that memory holds a chunk or a day but never a house."""
    schema = pa.schema([(TIME, pa.int64()), *((meter, pa.float32()) for meter in meters)])
    pieces: dict[int, list[int]] = defaultdict(list)
    rows = flagged = count = 0
    with whole(path) as scratch, TemporaryFile(dir=path.parent) as spill:
        with pa.ipc.new_file(spill, schema) as writer:
            for chunk in chunks:
                rows, flagged = rows + len(chunk.time_ns), flagged + chunk.flagged
                for day, piece in _by_day(chunk, schema):
                    writer.write_batch(piece)
                    pieces[day].append(count)
                    count += 1
        about = about | {"rows": rows, "flagged_rows": flagged}
        reader = pa.ipc.open_file(spill)
        days = ([reader.get_batch(index) for index in pieces[day]] for day in sorted(pieces))
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        labelled = schema.with_metadata({"about": json.dumps(about)})
        with pa.ipc.new_file(scratch, labelled, options=options) as writer:
            for batch in _batches(days):
                writer.write_batch(_batch(one_per_instant(_readings(batch)), schema))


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


def _by_day(chunk: Readings, schema: pa.Schema) -> Iterator[tuple[int, pa.RecordBatch]]:
    if not len(chunk.time_ns):
        return
    batch, days = _batch(chunk, schema), chunk.time_ns // DAY_NS
    if (np.diff(days) < 0).any():
        order = np.argsort(days, kind="stable")
        batch, days = batch.take(order), days[order]
    edges = [0, *(np.flatnonzero(np.diff(days)) + 1), len(days)]
    for start, end in pairwise(edges):
        yield int(days[start]), batch.slice(start, end - start)


def _batches(days: Iterable[list[pa.RecordBatch]]) -> Iterator[pa.RecordBatch]:
    """Whole days, joined until they are worth a batch."""
    held: list[pa.RecordBatch] = []
    rows = 0
    for pieces in days:
        held += pieces
        rows += sum(piece.num_rows for piece in pieces)
        if rows >= BATCH_ROWS:
            yield pa.concat_batches(held)
            held, rows = [], 0
    if held:
        yield pa.concat_batches(held)


def one_per_instant(chunk: Readings) -> Readings:
    """Data rule 2: in time order, and at each instant the mean of a meter's distinct values."""
    if (np.diff(chunk.time_ns) > 0).all():
        return chunk
    instants, first, which, counts = np.unique(
        chunk.time_ns, return_index=True, return_inverse=True, return_counts=True
    )
    shared = np.flatnonzero(counts[which] > 1)
    merged = {}
    for meter, power_w in chunk.power_w.items():
        rows = shared[~np.isnan(power_w[shared])]
        rows = rows[np.lexsort((power_w[rows], which[rows]))]
        at, values = which[rows], power_w[rows]
        distinct = np.r_[True, (at[1:] != at[:-1]) | (values[1:] != values[:-1])][: len(rows)]
        totals = np.bincount(at[distinct], values[distinct], len(instants))
        found = np.bincount(at[distinct], minlength=len(instants))
        merged[meter] = power_w[first]
        merged[meter][found > 0] = totals[found > 0] / found[found > 0]
    return Readings(instants, merged)


def _batch(chunk: Readings, schema: pa.Schema) -> pa.RecordBatch:
    unknown = np.full(len(chunk.time_ns), np.nan, "float32")
    arrays = [chunk.time_ns, *(chunk.power_w.get(meter, unknown) for meter in schema.names[1:])]
    return pa.record_batch(arrays, schema=schema)


def _readings(batch: pa.RecordBatch) -> Readings:
    power_w = {meter: batch[meter].to_numpy() for meter in batch.schema.names[1:]}
    return Readings(batch[TIME].to_numpy(), power_w)
