"""Writes simulated homes as the files of a real format."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from nilm_effects.config import Simulation
from nilm_effects.datasets import CHARACTERISTICS_FILE, SIMULATED_MARK, Readings, refit
from nilm_effects.datasets.simulator import homes
from nilm_effects.errors import UserError
from nilm_effects.files import whole, write_text
from nilm_effects.names import AGGREGATE
from nilm_effects.tables.frames import write_csv


def write(simulation: Simulation, folder: Path, format_name: str) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder}: this exists already. Choose a new or an empty folder.")
    if format_name == "refit":
        numbers = [int(house) for house in refit.channel_map()]
        if simulation.houses > len(numbers):
            raise UserError(f"REFIT's layout has {len(numbers)} houses. Ask for no more than that.")
        file_name, columns = "CLEAN_House{}.csv", _refit_columns
    else:
        numbers = list(range(1, simulation.houses + 1))
        file_name, columns = "{}.csv", _table_columns

    truth = {
        "note": "These homes are simulated, not measured.",
        "simulation": simulation.model_dump(),
    }
    write_text(folder / SIMULATED_MARK, json.dumps(truth, indent=2) + "\n")
    numbers = numbers[: simulation.houses]
    table = [{"house": house, **homes.characteristics(simulation, house)} for house in numbers]
    write_csv(pd.DataFrame(table), folder / CHARACTERISTICS_FILE)
    for house in numbers:
        chunks = homes.readings(simulation, house)
        _write_house(folder / file_name.format(house), house, chunks, columns)


def _write_house(
    path: Path,
    house: int,
    chunks: Iterable[Readings],
    columns: Callable[[Readings, int], dict[str, np.ndarray]],
) -> None:
    with whole(path) as scratch, scratch.open("wb") as file:
        for chunk in chunks:
            cells = {
                name: pa.array(c, from_pandas=True) for name, c in columns(chunk, house).items()
            }
            options = pyarrow.csv.WriteOptions(
                include_header=not file.tell(), quoting_header="none"
            )
            pyarrow.csv.write_csv(pa.table(cells), file, options)


def _table_columns(chunk: Readings, house: int) -> dict[str, np.ndarray]:
    return {"time": (chunk.time_ns // 10**9).astype("datetime64[s]"), **chunk.power_w}


def _refit_columns(chunk: Readings, house: int) -> dict[str, np.ndarray]:
    """Each appliance goes where that REFIT house has it. Any other plug reads 0."""
    channels, unix = refit.channel_map()[str(house)], chunk.time_ns // 10**9
    off = np.zeros(len(unix), "float32")
    plugs = {
        column: chunk.power_w.get(channels.get(column, ""), off)
        for column in (f"Appliance{number}" for number in range(1, 10))
    }
    issues = np.nansum(list(plugs.values()), axis=0) > chunk.power_w[AGGREGATE]
    stamps = {"Time": unix.astype("datetime64[s]"), "Unix": unix}
    return {**stamps, "Aggregate": chunk.power_w[AGGREGATE], **plugs, "Issues": issues.astype(int)}
