"""Reads small tables into memory, and writes the result tables as CSV."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nilm_effects import limits, names
from nilm_effects.errors import UserError
from nilm_effects.files import write_text
from nilm_effects.io.numbers import NumberParser, is_number, tidy
from nilm_effects.io.reader import open_table

YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1"), "true") | dict.fromkeys(
    ("no", "n", "false", "0"), "false"
)
BETWEEN_WORDS = re.compile(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])")


class Sheet:
    """A small table whose cells are held as text. Titles match in any case or punctuation."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        spellings = {names.key(name): name for name in reversed([*required, *optional])}
        self.table = open_table(
            path,
            lambda header: set(map(names.key, required)) <= set(map(names.key, header)),
            f"the columns {', '.join(required)}" if required[1:] else f"a `{required[0]}` column",
        )
        self.positions: dict[str, int] = {}
        for position, title in enumerate(self.table.header):
            if name := spellings.get(names.key(title), names.snake(title)):
                if names.key(name) in map(names.key, self.positions):
                    raise UserError(
                        f"{path}: two columns are named '{name}'. Rename or remove one."
                    )
                self.positions[name] = position
        chunks, rows = [], 0
        for chunk in self.table.chunks(list(self.positions.values())):
            if (rows := rows + len(chunk[0])) * len(chunk) > limits.SHEET_CELLS:
                raise UserError(
                    f"{path}: it has over {limits.SHEET_CELLS:,} cells, which is the limit for "
                    "scores or characteristics. Check that this is the right file."
                )
            trimmed = [pc.utf8_trim_whitespace(cells.cast(pa.string())) for cells in chunk]
            chunks.append(pa.table(trimmed, [*self.positions]))
        cells = pa.concat_tables(chunks).to_pandas().fillna("") if chunks else pd.DataFrame()
        self.text = cells[(cells != "").any(axis=1)].reset_index(drop=True)
        if self.text.empty:
            raise UserError(f"{path}: there are no rows under the header. Add them.")

    def filled(self, name: str) -> pd.Series:
        """Return a column of text, or raise an error if any of its cells is empty."""
        if (empty := self.text[name] == "").any():
            row = ", ".join(self.text[empty].iloc[0])
            raise UserError(f"{self.table.path}: the row {row!r:.100} has no {name}. Fill it in.")
        return self.text[name]

    def looks_numeric(self, name: str) -> bool:
        """Return whether at least half of a column's filled cells are numbers."""
        numeric = is_number(self.cells(name))
        return bool(numeric.true_count >= numeric.false_count)

    def numbers(self, columns: Sequence[str]) -> pd.DataFrame:
        """Return these columns as floats, with NaN for an empty cell."""
        parsed = NumberParser(self.table).parse({self.positions[c]: self.cells(c) for c in columns})
        frame = pd.DataFrame({c: parsed[self.positions[c]] for c in columns}, self.text.index)
        for name in columns:
            self.refuse(name, frame[name].abs() > 1e100, "is too large. Leave the cell empty.")
        return frame

    def levels(self, name: str, as_written: bool = False) -> pd.Series:
        """Return a column as the levels of a category, in one standard spelling.

        `Semi-Detached` becomes `semi_detached`, but `A+` and `A` stay different, as do `<5` and
        `>5`. A column of only yes and no becomes true and false, unless `as_written` is set.
        """
        spelt = [
            level and BETWEEN_WORDS.sub("_", names.fold(level).removesuffix("."))
            for level in tidy(self.cells(name)).to_pylist()
        ]
        if not as_written and set(spelt) <= {None, *YES_OR_NO}:
            spelt = [YES_OR_NO.get(level) for level in spelt]
        return pd.Series(spelt, dtype="str")

    def cells(self, name: str) -> pa.Array:
        return pa.array(self.text[name].tolist(), pa.string())

    def refuse(self, name: str, wrong: pd.Series, problem: str) -> None:
        """Raise an error about the first cell of a column for which `wrong` is true, if any."""
        if wrong.any():
            cell = self.text[name][wrong].iloc[0]
            raise self.table.cell_error(self.positions[name], cell, problem)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table atomically, in the form that `as_csv` gives."""
    write_text(path, as_csv(frame))


def as_csv(frame: pd.DataFrame) -> str:
    """Return a table as CSV text, with booleans as true and false, and unknowns as empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """

    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        if pd.api.types.is_bool(value):
            return str(value).lower()
        if isinstance(value, float):
            return f"{value:.10g}"
        formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if formula else str(value)

    return (
        frame.astype(object).map(cell).rename(columns=cell).to_csv(index=False, lineterminator="\n")
    )


def read_csv(path: Path) -> pd.DataFrame:
    """Read a table that `write_csv` wrote, keeping names such as those of houses as text."""
    text = (
        "factor level donor "
        "house influential_house appliance model other_model term terms dropped reference note "
        "dropped_without trained_on holds all_terms use_fixed usage_terms case_note during"
    ).split()
    return pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
