"""What the two ends of a text file say about the table in it."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, tee
from typing import Any

from binreg.data.readers import layout
from binreg.data.readers.header import Header, read_header
from binreg.data.readers.text_sample import TextSample
from binreg.data.text_numbers import decimal_mark
from binreg.errors import UserError
from binreg.spec.data import DataFile

_SNIFFED_LINES, _SNIFFED_CHARACTERS = 25, 3_000
_OPENS_CELL = re.compile(r'(^|[,;\t|\n])"')  # unlike the inches in `5'11"`
_LINE_START = re.compile(r'(?:[^"\r\n\0]|"[^"\0]*"){0,3000}')  # never cut inside quotes


@dataclass(frozen=True)
class TextShape:
    """Where a text file's table begins and ends, and how its cells and numbers are written."""

    delimiter: str
    names: list[str]
    ticks: dict[int, tuple[str, ...]]
    skipped_lines: int  # above the first row of data
    body: list[list[str]]  # the first rows of data
    footer: list[list[str]]
    footer_rows: int
    decimal: str | None  # the mark that settles what `1,500` means
    number_mark: str  # the mark of those numbers that need no closer look


def split_rows(lines: Iterable[str], delimiter: str) -> Any:
    """A CSV reader that skips the spaces after each delimiter."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_shape(sample: TextSample, delimiter: str, file: DataFile) -> TextShape:
    """Finds the header, the footer and the decimal mark, and refuses a quote that swallows rows."""
    header, skipped_lines, body = _top(sample.lines, delimiter, file)
    names = _as_wide_as_rows(header.names, body, is_quoted=sample.lines[skipped_lines].startswith('"'))
    if sample.has_open_quotes:
        _check_quotes(sample.all_lines(), delimiter, len(names), file)
    last_lines = sample.last_lines[skipped_lines if sample.last_lines is sample.lines else 0 :][-layout.EDGE_ROWS :]
    ending = [row for row in split_rows(last_lines, delimiter) if layout.filled(row)]
    footer_rows = layout.count_footer(ending, file.footer_rows, file.path)
    shown = decimal_mark({cell for row in body for cell in row[:500]})
    return TextShape(
        delimiter,
        names,
        header.ticks,
        skipped_lines,
        body,
        ending[max(0, len(ending) - footer_rows) :],
        footer_rows,
        # A mark that is unusual beside this delimiter may come from codes such as `1,2`, so it settles no doubt.
        decimal=file.decimal or (None if (delimiter, shown) in ((",", ","), (";", ".")) else shown),
        number_mark=file.decimal or shown or ("," if delimiter == ";" else "."),
    )


def find_delimiter(lines: list[str], file: DataFile) -> str:
    """The delimiter that CleverCSV finds among comma, semicolon, tab, bar and space."""
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(_telling_lines(lines) or " ", delimiters=list(",;\t| "))
    if not dialect:
        raise UserError(f"It is not plain what separates the columns of `{file.path}`.", "Give its `delimiter`.")
    are_spaced = [" " in line.strip() for line in lines[: layout.EDGE_ROWS] if line.strip()]
    if dialect.delimiter == " " and not any(are_spaced[:1]) and 10 * are_spaced[1:].count(False) > len(are_spaced):
        return ","  # one column, some of whose values hold spaces
    return dialect.delimiter or ","  # a single column has none


def _whole_rows(lines: list[str]) -> list[str]:
    """The lines, with those joined that a quoted cell spans. A quote that is never closed joins none."""
    rows: list[str] = []
    spanned: list[str] = []
    is_open = False
    for line in lines:
        spanned.append(line)
        if line.count('"') % 2:
            is_open = not is_open
        if not is_open:
            rows.append(" ".join(part.rstrip("\r\n") for part in spanned) + "\n")
            spanned = []
    return rows + spanned if _OPENS_CELL.search("".join(lines)) else lines


def _telling_lines(lines: list[str]) -> str:
    """The first lines, which mostly hold the header, and more from below any title."""
    rows = _whole_rows(lines[: layout.EDGE_ROWS])
    lines = [line for line in rows if line.strip() and not line.startswith("# ")] or ["\n"]
    count = min(_SNIFFED_LINES, max(3, _SNIFFED_CHARACTERS // len(lines[-1])))
    first = max(1, count // 5)
    chosen = lines[:first] + lines[first:][-count:]
    return "\n".join(_LINE_START.findall(line[: 3 * _SNIFFED_CHARACTERS])[0] for line in chosen)


def _top(lines: list[str], delimiter: str, file: DataFile) -> tuple[Header, int, list[list[str]]]:
    """The header, the number of lines above the data, and the first rows of data."""
    reader, rows, ends = split_rows(lines, delimiter), [], []
    for row in islice(reader, layout.EDGE_ROWS + (file.header_row or 0) + (file.skip_rows or 0)):
        rows.append(row)
        ends.append(reader.line_num)
    header = read_header(rows, file)
    first = header.first_row
    body = list(filter(layout.filled, rows[first:]))
    if not body:
        raise UserError(f"`{file.path}` has column names but no rows.", "Check that the file is complete.")
    return header, ends[first - 1] if first else 0, body


def _as_wide_as_rows(names: list[str], body: list[list[str]], is_quoted: bool) -> list[str]:
    """The header, made as wide as the rows where only it or only they end in a delimiter, or R left out a name."""
    width = Counter(map(len, body)).most_common(1)[0][0]
    if not any(names[width:]) and not any(cell for row in body for cell in row[len(names) :]):
        return (names + [""] * width)[:width]
    has_row_names = is_quoted and len({row[0] for row in body}) == len(body)
    return ["", *names] if has_row_names and all(len(row) == len(names) + 1 for row in body) else names


def _check_quotes(lines: Iterable[str], delimiter: str, width: int, file: DataFile) -> None:
    """A quoted cell may hold line breaks, but one that holds whole rows would silently swallow them."""
    parsed, written = tee(lines)
    reader, start = split_rows(parsed, delimiter), 1
    for row in reader:
        spanned = list(islice(written, reader.line_num + 1 - start))
        if len(spanned) > 1 and width > 1 and _swallows_rows(row, spanned, delimiter, width):
            cause = f"A quote in line {start:,} of `{file.path}` is not closed, so it swallows the next rows."
            raise UserError(cause, "Close it or remove it.")
        start = reader.line_num + 1


def _swallows_rows(row: list[str], lines: list[str], delimiter: str, width: int) -> bool:
    def are_rows(lines: list[str]) -> bool:
        return {line.count(delimiter) + 1 for line in lines if line} == {width}

    is_prose = delimiter == " " or any(f"{delimiter} " in cell for cell in row)
    return (are_rows(lines) and not is_prose) or any(are_rows(cell.splitlines()[1:-1]) for cell in row)
