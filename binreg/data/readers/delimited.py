"""CSV, TSV and their like, perhaps compressed. Python studies the file's first rows; pyarrow reads them all."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from binreg import limits
from binreg.arrays import Bools
from binreg.data.absent import MISSING_NUMBERS
from binreg.data.readers import arrow, layout
from binreg.data.readers.table import Raw, RawNumbers, RawTexts, ScannedTable, Table, check_length, exceeds_floats
from binreg.data.readers.text_sample import find_delimiter, read_sample
from binreg.data.text_numbers import decimal_mark
from binreg.errors import UserError, counted, shorten
from binreg.spec.data import DataFile

_TEXT = pa.dictionary(pa.int32(), pa.binary())  # decoded later, so that stray bytes trouble only their own column
_MOMENT, _ISO_DATE = pa.timestamp("s"), re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_NULLS = [*MISSING_NUMBERS, *(f" {text}" for text in MISSING_NUMBERS)]


def open_table(path: Path, file: DataFile) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    with _reading(file):
        return _Delimited(path, file)


@contextmanager
def _reading(file: DataFile) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        fix = "Say how it is encoded, as in `encoding: cp1252`, or save it as UTF-8."
        raise UserError(f"`{file.path}` has bytes that are not text in the expected encoding.", fix) from None
    except (OSError, csv.Error, pa.ArrowInvalid) as error:
        fix = "Check that the file is complete and its quotes are closed, or give its `format` or `delimiter`."
        raise UserError(f"Cannot read `{file.path}` as a table of text: {shorten(str(error), 200)}.", fix) from None


class _Delimited(ScannedTable):
    def __init__(self, path: Path, file: DataFile) -> None:
        self.path, self.file = path, file
        sample = read_sample(path, file)
        self.encoding, self.delimiter = sample.encoding, file.delimiter or find_delimiter(sample.lines)
        self._study_top(sample.lines)
        self.is_simple = not self._has_broken_cells(sample.lines)  # every line is a whole row, which is quicker to read
        self.is_long = sample.estimated_lines > len(sample.lines)
        ending = [row for row in self._rows(sample.last_lines[-layout.EDGE_ROWS :]) if layout.filled(row)]
        self.footer_rows = layout.count_footer(ending, file.footer_rows, file.path)
        self.footer = ending[max(0, len(ending) - self.footer_rows) :]
        check_length(sample.estimated_lines, file.path)
        super().__init__(column_bytes=8 * sample.estimated_lines)

    def read(self, column: int) -> Raw:
        pa.default_memory_pool().release_unused()  # what earlier columns held, which Arrow would keep for itself
        cells = self.take(column)
        if cells.type == _MOMENT:
            return RawNumbers(self._data_rows(arrow.gather(cells.chunks, len(cells))) / 86_400, is_date=True)
        if cells.type == pa.float64():
            numbers = arrow.gather(cells.chunks, len(cells))
            if not exceeds_floats(numbers):
                return RawNumbers(self._data_rows(numbers))
            return self.read_as_text(column)
        return self._texts(cells)

    def read_as_text(self, column: int) -> Raw:
        return self._texts(self._parse({column: _TEXT}).column(0))

    def _texts(self, cells: Any) -> RawTexts:
        raw = arrow.dictionary_texts(cells)
        with _reading(self.file):
            texts = [text.decode() for text in cast(list[bytes], raw.texts)]
        return RawTexts(self._data_rows(raw.positions), texts)

    def _rows(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _study_top(self, lines: list[str]) -> None:
        reader = self._rows(lines)
        top = [
            (row, reader.line_num)
            for row in islice(reader, layout.EDGE_ROWS + (self.file.header_row or 0) + (self.file.skip_rows or 0))
        ]
        header = layout.find_header([row for row, _ in top], self.file.header_row, self.file.path)
        skipped = layout.count_subheadings([row for row, _ in top[header + 1 :]], self.file.skip_rows)
        self.skipped_lines = top[min(header + skipped, len(top) - 1)][1]
        self.body = [row for row, _ in top[header + 1 + skipped :] if layout.filled(row)]
        if not self.body:
            raise UserError(f"`{self.file.path}` has column names but no rows.", "Check that the file is complete.")
        self.names = _aligned(top[header][0], self.body)
        shown = decimal_mark(cell for row in self.body for cell in row[:500])
        # A mark that is unusual beside this delimiter may come from codes such as `1,2`, so it settles no doubt.
        self.decimal = self.file.decimal or (None if (self.delimiter, shown) in ((",", ","), (";", ".")) else shown)
        # The mark of the numbers that pyarrow may read by itself. Between semicolons, `1.500` needs a closer look.
        self.number_mark = self.file.decimal or shown or ("," if self.delimiter == ";" else ".")

    def _has_broken_cells(self, lines: list[str]) -> bool:
        """Whether a quoted cell holds a line break. One that holds whole rows would silently swallow them."""
        if not any(line.count('"') % 2 for line in lines):
            return False
        reader, start = self._rows(lines), 1
        for row in reader:
            for cell in row if reader.line_num > start + 1 else ():
                counts = {line.count(self.delimiter) + 1 for line in cell.splitlines()[1:-1] if line}
                if counts == {len(self.names)} and len(self.names) > 1:
                    raise UserError(
                        f"A quote in line {start:,} of `{self.file.path}` is not closed, so it swallows the next rows.",
                        "Close it or remove it.",
                    )
            start = reader.line_num + 1
        return True

    def scan(self, columns: list[int]) -> list[Any]:
        types = {column: self._type_at_top(column) for column in columns}
        table = self._parse(types)
        if self.length is None:
            self._find_data_rows(table)
        return table.columns

    def _type_at_top(self, column: int) -> Any:
        cells = [row[column] for row in self.body if column < len(row) and row[column] not in MISSING_NUMBERS]
        plain = re.compile(rf" *-?[0-9]*(\{self.number_mark}[0-9]+)?([eE][-+]?[0-9]+)? *")
        if all(map(plain.fullmatch, cells)):
            return pa.float64()
        return _MOMENT if all(map(_ISO_DATE.fullmatch, cells)) else _TEXT

    def _parse(self, types: dict[int, Any], read: Callable[..., Any] = pyarrow.csv.read_csv) -> Any:
        """The file's top sets the types and the pace; what pyarrow then meets further down may revise either."""
        with _reading(self.file):
            while True:
                self.skipped_notes: list[str] = []
                self.is_ragged = False
                try:
                    return read(self.path, *self._arrow_options(types))
                except pa.ArrowInvalid as error:
                    if (match := re.match(r"In CSV column #(\d+)", str(error))) and types[int(match[1])] != _TEXT:
                        types = types | {int(match[1]): _TEXT}
                    elif self.is_simple:
                        self.is_simple = False
                    elif self.is_ragged:
                        raise self._ragged_error() from None
                    else:
                        raise

    def _arrow_options(self, types: dict[int, Any]) -> tuple[Any, ...]:
        reading = pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(len(self.names)))),
            skip_rows=self.skipped_lines,
            use_threads=self.is_long,
            encoding="utf8" if self.encoding.replace("_", "-").startswith("utf-8") else self.encoding,
            block_size=1 << 20 if self.is_simple else limits.LINE_BYTES,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=not self.is_simple,
            invalid_row_handler=None if self.is_simple else self._odd_row,
        )
        converting = pyarrow.csv.ConvertOptions(
            include_columns=list(map(str, types)),
            column_types={str(column): kind for column, kind in types.items()},
            null_values=_NULLS,
            decimal_point=self.number_mark,
        )
        return reading, parsing, converting

    def _odd_row(self, row: Any) -> str:
        """What pyarrow is to do with a row that has too few or too many cells."""
        cells: list[str] = next(self._rows([row.text.rstrip("\x1a")]), [])
        if cells in self.footer:
            self.skipped_notes.append(row.text)
        elif layout.filled(cells):
            self.is_ragged = True
            return "error"
        return "skip"

    def _ragged_error(self) -> UserError:
        with io.TextIOWrapper(pa.input_stream(self.path), self.encoding, "replace", newline="") as stream:
            reader = csv.reader(islice(stream, self.skipped_lines, None), delimiter=self.delimiter)
            ragged = (row for row in reader if len(row) != len(self.names) and layout.filled(row))
            cells = next(ragged, [""])
            line = self.skipped_lines + reader.line_num - sum(cell.count("\n") for cell in cells)
        return UserError(
            f"Line {line:,} of `{self.file.path}` has {counted(len(cells), 'cell')} but the header has "
            f"{len(self.names)}: `{shorten(self.delimiter.join(cells), 60)}`.",
            f"Mend the line: a cell that holds {self.delimiter!r} needs double quotes, and each quote its pair. "
            "If the table was misjudged, give `delimiter`, `header_row` or `footer_rows`.",
        )

    def _find_data_rows(self, table: Any) -> None:
        """Leave out the footer, and the rows of bare delimiters that spreadsheets write."""
        footer_rows = max(0, self.footer_rows - len(self.skipped_notes))
        kept = _any_filled(table.columns, table.num_rows)
        if not kept.all() and table.num_columns < len(self.names):
            kept = self._parse(dict.fromkeys(range(len(self.names)), pa.binary()), _filled_rows)
        if footer_rows:
            kept[np.flatnonzero(kept)[-footer_rows:]] = False
        self.length = int(kept.sum())
        self.file_rows = None if kept[: self.length].all() else np.flatnonzero(kept)

    def _data_rows(self, array: NDArray[Any]) -> NDArray[Any]:
        return array[: self.length] if self.file_rows is None else array[self.file_rows]


def _filled_rows(*arguments: Any) -> Bools:
    batches = pyarrow.csv.open_csv(*arguments)
    return np.concatenate([_any_filled(pa.Table.from_batches([batch]).columns, len(batch)) for batch in batches])


def _any_filled(columns: Iterable[Any], length: int) -> Bools:
    filled = np.zeros(length, bool)
    for column in columns:
        if not filled.all():
            filled |= np.concatenate([arrow.filled(chunk) for chunk in column.chunks])
    return filled


def _aligned(names: list[str], body: list[list[str]]) -> list[str]:
    """The header, made as wide as the rows where only it or only they end in a delimiter, or R left out a name."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if not any(names[width:]) and not any(cell for row in body for cell in row[len(names) :]):
        return (names + [""] * width)[:width]
    row_names = [row[0] for row in body]
    if all(len(row) == len(names) + 1 for row in body) and len(set(row_names)) == len(row_names):
        return ["", *names]
    return names
