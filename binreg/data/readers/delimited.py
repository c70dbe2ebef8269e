"""CSV, TSV and their like, perhaps compressed. Python studies the file's first rows; pyarrow reads them all."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, cast

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from binreg import limits
from binreg.arrays import Bools
from binreg.data.readers import arrow, layout
from binreg.data.readers.table import Passes, Raw, RawNumbers, RawTexts, Table, exceeds_floats
from binreg.data.text_numbers import MISSING_NUMBERS, decimal_mark
from binreg.errors import UserError, counted, shorten
from binreg.spec.data import DataFile

_SAMPLE_BYTES = 1 << 20
_TEXT = pa.dictionary(pa.int32(), pa.binary())  # decoded later, so that stray bytes trouble only their own column
_NULLS = [*MISSING_NUMBERS, *(f" {text}" for text in MISSING_NUMBERS)]
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "cp932", "gb18030"]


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


class _Delimited(Table):
    def __init__(self, path: Path, file: DataFile) -> None:
        self.path, self.file = path, file
        with io.BufferedReader(pa.input_stream(path)) as stream:
            sample = _first_lines(stream, file)
            is_whole = not stream.peek(1)
        self.encoding = file.encoding or _encoding(sample, file)
        lines = _lines(sample.decode(self.encoding).removeprefix("\ufeff"))
        self.delimiter = file.delimiter or _delimiter(lines)
        self._study_top(lines)
        ending = [row for row in self._rows(self._last_lines(lines, is_whole)) if layout.filled(row)]
        self.footer_rows = layout.count_footer(ending, file.footer_rows, file.path)
        self.footer = ending[max(0, len(ending) - self.footer_rows) :]
        samples = 1 if is_whole else path.stat().st_size * (5 if self._is_compressed else 1) / len(sample)
        self.passes = Passes(self._scan, column_bytes=8 * len(lines) * samples)
        self.length: int | None = None

    def plan(self, columns: Sequence[int]) -> None:
        self.passes.planned = dict.fromkeys(columns)

    def __len__(self) -> int:
        if self.length is None:
            self.passes.fetch(next(iter(self.passes.planned), 0))
        return self.length or 0

    def read(self, column: int) -> Raw:
        cells = self.passes.take(column)
        if not pa.types.is_dictionary(cells.type):
            numbers = arrow.gather(cells.chunks, len(cells))
            if not exceeds_floats(numbers):
                return RawNumbers(self._data_rows(numbers))
            cells = self._parse({column: _TEXT}).column(0)
        raw = arrow.dictionary_texts(cells)
        with _reading(self.file):
            texts = [text.decode() for text in cast(list[bytes], raw.texts)]
        return RawTexts(self._data_rows(raw.positions), texts)

    @property
    def _is_compressed(self) -> bool:
        return self.path.suffix in (".gz", ".bz2", ".zst", ".lz4")

    def _rows(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _study_top(self, lines: list[str]) -> None:
        reader = self._rows(lines)
        top = [(row, reader.line_num) for row in islice(reader, layout.EDGE_ROWS + (self.file.header_row or 0))]
        header = layout.find_header([row for row, _ in top], self.file.header_row, self.file.path)
        self.skipped_lines = top[header][1]
        self.body = [row for row, _ in top[header + 1 :] if layout.filled(row)]
        if not self.body:
            raise UserError(f"`{self.file.path}` has column names but no rows.", "Check that the file is complete.")
        self.names = _aligned(top[header][0], self.body)
        # Those who separate with semicolons mostly do so because their decimal mark is the comma.
        usual = None if self.delimiter == ";" else "."
        self.decimal = self.file.decimal or decimal_mark(cell for row in self.body for cell in row[:500])
        self.number_mark = "." if self.delimiter == "," else self.decimal or usual or ","

    def _last_lines(self, lines: list[str], is_whole: bool) -> list[str]:
        if is_whole:
            return lines[self.skipped_lines :][-layout.EDGE_ROWS - (self.file.footer_rows or 0) :]
        if self._is_compressed:
            return []
        with self.path.open("rb") as stream:
            stream.seek(-_SAMPLE_BYTES // 16, io.SEEK_END)
            return _lines(stream.read().decode(self.encoding, "replace"))[1:]

    def _scan(self, columns: list[int]) -> list[Any]:
        types = {column: pa.float64() if self._starts_as_numbers(column) else _TEXT for column in columns}
        table = self._parse(types)
        if self.length is None:
            self._find_data_rows(table)
        return table.columns

    def _starts_as_numbers(self, column: int) -> bool:
        cells = [row[column] for row in self.body if column < len(row) and row[column] not in MISSING_NUMBERS]
        plain = re.compile(rf" *-?[0-9]*(\{self.number_mark}[0-9]+)?([eE][-+]?[0-9]+)? *")
        return all(map(plain.fullmatch, cells))

    def _parse(self, types: dict[int, Any]) -> Any:
        with _reading(self.file):
            while True:
                try:
                    return self._with_arrow(pyarrow.csv.read_csv, types)
                except pa.ArrowInvalid as error:
                    if not (match := re.match(r"In CSV column #(\d+)", str(error))) or types[int(match[1])] == _TEXT:
                        raise
                    types = types | {int(match[1]): _TEXT}  # a cell further down is no plain number

    def _with_arrow(self, read: Callable[..., Any], types: dict[int, Any]) -> Any:
        self.skipped_notes: list[str] = []
        self.ragged: list[Any] = []
        reading = pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(len(self.names)))),
            skip_rows=self.skipped_lines,
            encoding="utf8" if self.encoding.replace("_", "-").startswith("utf-8") else self.encoding,
            block_size=2 * limits.LINE_BYTES,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=self._odd_row
        )
        converting = pyarrow.csv.ConvertOptions(
            include_columns=list(map(str, types)),
            column_types={str(column): kind for column, kind in types.items()},
            null_values=_NULLS,
            decimal_point=self.number_mark,
        )
        try:
            return read(self.path, reading, parsing, converting)
        except pa.ArrowInvalid:
            if self.ragged:
                raise self._ragged_error() from None
            raise

    def _odd_row(self, row: Any) -> str:
        """What pyarrow is to do with a row that has too few or too many cells."""
        cells = next(self._rows([row.text.rstrip("\x1a")]), [])
        if cells in self.footer:
            self.skipped_notes.append(row.text)
        elif layout.filled(cells):
            self.ragged.append(row)
            return "error"
        return "skip"

    def _ragged_error(self) -> UserError:
        with io.TextIOWrapper(pa.input_stream(self.path), self.encoding, "replace", newline="") as stream:
            reader = csv.reader(islice(stream, self.skipped_lines, None), delimiter=self.delimiter)
            line = self.skipped_lines + 1
            cells: list[str] = []
            for cells in reader:
                if len(cells) != len(self.names) and layout.filled(cells):
                    break
                line = self.skipped_lines + reader.line_num + 1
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
            with _reading(self.file):
                kept = self._with_arrow(_filled_rows, dict.fromkeys(range(len(self.names)), pa.binary()))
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


def _first_lines(stream: io.BufferedReader, file: DataFile) -> bytes:
    sample = stream.read(_SAMPLE_BYTES)
    for _ in range(5):  # a few rows more, however long they are
        sample += (line := stream.readline(limits.LINE_BYTES))
        if len(line) == limits.LINE_BYTES and b"\r" not in line:
            raise UserError(
                f"`{file.path}` has a line of more than {limits.LINE_BYTES:,} bytes.", "Check its `format`."
            )
    return sample + stream.read(1 if stream.peek(1).startswith(b"\0") else 0)  # the rest of a UTF-16 line end


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _encoding(sample: bytes, file: DataFile) -> str:
    if (match := charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS).best()) is None:
        fix = "Give its `encoding`, or its `format` if it is not a text file."
        raise UserError(f"`{file.path}` is not text in a common encoding.", fix)
    return match.encoding


def _delimiter(lines: list[str]) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ","]
    try:
        return sniffer.sniff("".join(lines[:40])[:20_000], "".join(sniffer.preferred)).delimiter
    except csv.Error:
        return ","


def _aligned(names: list[str], body: list[list[str]]) -> list[str]:
    """The header, made as wide as the rows where only it or only they end in a delimiter, or R left out a name."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if not any(names[width:]) and not any(cell for row in body for cell in row[len(names) :]):
        return (names + [""] * width)[:width]
    row_names = [row[0] for row in body]
    if all(len(row) == len(names) + 1 for row in body) and len(set(row_names)) == len(row_names):
        return ["", *names]
    return names
