"""Numbers as people write them: decimal commas, thousands marks, percent and currency signs."""

from __future__ import annotations

import re
from collections.abc import Iterable

_UNIT = r"[%$€£¥₹]"


def _pattern(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands} '’])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    digits = rf"(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?"
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+−–])?(?:(?P<before>{_UNIT}) ?(?(sign)|(?P<late>[-−])?))?"
        rf"(?P<digits>{digits})(?: ?(?P<after>{_UNIT}))?(?(open)\))",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def read_number(text: str, mark: str) -> tuple[float, str] | None:
    """The number and its unit sign, if the text spells one with this decimal mark. `(12)` is an accountant's −12."""
    if not (match := _PATTERNS[mark].fullmatch(text)):
        return None
    bracket, sign, before, late, digits, gap, after = match.groups()
    if bracket and sign:
        return None
    number = float((digits.replace(gap, "") if gap else digits).replace(mark, "."))
    is_negative = bracket or late or sign not in (None, "+")
    return -number if is_negative else number, before or after or ""


def looks_numeric(text: str) -> bool:
    """Whether a text spells a number with either decimal mark."""
    return any(read_number(text.strip(), mark) for mark in _PATTERNS)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show beyond doubt: `1,5` shows one, and `1,500` does not."""
    shown: set[str] = set()
    for cell in cells:
        points, commas = cell.count("."), cell.count(",")
        adds_nothing = points + commas == 0 or (points + commas == 1 and ("." if points else ",") in shown)
        if not adds_nothing:
            marks = [mark for mark in _PATTERNS if read_number(cell.strip(), mark)]
            shown.update(marks if len(marks) == 1 else ())
    return shown.pop() if len(shown) == 1 else None
