"""`nilm-effects init`: a commented config that runs as it is."""

import json
from collections import Counter
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from nilm_effects import names
from nilm_effects.config import ChannelRule, Dataset, Simulation, threshold_w
from nilm_effects.config.schema import SCHEMA_FILE, schema
from nilm_effects.datasets import LEG, House, Readings, characteristics, format_of
from nilm_effects.datasets.load import houses_of
from nilm_effects.datasets.merge import merged
from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.signals.resample import own_period_s
from nilm_effects.signals.symptoms import Raw

USUAL = "washing_machine dishwasher microwave kettle washer_dryer tumble_dryer fridge".split()
BRIEF = ("microwave", "kettle")  # whose uses a five-minute bin hides
MOST_APPLIANCES = 4
PERIODS_S = (1, 2, 5, 10, 30, 60)
CHUNKS = 4  # that are read of each house
LONGEST_PAUSE_S = 600
LEAST_BINS = 2000
TERMS = {
    "refit": ["occupants", "bedrooms", "appliances_owned", "dwelling_type"],
    "ideal": ["occupants", "bedrooms"],
}
EXAMPLE = Dataset(format="simulated", simulation=Simulation(houses=6, days=14, period_s=30))


class Glimpse(NamedTuple):
    """What the start of a house shows."""

    period_s: float
    span_s: float
    meters: dict[str, Raw]  # the aggregate, and any that are read with it
    is_whole: bool


def init(dataset: Dataset, out: Path) -> str:
    """Returns what it found."""
    if out.exists():
        raise UserError(f"{out}: this exists already. Edit it, or name another file with --out.")
    reader = format_of(dataset)
    houses = houses_of(dataset)
    plugs = {house.name: names.appliances(reader.meters(dataset, house)) for house in houses}
    counts = Counter(plug for own in plugs.values() for plug in own)
    if not counts:
        raise UserError(
            f"{dataset.path}: no house meters an appliance, so there is nothing to learn from. Add "
            "a column for one, or use `nilm-effects disaggregate` with a trained model."
        )
    shared = [plug for plug, count in counts.most_common() if 2 * count >= max(counts.values())]
    used = [house for house in houses if set(shared) & set(plugs[house.name])]
    glimpses = [glimpse for house in used if (glimpse := _glimpse(dataset, house))]
    if not glimpses:
        raise UserError(f"{dataset.path}: no aggregate has two readings. Check the files.")
    shared = [plug for plug in shared if not _is_dead(plug, glimpses)] or shared
    chosen = ([plug for plug in USUAL if plug in shared] or shared)[:MOST_APPLIANCES]

    own_s = max(glimpse.period_s for glimpse in glimpses)
    longest_s = float(np.median([glimpse.span_s for glimpse in glimpses])) / LEAST_BINS
    period_s = max([ceil(own_s - 0.01), 1, *(p for p in PERIODS_S if p <= longest_s)])
    slower = [300] if period_s < 150 and longest_s >= 300 else []
    if period_s > 120:
        chosen = [plug for plug in chosen if plug not in BRIEF] or chosen
    known = characteristics.of_dataset(dataset, [house.name for house in used], None).columns
    usual = TERMS.get(dataset.format, ())
    text = _template().render(
        dataset=dataset,
        schema=SCHEMA_FILE,
        **_units(dataset, glimpses),
        own_s=own_s,
        houses=len(houses),
        counts=counts,
        cases={plug: [period_s, *(slower * (plug not in BRIEF))] for plug in chosen},
        others=[plug for plug, _ in counts.most_common(20) if plug not in chosen],
        thresholds_w={plug: threshold_w(plug, {}) for plug in chosen},
        known=list(known),
        terms=[] if characteristics.own_file(dataset) else [t for t in usual if t in known],
    )
    write_text(out.with_name(SCHEMA_FILE), schema())
    write_text(out, text)
    return f"{names.counted(len(houses), 'house')} in the {dataset.format} format"


def _glimpse(dataset: Dataset, house: House) -> Glimpse | None:
    chunks, found = format_of(dataset).read(dataset, house), list[Readings]()
    for chunk in (chunk for chunk in chunks if len(chunk.time_ns)):
        power_w = {name.partition(LEG)[0]: values for name, values in chunk.power_w.items()}
        if len(found) == CHUNKS or (found and names.AGGREGATE not in power_w):
            is_whole = False
            break
        found += [Readings(chunk.time_ns, power_w)] * (names.AGGREGATE in power_w)
    else:
        is_whole = True
    meters = list(dict.fromkeys(meter for chunk in found for meter in chunk.power_w))
    start = merged(found, meters, ()) if found else None
    if not start or (own_s := own_period_s([start], names.AGGREGATE)) is None:
        return None
    # A logger that sends its readings in bursts is as slow as the pauses between them.
    steps_s = np.diff(start.time_ns[~np.isnan(start.power_w[names.AGGREGATE])]) / 1e9
    steps_s = steps_s[steps_s <= max(LONGEST_PAUSE_S, 2 * own_s)]
    slow_s = float(np.quantile(steps_s, 0.5, weights=steps_s, method="inverted_cdf"))
    raws = {meter: Raw.of([start], meter) for meter in meters}
    return Glimpse(slow_s if slow_s > 3 * own_s else own_s, steps_s.sum(), raws, is_whole)


def _is_dead(plug: str, glimpses: list[Glimpse]) -> bool:
    return all(g.is_whole and not (plug in g.meters and g.meters[plug].highest) for g in glimpses)


def _units(dataset: Dataset, glimpses: list[Glimpse]) -> dict[str, object]:
    """Kilowatts, if every aggregate looks so; except for the plugs that do not."""
    is_kilowatts = all(glimpse.meters[names.AGGREGATE].is_kilowatts for glimpse in glimpses)
    channels = dict(dataset.channels.get("all", {}))
    for glimpse in glimpses if is_kilowatts else ():
        for plug in names.appliances(glimpse.meters):
            if glimpse.meters[plug].highest > dataset.cleaning.max_power_w / 1000:
                channels.setdefault(plug, ChannelRule(unit="W"))
    rules = {named: rule.model_dump(exclude_none=True) for named, rule in channels.items()}
    return {
        "is_kilowatts": is_kilowatts,
        "channels": rules and json.dumps(rules, ensure_ascii=False),
    }


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("nilm_effects.commands", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
    return environment.get_template("init.yaml.j2")
