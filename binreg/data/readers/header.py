"""The names of a sheet's columns, and the row in which its data start."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from binreg import limits
from binreg.data.absent import MISSING_NUMBERS, means_missing
from binreg.data.readers.layout import Cells, filled
from binreg.data.text_numbers import looks_numeric
from binreg.errors import UserError, counted, shorten
from binreg.spec.data import DataFile

_COMPARED_COLUMNS, _COMPARED_ROWS = 100, 50
_WHOLE_ANSWERS = ("Response", "Open-Ended Response")  # SurveyMonkey's second heading for a question with one column


@dataclass(frozen=True)
class Header:
    """A table's column names, and where its data begin."""

    names: list[str]
    first_row: int  # the position of the first row of data
    ticks: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by column, what it holds if it is a ticked box


def read_header(rows: Sequence[Cells], file: DataFile) -> Header:
    """`rows` are the first of the file."""
    if not any(map(filled, rows)):
        raise UserError(f"`{file.path}` is empty.", "Name a file with a row of column names and rows of data.")
    if max(map(len, rows)) > limits.FILE_COLUMNS:
        raise UserError(f"`{file.path}` has more than {limits.FILE_COLUMNS:,} columns.", "Save the ones you need.")
    if file.header_row and (file.header_row > len(rows) or not filled(rows[file.header_row - 1])):
        cause = f"Row {file.header_row} of `{file.path}` holds no column names."
        raise UserError(cause, "Count from 1.", key=("header_row",))
    if file.columns:
        return _stated_names(rows, file)
    position = file.header_row - 1 if file.header_row else _first_full_row(rows)
    if file.skip_rows is None:
        # Questions that span several columns leave their row too empty to be found.
        for questions in [position] if file.header_row else range(position + 1):
            if _is_surveymonkey(rows[questions:]):
                return _surveymonkey(rows, questions)
    names, below = rows[position], rows[position + 1 :]
    if not file.header_row and _is_data(names, below):
        raise UserError(
            f"`{file.path}` has no row of column names: row {position + 1} reads like data "
            f"(`{shorten(', '.join(names), 60)}`).",
            f"For a file without a header, list its {counted(len(names), 'name')} under `data`, as in "
            f"`columns: [y, x]`. If that row is the header, say `header_row: {position + 1}`.",
        )
    subheadings = _count_subheadings(rows, position, file) if file.skip_rows is None else file.skip_rows
    return Header(list(names), position + 1 + subheadings)


def _stated_names(rows: Sequence[Cells], file: DataFile) -> Header:
    """`columns` names a file that has no header, or replaces the names in its `header_row`."""
    first = (file.header_row or 0) + (file.skip_rows or 0)
    while first < len(rows) and (not filled(rows[first]) or _is_comment(rows[first], ())):
        first += 1
    names, body = list(file.columns or ()), [row for row in rows[first:] if filled(row)]
    if not body:
        return Header(names, first)
    width = len(body[0])
    if len(names) > width or any(filled(row[len(names) : width]) for row in body):
        raise UserError(
            f"`columns` has {counted(len(names), 'name')}, but row {first + 1} of `{file.path}` has "
            f"{counted(width, 'cell')}: `{shorten(', '.join(body[0]), 60)}`.",
            "Name every column, in order. If the rows were misjudged, give `delimiter`, or `skip_rows` for a title.",
            key=("columns",),
        )
    repeated = sum(name.casefold() == cell.strip().casefold() for name, cell in zip(names, body[0], strict=False))
    if file.skip_rows is None and (2 * repeated > len(names) or _is_heading(body[0], body[1:], fewest=1)):
        raise UserError(
            f"Row {first + 1} of `{file.path}` reads like a header: `{shorten(', '.join(body[0]), 60)}`.",
            f"Add `header_row: {first + 1}`, and `columns` replaces its names. If it is data, add `skip_rows: 0`.",
            key=("columns",),
        )
    return Header(names + [""] * (width - len(names)), first)


def _first_full_row(rows: Sequence[Cells]) -> int:
    """The position of the first row that is about as full as the table's."""
    counts = [_fullness(row, below) for row, below in pairwise([*rows, []])]
    usual = median([count for count in counts if count] or [0])
    enough = max(0.75 * usual, min(2, max(counts)), min(max(counts) / 2, usual + 1))
    return next(index for index, count in enumerate(counts) if count >= enough)


def _fullness(row: Cells, below: Cells) -> int:
    """The row numbers that R and pandas write have no name, which must not count against the header."""
    if _is_comment(row, below):
        return 0
    names_all_others = len(row) > 2 and not row[0].strip() and filled(row) == len(row) - 1
    has_row_numbers = names_all_others and any(cell.strip().isdigit() for cell in below[:1])
    return len(row) if has_row_numbers else filled(row)


def _is_comment(row: Cells, below: Cells) -> bool:
    """Unlike `# of children`, which has data below it."""
    return bool(row) and row[0].startswith("# ") and not any(map(looks_numeric, below))


