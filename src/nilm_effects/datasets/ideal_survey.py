"""IDEAL's survey as house characteristics."""

from pathlib import Path

import pandas as pd

from nilm_effects import names
from nilm_effects.tables.frames import Sheet

TABLES = ("home.csv", "person.csv", "room.csv")
LEVELS = {
    "hometype": "dwelling_type",
    "build_era": "build_era",
    "income_band": "income_band",
    "occupancy": "occupancy",
}


def files(folder: Path) -> list[Path]:
    """Those of `TABLES` that are there. Without the first, none."""
    homes = sorted(path for depth in range(3) for path in folder.glob("*/" * depth + TABLES[0]))
    return [path for name in TABLES if homes and (path := homes[0].with_name(name)).is_file()]


def read(paths: list[Path]) -> pd.DataFrame:
    """Indexed by house. A home with no person or no room has an unknown number of them."""
    sheets = {path.name: Sheet(path, ["homeid"], [*LEVELS, "type", "floorarea"]) for path in paths}
    houses = {name: sheet.filled("homeid").map(names.house_key) for name, sheet in sheets.items()}
    columns = {}
    if "person.csv" in sheets:
        columns["occupants"] = houses["person.csv"].value_counts()
    if rooms := sheets.get("room.csv"):
        if "type" in rooms.positions:
            is_bedroom = rooms.text["type"].map(names.key) == "bedroom"
            columns["bedrooms"] = is_bedroom.groupby(houses["room.csv"]).sum()
        columns["rooms"] = houses["room.csv"].value_counts()
        if "floorarea" in rooms.positions:
            areas = rooms.numbers(["floorarea"]).floorarea.groupby(houses["room.csv"])
            columns["floor_area"] = areas.sum(skipna=False)
    homes = sheets["home.csv"]
    table = pd.DataFrame(columns, houses["home.csv"].tolist(), dtype=float)
    for column in (column for column in LEVELS if column in homes.positions):
        levels = homes.levels(column)
        table[LEVELS[column]] = levels.where(levels != "missing").array
    return table[~table.index.duplicated()]
