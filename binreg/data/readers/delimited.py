"""CSV, TSV and their like, perhaps compressed. pyarrow reads the rows, once their shape is known."""

from __future__ import annotations

import codecs
import csv
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.csv
from isal.igzip_lib import IsalError
from numpy.typing import NDArray

from binreg import limits
from binreg.arrays import Bools
from binreg.data.absent import MISSING_NUMBERS
from binreg.data.readers import aligned, arrow, layout
from binreg.data.readers.table import Raw, RawNumbers, RawTexts, ScannedTable, Table, check_length, exceeds_floats
from binreg.data.readers.text_sample import read_sample
from binreg.data.readers.text_shape import find_delimiter, find_shape, split_rows
from binreg.data.readers.text_source import TextSource
from binreg.errors import UserError, counted, shorten
from binreg.spec.data import DataFile

_TEXT = pa.dictionary(pa.int32(), pa.binary())  # decoded later, so that stray bytes trouble only their own column
_MOMENT, _ISO_DATE = pa.timestamp("s"), re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_PADDED = re.compile(r"[1-9]\d{0,2}[.,]\d\d0")
_BLOCK_BYTES = 1 << 21
_THREADED_ROWS, _MANY_ROWS = 10_000, 500_000
_UTF8 = ("ascii", "utf-8", "utf-8-sig")  # which pyarrow need not convert
_NULLS = [*MISSING_NUMBERS, *(f" {text}" for text in MISSING_NUMBERS)]
_FIELD_LIMIT = threading.RLock()


def open_table(path: Path, file: DataFile) -> Table:
    """A text file, with its encoding, delimiter, header and footer found from its two ends."""
    with _reading(file):
        return _Delimited(path, file)


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit for the whole process, which may be the user's, so it is put back."""
    with _FIELD_LIMIT:
        before = csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
        try:
            yield
        finally:
            csv.field_size_limit(before)


@contextmanager
def _reading(file: DataFile) -> Iterator[None]:
    try:
        with _long_cells():
            yield
    except UnicodeError:
        fix = "Say how it is encoded, as in `encoding: cp1252`, or save it as UTF-8."
        raise UserError(f"`{file.path}` has bytes that are not text in the expected encoding.", fix) from None
    except (OSError, EOFError, IsalError, csv.Error, pa.ArrowInvalid) as error:
        fix = "Check that the file is complete and its quotes are closed, or give its `format` or `delimiter`."
        raise UserError(f"Cannot read `{file.path}` as a table of text: {shorten(str(error), 200)}.", fix) from None


