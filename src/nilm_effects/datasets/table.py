"""The `table` format: a time column, `aggregate`, and a column per appliance (data rule 10)."""

import re
from collections.abc import Iterator
from pathlib import Path

from nilm_effects import names
from nilm_effects.config import Dataset, Source
from nilm_effects.datasets import (
    CHARACTERISTICS_FILE,
    House,
    Readings,
    columns,
    existing_path,
    one_each,
)
from nilm_effects.errors import UserError
from nilm_effects.tables.reader import Table, open_table

SUFFIX = re.compile(r"\.((csv|tsv)(\.gz)?|parquet)$", re.I)
TIME_TITLES = ("unix", "unixtime", "timestamp", "datetime", "time", "date")  # best first
NOT_METERS = re.compile(r"(note|remark|comment|issue|flag)s?|status|index|id|unnamed\d*")
UNIT = re.compile(r"(?:\s*[(\[]|[ _])(w|watts?|kw|utc|k?wh)[)\]]?$", re.I)
LEG = re.compile(rf"{names.AGGREGATE}_\d+")


def houses(source: Source) -> list[House]:
    path = existing_path(source)
    if path.is_file():
        return [House(SUFFIX.sub("", path.name), [path])]
    others = {path / CHARACTERISTICS_FILE}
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


def meters(source: Source, house: House) -> list[str]:
    return list(dict.fromkeys(m for layout in _layouts(source, house) for m in layout.meters))


def read(source: Source, house: House) -> Iterator[Readings]:
    return columns.read(source, _layouts(source, house))


def _visible(folder: Path) -> list[Path]:
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$", "__")))
    return sorted(entries, key=lambda entry: names.natural(entry.name))


def _layouts(source: Source, house: House) -> list[columns.Layout]:
    aliases = {names.key(old): new for c in source.channels.values() for old, new in c.items()}

    def is_header(titles: list[str]) -> bool:
        named = [_meter(title, aliases) for title in titles]
        has_aggregate = any(name == names.AGGREGATE or LEG.fullmatch(name) for name in named)
        return bool(_time_columns(named)) and has_aggregate

    needs = "a `time` column and an `aggregate` column"
    tables = [open_table(file, is_header, needs) for file in house.files]
    renames = columns.renamed(
        source, house, [t for table in tables for t in table.header], tables[0].path
    )
    spellings: dict[str, str] = {}
    return [_layout(table, renames, spellings) for table in tables]


def _layout(
    table: Table, renames: dict[str, str | None], spellings: dict[str, str]
) -> columns.Layout:
    titles = [_meter(title, renames) for title in table.header]
    time = _time_columns(titles)
    named = {
        column: spellings.setdefault(names.key(title), title)
        for column, title in enumerate(titles)
        if title
        and names.key(title) not in TIME_TITLES
        and not NOT_METERS.fullmatch(names.key(title))
    }
    if "house" in named.values():
        raise UserError(
            f"{table.path}: a file holds one house, but this has a `house` column. Give each "
            "house its own file, without that column."
        )
    if list(named.values()).count(names.AGGREGATE) > 1:
        raise UserError(
            f"{table.path}: two columns are the aggregate. Remove one or, if they are legs to be "
            "summed, name them aggregate_1 and aggregate_2."
        )
    units = {c: unit[1].lower() for c in [*time, *named] if (unit := UNIT.search(table.header[c]))}
    for column, unit_name in units.items():
        if unit_name.endswith("wh"):
            raise UserError(
                f"{table.path}: the column '{table.header[column]}' is energy. Give power in watts."
            )
    legs = [column for column, name in named.items() if LEG.fullmatch(name)]
    found = columns.numbered({column: name for column, name in named.items() if column not in legs})
    return columns.Layout(
        table,
        time,
        {names.AGGREGATE: legs} | found,
        watts_per_unit={column: 1000.0 for column, unit in units.items() if unit == "kw"},
        is_utc="utc" in units.values(),
    )


def _meter(title: str, renames: dict[str, str | None]) -> str:
    """A column's name by rule 9, without its unit; empty for a column that is to be ignored."""
    return names.meter_name(renames.get(names.key(title), UNIT.sub("", title)) or "")


def _time_columns(titles: list[str]) -> list[int]:
    keys = [names.key(title) for title in titles]
    best = next((title for title in TIME_TITLES if title in keys), None)
    if best == "time" and "date" in keys:
        return [keys.index("date"), keys.index("time")]
    if best is None:
        return [keys.index("")] if "" in keys else []  # pandas leaves its index untitled
    return [keys.index(best)]
