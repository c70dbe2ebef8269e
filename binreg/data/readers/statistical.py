"""Stata, SPSS and SAS files, with their labels. The missing values that they declare come back as gaps."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from binreg.arrays import Floats
from binreg.data.readers.table import Passes, Raw, RawNumbers, Table, from_cells, tidy
from binreg.errors import UserError, shorten
from binreg.spec.data import DataFile

_READERS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat", "xport": "read_xport"}
_CELL_BYTES = 40  # pyreadstat makes a Python object of each cell
_FROM_1960, _FROM_1582 = -3_653, -141_428
_SAS_DATES = (
    r"(DATE|DAY|DDMMYY.?|MMDDYY.?|YYMMDD.?|MONYY|YYMM.?|YYMON|YYQ.?|WEEKDAT[EX]|WORDDAT[EX]|[EB]8601DA|IS8601DA)"
)
_SAS_CLOCKS = [
    (rf"{_SAS_DATES}[\d.]*$", 1, _FROM_1960),
    (r"(DATETIME|DATEAMPM|[EB]8601DT|IS8601DT)", 86_400, _FROM_1960),
]
# The display formats that mark a date, each with its units in a day and the day from which it counts.
_CLOCKS = {
    "stata": [(r"%-?t?d", 1, _FROM_1960), (r"%-?t[cC]", 86_400_000, _FROM_1960)],
    "spss": [(r"([AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS)", 86_400, _FROM_1582)],
    "sas": _SAS_CLOCKS,
    "xport": _SAS_CLOCKS,
}
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def open_table(path: Path, file: DataFile) -> Table:
    return _Statistical(path, file)


class _Statistical(Table):
    def __init__(self, path: Path, file: DataFile) -> None:
        self.path, self.file = path, file
        self.meta = self._call(metadataonly=True)[1]
        self.names = self.meta.column_names
        self.length: int | None = None  # not every header says, and a damaged one may lie
        self.passes = Passes(self._scan, _CELL_BYTES * (self.meta.number_rows or 0))

    def plan(self, columns: Sequence[int]) -> None:
        self.passes.planned = dict.fromkeys(columns)

    def __len__(self) -> int:
        if self.length is None:
            self.passes.fetch(next(iter(self.passes.planned), 0))
        return self.length or 0

    def read(self, column: int) -> Raw:
        return self.passes.take(column)

    def _call(self, **options: Any) -> Any:
        read = getattr(pyreadstat, _READERS[str(self.file.format)])
        try:
            return read(
                self.path,
                encoding=self.file.encoding,
                output_format="dict",
                disable_datetime_conversion=True,
                **options,
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            cause = f"Cannot read `{self.file.path}` as a {self.file.format} file: {shorten(str(error), 200)}."
            raise UserError(cause, "Check that the file is complete, or give its `encoding` or `format`.") from None

    def _scan(self, columns: list[int]) -> Iterator[Raw]:
        names = [self.names[column] for column in columns]
        cells = self._call(usecols=names)[0]
        self.length = len(cells[names[0]])
        return (self._raw(name, cells.pop(name)) for name in names)

    def _raw(self, name: str, cells: Any) -> Raw:
        label = tidy(self.meta.column_names_to_labels.get(name) or "") or None
        labels = self.meta.variable_value_labels.get(name, {})
        if self.meta.readstat_variable_types[name] == "string":
            raw = from_cells(cells, declared=True, label=label)
            return replace(raw, texts=[labels.get(text, text) for text in raw.texts])
        numbers = np.array(cells, dtype=float)
        if (days := self._days(numbers, self.meta.original_variable_types.get(name) or "")) is not None:
            return RawNumbers(days, is_date=True, label=label)
        by_code = {float(code): tidy(text) for code, text in labels.items() if not isinstance(code, str) and tidy(text)}
        return RawNumbers(numbers, value_labels=by_code, label=label)

    def _days(self, numbers: Floats, display: str) -> Floats | None:
        for pattern, units, origin in _CLOCKS[str(self.file.format)]:
            if re.match(pattern, display):
                return numbers / units + origin
        if not (match := re.match(r"%-?t([mqh])", display)):
            return None
        months = np.nan_to_num(numbers).astype(np.int64) * _STATA_MONTHS[match[1]]
        days = (np.datetime64("1960-01") + months).astype("datetime64[D]").astype(float)
        return np.where(np.isnan(numbers), np.nan, days)
