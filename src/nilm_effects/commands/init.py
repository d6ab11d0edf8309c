"""`nilm-effects init`: a commented config that runs as it is."""

import json
from collections import Counter
from contextlib import suppress
from itertools import islice
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from nilm_effects import names
from nilm_effects.config import Dataset, Simulation, threshold_w
from nilm_effects.config.schema import SCHEMA_FILE, schema
from nilm_effects.datasets import LEG, House, Readings, characteristics, format_of
from nilm_effects.datasets.merge import one_per_instant
from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.signals.resample import own_period_s
from nilm_effects.signals.symptoms import Raw

USUAL = "washing_machine dishwasher microwave kettle washer_dryer tumble_dryer fridge".split()
BRIEF = ("microwave", "kettle")  # whose uses a five-minute bin hides
MOST_APPLIANCES = 4
PERIODS_S = (1, 2, 5, 10, 30, 60)
LEAST_BINS = 2000
TERMS = {
    "refit": ["occupants", "bedrooms", "appliances_owned", "dwelling_type"],
    "ideal": ["occupants", "bedrooms"],
}
EXAMPLE = Dataset(format="simulated", simulation=Simulation(houses=6, days=14, period_s=30))


class Glimpse(NamedTuple):
    """What the start of a house's aggregate shows."""

    period_s: float
    span_s: float
    is_kilowatts: bool


def init(dataset: Dataset, out: Path) -> str:
    """Returns what it found."""
    if out.exists():
        raise UserError(f"{out}: this exists already. Edit it, or name another file with --out.")
    reader = format_of(dataset)
    houses = reader.houses(dataset)
    plugs = {house.name: names.appliances(reader.meters(dataset, house)) for house in houses}
    counts = Counter(plug for own in plugs.values() for plug in own)
    if not counts:
        raise UserError(
            f"{dataset.path}: no house meters an appliance, so there is nothing to learn from. Add "
            "a column for one, or use `nilm-effects disaggregate` with a trained model."
        )
    shared = [plug for plug, count in counts.most_common() if 2 * count >= max(counts.values())]
    chosen = ([plug for plug in USUAL if plug in shared] or shared)[:MOST_APPLIANCES]
    used = [house for house in houses if set(chosen) & set(plugs[house.name])]
    glimpses = [glimpse for house in used if (glimpse := _glimpse(dataset, house))]
    if not glimpses:
        raise UserError(f"{dataset.path}: no aggregate has two readings. Check the files.")

    own_s = max(glimpse.period_s for glimpse in glimpses)
    longest_s = float(np.median([glimpse.span_s for glimpse in glimpses])) / LEAST_BINS
    period_s = max([ceil(own_s - 0.01), 1, *(p for p in PERIODS_S if p <= longest_s)])
    slower = [300] if period_s < 150 and longest_s >= 300 else []
    if period_s > 120:
        chosen = [plug for plug in chosen if plug not in BRIEF] or chosen
    known = characteristics.of_dataset(dataset, [house.name for house in used], None).columns
    text = _template().render(
        dataset=dataset,
        schema=SCHEMA_FILE,
        is_kilowatts=all(glimpse.is_kilowatts for glimpse in glimpses),
        own_s=own_s,
        houses=len(houses),
        counts=counts,
        cases={plug: [period_s, *(slower * (plug not in BRIEF))] for plug in chosen},
        others=[plug for plug, _ in counts.most_common(20) if plug not in chosen],
        thresholds_w={plug: threshold_w(plug, {}) for plug in chosen},
        known=list(known),
        terms=[term for term in TERMS.get(dataset.format, ()) if term in known],
    )
    write_text(out.with_name(SCHEMA_FILE), schema())
    write_text(out, text)
    return f"{names.counted(len(houses), 'house')} in the {dataset.format} format"


def _glimpse(dataset: Dataset, house: House) -> Glimpse | None:
    chunks = format_of(dataset).read(dataset, house)
    parts = (
        (chunk.time_ns, power_w)
        for chunk in chunks
        for name, power_w in chunk.power_w.items()
        if name.partition(LEG)[0] == names.AGGREGATE and len(power_w)
    )
    with suppress(ValueError):  # there are none
        time_ns, power_w = map(np.concatenate, zip(*islice(parts, 4), strict=True))
        start = one_per_instant(Readings(time_ns, {names.AGGREGATE: power_w}))
        if period_s := own_period_s([start], names.AGGREGATE):
            is_kilowatts = Raw.of([start], names.AGGREGATE).is_kilowatts(names.AGGREGATE)
            span_s = np.minimum(np.diff(start.time_ns) / 1e9, max(120, 2 * period_s)).sum()
            return Glimpse(period_s, span_s, is_kilowatts)
    return None


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("nilm_effects.commands", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
    return environment.get_template("init.yaml.j2")
