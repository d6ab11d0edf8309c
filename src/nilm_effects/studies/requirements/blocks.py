"""This stage cuts a house's readings into labelled blocks at every rate, in bounded memory.

One pass labels every block. A random sample is then drawn, and a second pass cuts its windows.
"""

import zlib
from collections import Counter
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from nilm_effects import names
from nilm_effects.activations import find_activations
from nilm_effects.config.datasets import Cleaning
from nilm_effects.config.requirements import BlockConfig
from nilm_effects.datasets.cache import Cache
from nilm_effects.datasets.metadata import HouseMetadata
from nilm_effects.files import atomic_write
from nilm_effects.io import parquet
from nilm_effects.preprocessing import usable
from nilm_effects.preprocessing.blocks import features
from nilm_effects.preprocessing.blocks.block_windows import Rate, WindowCutter
from nilm_effects.preprocessing.blocks.labels import BlockLabeller, Totals
from nilm_effects.preprocessing.blocks.sections import BlockGrid, keep_sections
from nilm_effects.preprocessing.blocks.storage import LABELS, arrays_of, sections_of
from nilm_effects.preprocessing.clean import clean
from nilm_effects.preprocessing.metadata import ApplianceBlocks, BlocksMetadata
from nilm_effects.preprocessing.resample import (
    FINEST,
    list_counts,
    read_counts,
    require_period,
    resample_in_pieces,
)
from nilm_effects.preprocessing.series import period_ns, write_pieces

ROUNDING_S = 1e-6


def run(
    config: BlockConfig,
    cleaning: Cleaning,
    appliances: list[str],
    thresholds_w: dict[str, float],
    rates: list[Rate],
    drawn: int | None,
    with_sections: bool,
    readings: Path,
    folder: Path,
) -> None:
    """Write a house's blocks. It keeps `drawn` blocks of each state, or all if that is None.

    `with_sections` adds the series around the blocks, which a disaggregator needs.
    """
    house, block_ns = Cache(readings), period_ns(config.block_s)
    inputs = [names.AGGREGATE]
    if config.reactive and names.REACTIVE in house.meters:
        inputs.append(names.REACTIVE)
    plugs = {a: plug for a in appliances if (plug := names.find_meter(a, house.meters))}
    own_s = require_period(house, rates[0].period_s)

    removed = read_counts(house)
    rules = {
        appliance: usable.find_house_rule(
            house.metadata, appliance, house.logging[plug].period_s or 1, thresholds_w=thresholds_w
        )
        for appliance, plug in plugs.items()
    }
    above_w = dict.fromkeys(inputs, 0.0) | {plugs[a]: rule.threshold_w for a, rule in rules.items()}
    meters = {
        name: BlockLabeller(name, block_ns, threshold_w, house.logging[name].is_held)
        for name, threshold_w in above_w.items()
    }
    sums, span_ns = np.zeros((len(inputs), 3)), _span_ns(config)
    used = house.only(*meters)
    for chunk in clean(used, used.logging, cleaning, removed):
        for meter in meters.values():
            meter.add(chunk)
        within = slice(*chunk.time_ns.searchsorted(span_ns))
        for row, name in zip(sums, inputs, strict=True):
            values = chunk.power_w[name][within]
            known = values[~np.isnan(values)].astype("float64")
            row += len(known), known.sum(), np.square(known).sum()
    totals = {name: meter.totals() for name, meter in meters.items()}
    recorded, seen = totals[names.AGGREGATE].blocks, _measured(totals[names.AGGREGATE], config)
    if names.REACTIVE in totals and (
        np.isin(seen, _measured(totals[names.REACTIVE], config)).sum() < 0.9 * len(seen)
    ):
        inputs, sums = inputs[:1], sums[:1]  # it has a column for reactive power, but little in it
    means, squares = sums[:, 1:].T / np.maximum(sums[:, 0], 1)

    metadata = BlocksMetadata(
        **house.metadata,
        own_period_s=own_s,
        span_ns=(recorded[[0, -1]] * block_ns).tolist() if len(recorded) else [],
        meters=list(meters),
        counts=list_counts(removed),
        means=means.tolist(),
        deviations=np.sqrt(np.maximum(squares - means**2, 1)).tolist(),
        appliances={},
    )
    columns = []
    for appliance, plug in plugs.items():
        found, labels = totals[plug], _labels(totals[plug], seen, config)
        problem = _find_problem(house.metadata, plug, meters[plug].usual_ns, labels, seen, config)
        labels = labels[:0] if problem else labels
        on = labels.index[labels.on].to_numpy()
        metadata["appliances"][appliance] = ApplianceBlocks(
            recorded_blocks=len(found.blocks),
            blocks=len(labels),
            on_blocks=len(on),
            trains=0 < len(on) < len(labels),
            activations=len(find_activations(on, config.block_s, rules[appliance])[0]),
            threshold_w=rules[appliance].threshold_w,
            example=_example(house.only(inputs[0], plug), labels, rates[0], config, cleaning),
            problem=problem,
        )
        key = zlib.crc32(f"{names.house_key(metadata['house'])} {names.key(appliance)}".encode())
        labels["turn"] = labels.sample(frac=1, random_state=key).groupby("on").cumcount()
        columns.append(labels[labels.turn < (drawn or np.inf)].add_prefix(f"{appliance}."))

    blocks = np.unique(np.concatenate([seen[:0], *(part.index for part in columns)]))
    empty = {"on": False, "energy_wh": np.nan, "turn": -1}
    table = {
        name: values.reindex(blocks, fill_value=empty[name.rpartition(".")[2]]).to_numpy()
        for part in columns
        for name, values in part.items()
    }
    centres_ns = blocks * block_ns + block_ns // 2
    with atomic_write(folder) as scratch:
        parquet.write(scratch / LABELS, [({"time_ns": blocks * block_ns} | table, metadata)])
        _write_windows(house.only(*inputs), centres_ns, rates, config, cleaning, means, scratch)
        for rate in rates if with_sections and len(blocks) else ():
            needed = house.only(names.AGGREGATE, *dict.fromkeys(plugs.values()))
            pieces = resample_in_pieces(
                needed, rate.period_s, cleaning, pick=config.downsampling == "pick"
            )
            grid = BlockGrid(config.block_s, rate.period_s)
            sections = keep_sections(pieces, grid, blocks * block_ns, span_ns)
            write_pieces(sections, sections_of(scratch, rate))