class _Delimited(ScannedTable):
    def __init__(self, path: Path, file: DataFile) -> None:
        self.file = file
        sample = read_sample(TextSource(path, file.path), file)
        check_length(sample.estimated_lines, file.path)
        delimiter = file.delimiter or find_delimiter(sample.lines, file)
        self.is_aligned = delimiter == " " and aligned.is_aligned(sample.lines)
        if self.is_aligned:
            source = sample.source.rewritten(aligned.with_tabs(sample, file))
            sample, delimiter = read_sample(source, file.model_copy(update={"encoding": "utf-8"})), "\t"
        self.sample = sample
        self.shape = shape = find_shape(sample, delimiter, file)
        self.names, self.decimal, self.ticks = shape.names, shape.decimal, shape.ticks
        self.top = sample.lines[: layout.EDGE_ROWS]
        self.is_simple = not sample.has_open_quotes  # every line is a whole row, which is quicker to read
        super().__init__(column_bytes=8 * sample.estimated_lines)

    def read(self, column: int) -> Raw:
        if self.sample.estimated_lines > _MANY_ROWS:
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
            texts = list(map(bytes.decode, cast(list[bytes], raw.texts)))
        return RawTexts(self._data_rows(raw.positions), texts, encoding=self.sample.encoding)

    def scan(self, columns: list[int]) -> list[Any]:
        types = {column: self._type_at_top(column) for column in columns}
        table = self._parse(types)
        if self.length is None:
            self._find_data_rows(table)
        return table.columns

    def _type_at_top(self, column: int) -> Any:
        cells = [row[column] for row in self.shape.body if column < len(row) and row[column] not in MISSING_NUMBERS]
        plain = re.compile(rf" *-?[0-9]*(\{self.shape.number_mark}[0-9]+)?([eE][-+]?[0-9]+)? *")
        if all(map(plain.fullmatch, cells)):
            is_in_doubt = self.decimal is None and self.shape.delimiter != "," and _may_have_thousands(cells)
            return _TEXT if is_in_doubt else pa.float64()
        return _MOMENT if all(map(_ISO_DATE.fullmatch, cells)) else _TEXT

    def _parse(self, types: dict[int, Any], read: Callable[..., Any] = pyarrow.csv.read_csv) -> Any:
        """The file's top sets the types and the pace; what pyarrow then meets further down may revise either."""
        with _reading(self.file):
            while True:
                self.skipped_notes: list[str] = []
                self.is_ragged = False
                try:
                    return read(self.sample.source.open(), *self._arrow_options(types))
                except pa.ArrowInvalid as error:
                    match = re.match(r"In CSV column #(\d+)", str(error))
                    if match and types[int(match[1])] != _TEXT:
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
            skip_rows=self.shape.skipped_lines,
            use_threads=self.sample.estimated_lines > _THREADED_ROWS,
            encoding="utf8" if codecs.lookup(self.sample.encoding).name in _UTF8 else self.sample.encoding,
            block_size=_BLOCK_BYTES if self.is_simple else limits.LINE_BYTES,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.shape.delimiter,
            newlines_in_values=not self.is_simple,
            invalid_row_handler=None if self.is_simple else self._odd_row,
        )
        converting = pyarrow.csv.ConvertOptions(
            include_columns=list(map(str, types)),
            column_types={str(column): kind for column, kind in types.items()},
            null_values=_NULLS,
            decimal_point=self.shape.number_mark,
        )
        return reading, parsing, converting

    def _odd_row(self, row: Any) -> str:
        """What pyarrow is to do with a row that has too few or too many cells."""
        cells: list[str] = next(split_rows([row.text.rstrip("\x1a")], self.shape.delimiter), [])
        if cells in self.shape.footer:
            self.skipped_notes.append(row.text)
        elif layout.filled(cells):
            self.is_ragged = True
            return "error"
        return "skip"

    def _ragged_error(self) -> UserError:
        skipped = self.shape.skipped_lines
        reader = csv.reader(islice(self.sample.all_lines(), skipped, None), delimiter=self.shape.delimiter)
        cells = next((row for row in reader if len(row) != len(self.names) and layout.filled(row)), [""])
        line = skipped + reader.line_num - sum(cell.count("\n") for cell in cells)
        if self.is_aligned or (self.shape.delimiter == " " and "" in cells):
            return UserError(
                f"Line {line:,} of `{self.file.path}` has {counted(layout.filled(cells), 'word')} for "
                f"{counted(len(self.names), 'column')}, and its spaces do not show which belongs where.",
                "Write NA in its empty cells and quote those with spaces, or save the file with commas or tabs.",
            )
        return UserError(
            f"Line {line:,} of `{self.file.path}` has {counted(len(cells), 'cell')} but the header has "
            f"{len(self.names)}: `{shorten(self.shape.delimiter.join(cells), 60)}`.",
            f"Mend the line: a cell that holds {self.shape.delimiter!r} needs double quotes, and each quote its pair. "
            "If the table was misjudged, give `delimiter`, `header_row` or `footer_rows`.",
        )

    def _find_data_rows(self, table: Any) -> None:
        """Leave out the footer, and the rows of bare delimiters that spreadsheets write."""
        footer_rows = max(0, self.shape.footer_rows - len(self.skipped_notes))
        kept = _any_filled(table.columns, table.num_rows)
        if not kept.all():  # whether a row is empty or only missing here, the other columns must tell
            kept = self._parse(dict.fromkeys(range(len(self.names)), pa.binary()), _filled_rows)
        if footer_rows:
            kept[np.flatnonzero(kept)[-footer_rows:]] = False
        self.length = int(kept.sum())
        self.file_rows = None if kept[: self.length].all() else np.flatnonzero(kept)

    def _data_rows(self, array: NDArray[Any]) -> NDArray[Any]:
        return array[: self.length] if self.file_rows is None else array[self.file_rows]


def _may_have_thousands(cells: list[str]) -> bool:
    """No format for decimals writes both `900` and `1.500`, though some write a bare `0`."""
    return any(cell.isdigit() and cell != "0" for cell in cells) and any(map(_PADDED.fullmatch, cells))


def _filled_rows(*arguments: Any) -> Bools:
    batches = pyarrow.csv.open_csv(*arguments)
    return np.concatenate([_any_filled(pa.Table.from_batches([batch]).columns, len(batch)) for batch in batches])


def _any_filled(columns: Iterable[Any], length: int) -> Bools:
    filled = np.zeros(length, bool)
    for column in columns:
        if not filled.all():
            filled |= np.concatenate([arrow.filled(chunk) for chunk in column.chunks])
    return filled