def _columns(row: Cells, below: Sequence[Cells]) -> list[tuple[str, set[str]]]:
    """Each filled cell of the row, with the values beneath it."""
    others = [other for other in below[:_COMPARED_ROWS] if other != row]
    cells = enumerate(cell.strip() for cell in row[:_COMPARED_COLUMNS])
    return [
        (cell, {other[column].strip() for other in others if column < len(other)} - MISSING_NUMBERS)
        for column, cell in cells
        if cell not in MISSING_NUMBERS
    ]


def _heads_numbers(cell: str, beneath: set[str]) -> bool:
    """Whether a word stands above a column of numbers."""
    is_word = not (looks_numeric(cell) or means_missing(cell))
    return is_word and bool(beneath) and all(map(looks_numeric, beneath))


def _is_data(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether most cells are like those beneath them. Years or item numbers in ascending order may be names."""
    columns = _columns(row, below)
    numbers = [cell for cell, _ in columns if looks_numeric(cell)]
    if len(numbers) == len(columns):
        return bool(columns)
    if any(_heads_numbers(*column) for column in columns):
        return False
    steps = [int(b) - int(a) if a.isdigit() and b.isdigit() and len(a + b) < 20 else 0 for a, b in pairwise(numbers)]
    is_sequence = bool(steps) and all(step > 0 for step in steps) and (len(steps) > 2 or max(steps) <= 50)
    recurring = sum(cell in beneath for cell, beneath in columns if cell not in numbers)
    if is_sequence and not recurring:
        return False
    return 2 * (len(numbers) + recurring) > len(columns)


def _is_heading(row: Cells, below: Sequence[Cells], fewest: int) -> bool:
    """Whether the row has no number, and at least `fewest` words that are foreign to their columns."""
    if any(map(looks_numeric, row[:_COMPARED_COLUMNS])):
        return False
    columns = _columns(row, below)
    foreign = sum(_heads_numbers(*column) for column in columns)
    if len(below) >= _COMPARED_ROWS and not any(cell in beneath for cell, beneath in columns):
        # Among a few answers that alternate, a word that never returns. One alone may be a rare answer.
        answers = [cell for cell, beneath in columns if 1 < len(beneath) <= 7 and not _heads_numbers(cell, beneath)]
        foreign += len(answers) if len(answers) > 1 else 0
    return foreign >= fewest


def _count_subheadings(rows: Sequence[Cells], header: int, file: DataFile) -> int:
    """The rows between header and data. Qualtrics puts the questions there, and in text files its identifiers too."""
    names, *below = rows[header:]
    if len(below) < 3:
        return 0
    if any(cell.startswith('{"ImportId"') for cell in below[1]):
        return 2
    if ("StartDate", "Start Date") in zip(names, below[0], strict=False):
        return 1
    if _is_heading(below[0], below[1:], fewest=2):
        raise UserError(
            f"The row below the names in `{file.path}` reads like a second header: "
            f"`{shorten(', '.join(below[0]), 60)}`.",
            f"Under `data`, leave it out with `skip_rows: 1`, take the names from it with `header_row: {header + 2}`, "
            "or keep it as data with `skip_rows: 0`.",
        )
    return 0


def _is_surveymonkey(rows: Sequence[Cells]) -> bool:
    """Its first row holds the questions, and its second the parts of each, but nothing for the respondent's number."""
    if len(rows) < 3 or not filled(rows[0]) or not filled(rows[1]):
        return False
    questions, parts, *body = rows
    if questions[0].replace(" ", "") == "RespondentID" and not parts[0].strip():
        return all(row[0].strip() for row in body if filled(row))
    marks = sum(part in _WHOLE_ANSWERS for part in parts)
    if not marks or any(part in _WHOLE_ANSWERS and part in beneath for part, beneath in _columns(parts, body)):
        return False  # `Response` may also be a patient's outcome
    return marks > 1 or not parts[0].strip() or (parts[0] in _WHOLE_ANSWERS and filled(questions) < filled(parts))


def _surveymonkey(rows: Sequence[Cells], position: int) -> Header:
    """A question with several columns is written above the first. Each is named `question: part`."""
    questions, parts = ([cell.strip() for cell in row] for row in rows[position : position + 2])
    width = max(len(questions), len(parts))
    questions, parts = questions + [""] * (width - len(questions)), parts + [""] * (width - len(parts))
    names: list[str] = []
    ticks: dict[int, tuple[str, ...]] = {}
    start = 0
    for column, part in enumerate(parts):
        start = column if questions[column] else start
        if part and part not in _WHOLE_ANSWERS:
            names.append(f"{questions[start].removesuffix(':')}: {part}")
            ticks[column] = part, str(column - start + 1)  # an export of numerical values has the option's number
        else:
            names.append(questions[column])
    return Header(names, position + 2, ticks)
