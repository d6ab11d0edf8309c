"""Finds a file's header and streams its columns. Text cells stay text until a parser is asked."""

import csv
import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from nilm_effects.errors import UserError

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 100
LONGEST_HEADER = 2**16  # characters
CHUNK_BYTES = 2**23
CHUNK_ROWS = 2**18


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    delimiter: str | None = None  # None for Parquet
    header_line: int = 0

    def chunks(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        """The columns at these positions, some rows at a time. Empty cells are null."""
        with _naming(self.path):
            yield from self._text_chunks(columns) if self.delimiter else self._typed_chunks(columns)

    def fault(self, column: int, value: object, problem: str) -> UserError:
        """An error about one cell."""
        line = self._line_of(column, str(value).strip().lower())
        place = f"{self.path}, line {line}" if line else str(self.path)
        return UserError(f"{place}: {value!r:.80} in column '{self.header[column]}' {problem}")

    def _typed_chunks(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        with pyarrow.parquet.ParquetFile(self.path, pre_buffer=False) as file:
            for field in (file.schema_arrow[column] for column in columns):
                if pa.types.is_nested(field.type) or pa.types.is_binary(field.type):
                    raise UserError(
                        f"{self.path}: the column '{field.name}' holds {field.type}, not numbers "
                        "or text. Remove it."
                    )
            for batch in file.iter_batches(CHUNK_ROWS):
                yield [batch.column(column) for column in columns]

    def _text_chunks(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        labels = [str(position) for position in range(len(self.header))]
        misshapen: list[pyarrow.csv.InvalidRow] = []

        def judge(row: pyarrow.csv.InvalidRow) -> str:
            if _is_blank(row.text):
                return "skip"
            misshapen.append(row)
            return "error"

        try:
            with pa.input_stream(self.path, "gzip" if _zipped(self.path) else None) as stream:
                for batch in pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        column_names=labels,
                        skip_rows=self.header_line - 1,
                        block_size=CHUNK_BYTES,
                        use_threads=False,
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.delimiter, invalid_row_handler=judge, newlines_in_values=True
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(labels, pa.string()),
                        include_columns=[labels[column] for column in columns],
                        null_values=[""],
                        strings_can_be_null=True,
                    ),
                ):
                    rows = _without(batch, [self.header[column] for column in columns])
                    if rows.num_rows:
                        yield rows.columns
        except pa.ArrowInvalid:
            if not misshapen:
                raise
            row = misshapen[0]
            raise UserError(
                f"{self.path}: the row {row.text!r:.100} has {row.actual_columns} cells, but the "
                f"header has {row.expected_columns}. Mend or remove the row; if the file was cut "
                "short, copy it again."
            ) from None

    def _line_of(self, column: int, value: str) -> int | None:
        if not self.delimiter:
            return None
        with _open_text(self.path) as file:
            rows = csv.reader(file, delimiter=self.delimiter)
            for cells in rows:
                if cells[column:] and cells[column].strip().lower() == value:
                    return rows.line_num
        return None


def open_table(path: Path, is_header: Callable[[list[str]], bool], needs: str) -> Table:
    """The table under the first row that `is_header` accepts; `needs` says what that takes."""
    with _naming(path):
        if path.suffix.lower() == ".parquet":
            stored = pyarrow.parquet.read_schema(path).names
            header = ["" if name.startswith("__index_level") else name for name in stored]
            if is_header(header):
                return Table(path, header)
            first = ",".join(header)
        else:
            with _open_text(path) as file:
                lines = [
                    file.readline(LONGEST_HEADER).rstrip("\n") for _ in range(HEADER_WITHIN_LINES)
                ]
            for number, line in enumerate(lines, start=1):
                for delimiter in DELIMITERS:
                    header = [
                        cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))
                    ]
                    if is_header(header):
                        return Table(path, header, delimiter, number)
            first = next((line for line in lines if line.strip()), "")
    found = f"It starts with {first!r:.120}" if first else "The file is empty"
    raise UserError(f"{path}: found no header row with {needs}. {found}. Name those columns.")


def _without(batch: pa.RecordBatch, header: list[str]) -> pa.RecordBatch:
    """The header is dropped by its text, so that joined files may repeat it."""
    same = pa.scalar(True)
    for cells, title in zip(batch.columns, header, strict=True):
        same = pc.and_(same, pc.equal(pc.utf8_trim(cells.fill_null(""), ' \t"\ufeff'), title))
        if not same.true_count:
            return batch
    return batch.filter(pc.invert(same))


def _is_blank(line: str) -> bool:
    return not line.strip(DELIMITERS + ' "\x1a') or line.lstrip().startswith("#")


def _zipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open_text(path: Path) -> IO[str]:
    if _zipped(path):
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turns the libraries' complaints about a file into ours."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError):
        raise UserError(f"{path}: there is no such file. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException) as error:
        raise UserError(
            f"{path}: cannot be read ({error!s:.200}). If it is damaged or cut short, copy it "
            "again; otherwise save it as CSV in UTF-8."
        ) from None