def _measured(totals: Totals, config: BlockConfig) -> np.ndarray:
    """Return the blocks within the study's dates that were measured for long enough."""
    (start_ns, end_ns), block_ns = _span_ns(config), period_ns(config.block_s)
    kept = totals.measured_s >= config.measured_share * config.block_s - ROUNDING_S
    kept &= (totals.blocks * block_ns >= start_ns) & ((totals.blocks + 1) * block_ns <= end_ns)
    return np.asarray(totals.blocks[kept])


def _span_ns(config: BlockConfig) -> list[int]:
    ends = zip((config.start, config.end), (-(2**62), 2**62), strict=True)
    return [min(max(round(t.timestamp()) * 10**9, -(2**62)), 2**62) if t else ns for t, ns in ends]


def _labels(totals: Totals, seen: np.ndarray, config: BlockConfig) -> pd.DataFrame:
    kept = np.isin(totals.blocks, np.intersect1d(_measured(totals, config), seen))
    blocks, measured_s, on_s, energy_ws = (values[kept] for values in totals)
    on = on_s >= np.minimum(config.on_s, measured_s) - ROUNDING_S
    energy_wh = energy_ws / measured_s * config.block_s / 3600
    return pd.DataFrame({"on": on, "energy_wh": energy_wh.round(6)}, blocks)


def _find_problem(
    metadata: HouseMetadata,
    plug: str,
    usual_step_ns: int,
    labels: pd.DataFrame,
    seen: np.ndarray,
    config: BlockConfig,
) -> str | None:
    """Return a sentence on why a plug cannot label this house's blocks, if it cannot."""
    step_s = usable.too_slow_s(metadata, plug, config.block_s) or usual_step_ns / 1e9
    if config.block_s < FINEST * step_s:
        return f"Its plug is read every {step_s:g} s, so it needs a `block_s` at least that long."
    if fault := usable.find_fault(metadata, plug):
        return f"{fault}."
    if usable.is_known_mostly_while_on(metadata, plug, np.isin(seen, labels.index), labels.on):
        return f"It is left out, because {usable.KNOWN_MOSTLY_WHILE_ON}."
    return None


def _example(
    readings: Cache, labels: pd.DataFrame, rate: Rate, config: BlockConfig, cleaning: Cleaning
) -> list[list[float]] | None:
    """Return the aggregate and the plug at the fastest rate, around the median block that is on."""
    if not len(on := labels.energy_wh[labels.on].sort_values(kind="stable")):
        return None
    centre_ns = (2 * int(on.index[len(on) // 2]) + 1) * period_ns(config.block_s) // 2
    margin_ns = period_ns((rate.samples + 2) * rate.period_s)
    cutter = WindowCutter(rate, np.array([centre_ns]), readings.logging, False, cleaning.max_fill_s)
    chunks = list(readings.between(centre_ns - margin_ns, centre_ns + margin_ns))
    cleaned = chain(clean(chunks, readings.logging, cleaning, Counter()), [None])
    (window,) = np.concatenate([cutter.add(chunk) for chunk in cleaned])
    return list(window.T.astype(float).round(1).tolist())


def _write_windows(
    readings: Cache,
    centres_ns: np.ndarray,
    rates: list[Rate],
    config: BlockConfig,
    cleaning: Cleaning,
    means: np.ndarray,
    folder: Path,
) -> None:
    pick, meters = config.downsampling == "pick", readings.meters
    cutters = [
        WindowCutter(rate, centres_ns, readings.logging, pick, cleaning.max_fill_s)
        for rate in rates
    ]
    with ExitStack() as stack:

        def opened(path: Path, *shape: int) -> BinaryIO:
            file = stack.enter_context(path.open("wb"))
            header = {"descr": "<f4", "fortran_order": False, "shape": (len(centres_ns), *shape)}
            np.lib.format.write_array_header_1_0(file, header)
            return file

        files = [
            (opened(windows_file, rate.samples, len(meters)), opened(features_file, features.COUNT))
            for rate in rates
            for windows_file, features_file in [arrays_of(folder, rate)]
        ]
        for chunk in chain(clean(readings, readings.logging, cleaning, Counter()), [None]):
            for rate, cutter, (windows_file, features_file) in zip(
                rates, cutters, files, strict=True
            ):
                windows = cutter.add(chunk)
                windows = np.where(np.isnan(windows), means, windows).astype(
                    "<f4"
                )  # reactive alone
                windows_file.write(windows.tobytes())
                features_file.write(
                    features.features(windows, rate.per_block).astype("<f4").tobytes()
                )
