"""The `table` format: a time column, `aggregate`, and a column per appliance (data rule 10)."""

import re
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

from nilm_effects import names
from nilm_effects.config import ChannelRule, Dataset, Source
from nilm_effects.datasets import (
    CHARACTERISTICS_FILE,
    House,
    Readings,
    columns,
    existing_path,
    one_each,
)
from nilm_effects.datasets.channels import Channel, assign, rules_of
from nilm_effects.errors import UserError
from nilm_effects.tables.reader import Table, open_table

SUFFIX = re.compile(r"\.((csv|tsv)(\.gz)?|parquet)$", re.I)
TIME_TITLES = ("unix", "unixtime", "timestamp", "datetime", "time", "date")  # best first
NOT_METERS = re.compile(r"(note|remark|comment|issue|flag)s?|status|index|id|unnamed\d*")
UNIT = re.compile(r"(?:\s*[(\[]|[ _])(w|watts?|kw|(?-i:mW)|utc|local|k?wh)[)\]]?$", re.I)
LEG = re.compile(rf"{names.AGGREGATE}_\d+")


def houses(source: Source) -> list[House]:
    path = existing_path(source)
    if path.is_file():
        return [House(SUFFIX.sub("", path.name), [path])]
    others = {
        file for file in path.glob("*") if file.stem.lower() == Path(CHARACTERISTICS_FILE).stem
    }
    if isinstance(source, Dataset) and source.characteristics:
        others.add(source.characteristics)
    others = {other.resolve() for other in others}
    found = []
    for entry in _visible(path):
        inside = _visible(entry) if entry.is_dir() else [entry]
        if files := [f for f in inside if SUFFIX.search(f.name) and f.resolve() not in others]:
            found.append(House(SUFFIX.sub("", entry.name), files))
    if not found:
        raise UserError(
            f"{path}: there is no .csv, .csv.gz or .parquet file here. Give each house one such "
            "file, or a sub-folder of them."
        )
    return one_each(found)


def meters(source: Source, house: House) -> dict[str, str]:
    found = (meter for layout in _layouts(source, house) for meter in layout.meters)
    return {meter: "reactive" if meter == names.REACTIVE else "active" for meter in found}


def read(source: Source, house: House) -> Iterator[Readings]:
    return columns.read(source, _layouts(source, house))


def _visible(folder: Path) -> list[Path]:
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$", "__")))
    return sorted(entries, key=lambda entry: names.natural(entry.name))


def _layouts(source: Source, house: House) -> list[columns.Layout]:
    aliases = {
        names.key(part): rule.name
        for rules in source.channels.values()
        for named, rule in rules.items()
        for part in (named, *named.split("+"))
        if rule.name is not None
    }

    def is_header(titles: list[str]) -> bool:
        named = [_meter(aliases.get(names.key(title), title)) for title in titles]
        has_aggregate = any(name == names.AGGREGATE or LEG.fullmatch(name) for name in named)
        return bool(_time_columns(named)) and has_aggregate

    needs = (
        "a `time` column and an `aggregate` column, or ones that `channels` (or --channel) names so"
    )
    tables = [open_table(file, is_header, needs) for file in house.files]
    columns_of = [[Channel((title,), _meter(title)) for title in table.header] for table in tables]
    rules = rules_of(source, house, chain(*columns_of), house.origin)
    titles = [_titles(table, rules) for table in tables]
    legs = set(filter(LEG.fullmatch, chain(*titles)))
    spellings: dict[str, str] = {}
    found = []
    for table, own in zip(tables, titles, strict=True):
        layout = _layout(source, table, own, rules)
        if names.AGGREGATE not in own and legs & set(own) and legs - set(own):
            del layout.meters[names.AGGREGATE]  # unknown, while this file lacks one of its legs
        alike = {spellings.setdefault(names.key(m), m): parts for m, parts in layout.meters.items()}
        found += [layout._replace(meters=alike)] * bool(alike)
    return found


def _titles(table: Table, rules: dict[str, ChannelRule]) -> list[str]:
    renames = {names.key(old): rule.name for old, rule in rules.items() if rule.name is not None}
    return [
        _meter(renames.get(names.key(title), renames.get(names.key(_meter(title)), title)))
        for title in table.header
    ]


def _layout(
    source: Source, table: Table, titles: list[str], rules: dict[str, ChannelRule]
) -> columns.Layout:
    below = (f" ({unit.strip('()[]')})" if unit else "" for unit in chain(table.units, repeat("")))
    matches = (UNIT.search(title + unit) for title, unit in zip(table.header, below, strict=False))
    units = [match[1].lower() if match else "" for match in matches]
    if wrong := {"house", "hour", "minute"} & set(titles):
        fix = "Give each house its own file" if "house" in wrong else "Put it in the time column"
        raise UserError(f"{table.path}: `{min(wrong)}` is not a meter. {fix}, and remove this one.")
    found = []
    for written, title, unit in zip(table.header, titles, units, strict=True):
        key, is_leg = names.key(title), bool(LEG.fullmatch(title))
        is_meter = title and key not in TIME_TITLES and not NOT_METERS.fullmatch(key)
        if is_meter and unit.endswith("wh"):
            raise UserError(f"{table.path}: the column '{written}' is energy. Give power in watts.")
        name = names.AGGREGATE if is_leg else title if is_meter else None
        # A whole aggregate is preferred to the sum of its legs.
        name = None if is_leg and names.AGGREGATE in titles else name
        stated = {"kw": "kW", "mw": "mW"}.get(unit, "W" if unit.startswith("w") else None)
        found.append(Channel((written, _meter(written)), name, is_leg or None, stated))
    # The rules' names are in `titles` already, so what is left of them is their sums and units.
    rest = {n: rule if "+" in n else ChannelRule(unit=rule.unit) for n, rule in rules.items()}
    in_utc = [title if unit == "utc" else "-" for title, unit in zip(titles, units, strict=True)]
    time = _time_columns(titles)
    if len(time) == 1 and titles[time[0]] in in_utc:  # beside one of the same name in local time
        time = [in_utc.index(titles[time[0]])]
    meters = assign(source, rest, found, table.path, in_order=True)
    return columns.Layout(table, time, meters, is_utc="utc" in (units[column] for column in time))


def passed_over(source: Source) -> list[Path]:
    """Files in the folder that look like tables, but belong to no house."""
    path, read = existing_path(source), {file for house in houses(source) for file in house.files}
    looks = re.compile(r"(?!houses\.|readme|[.~]).*\.(csv|tsv|gz|txt|dat|xlsx?|parquet)", re.I)
    inside = (file for depth in range(4) for file in path.glob("*/" * depth + "*"))
    return sorted(file for file in inside if looks.fullmatch(file.name) and file not in read)


def _meter(title: str) -> str:
    """A column's name by rule 9, without its unit; empty for a column that is to be ignored."""
    return names.meter_name(UNIT.sub("", title))


def _time_columns(titles: list[str]) -> list[int]:
    keys = [names.key(title) for title in titles]
    best = next((title for title in TIME_TITLES if title in keys), None)
    if best == "time" and "date" in keys:
        return [keys.index("date"), keys.index("time")]
    if best is None:
        return [keys.index("")] if "" in keys else []  # pandas leaves its index untitled
    return [keys.index(best)]
