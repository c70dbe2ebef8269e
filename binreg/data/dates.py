"""Dates: reading them from text, and counting them in periods. A date is its number of days since 1970."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache

import numpy as np

from binreg.arrays import Floats
from binreg.data.arithmetic import months_since_1970

_EPOCH = datetime(1970, 1, 1)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = (
    rf"\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{{4}}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ]?\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
_SHAPE = re.compile(rf"(?:{_DAY})(?:,?[ T:]\d\d?:\d\d.*)?", re.IGNORECASE)
ISO = "ISO 8601"
_DAY_FORMATS = [
    *(gap.join(order) for gap in "/.-" for order in (["%Y", "%m", "%d"], ["%d", "%m", "%Y"])),
    *["%m/%d/%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"],
    *(gap.join(["%d", month, year]) for gap in (" ", "-", "") for month in ("%b", "%B") for year in ("%Y", "%y")),
    *(f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")),
]
_TIME = re.compile(
    r"(?:,? |T|(?<=\d{4}):)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?([ap]m)?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d))?$",
    re.IGNORECASE,
)
_TIME_CODES = re.compile(r",?[ T]%[HI]:%M.*")
MONTH_FORMATS = ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%Ym%m", "%Y%m%d"]  # dates only if the spec says so


def looks_like_date(text: str) -> bool:
    """Whether a text has the shape of a whole date in some usual format; it may still be no real day."""
    return bool(_SHAPE.fullmatch(text))


def read_date(text: str, form: str) -> float | None:
    """Any time of day may follow the date, as programs leave out zero seconds. The clock is kept, whatever its zone."""
    time = None if form == ISO else _TIME.search(text)
    day = _read_whole(text[: time.start()], _TIME_CODES.sub("", form)) if time else None
    if time is None or day is None:
        whole = _read_whole(text, form)
        return _read_whole(text, _TIME_CODES.sub("", form)) if whole is None else whole
    hour, minute, second = int(time[1]), int(time[2]), float((time[3] or "0").replace(",", "."))
    if hour > (12 if time[4] else 23):
        return None
    if time[4]:
        hour = hour % 12 + (12 if time[4].lower() == "pm" else 0)
    return (86_400 * day + 3_600 * hour + 60 * minute + second) / 86_400


@lru_cache(maxsize=4_096)  # a column of times has each day many times
def _read_whole(text: str, form: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text) if form == ISO else datetime.strptime(text, form)
    except (ValueError, re.error):
        return None
    return (moment.replace(tzinfo=None) - _EPOCH).total_seconds() / 86_400


def likely_formats(texts: Sequence[str], also: Sequence[str] = ()) -> list[str]:
    """The formats that read at least one of a few of the texts."""
    few = texts[:: len(texts) // 5 + 1]
    if all(read_date(text, ISO) is not None for text in few):
        return [ISO]
    forms = [ISO, *_DAY_FORMATS, *also]
    return [form for form in forms if any(read_date(text, form) is not None for text in few)]


def as_periods(days: Floats) -> tuple[Floats, str]:
    """Dates counted in the longest calendar unit that tells them all apart, so that neighbours differ by one."""
    distinct = np.unique(days[np.isfinite(days)])
    units: dict[str, Callable[[Floats], Floats]] = {
        "year": lambda days: months_since_1970(days) // 12,
        "quarter": lambda days: months_since_1970(days) // 3,
        "month": months_since_1970,
        "week": _stata_weeks if _are_stata_weeks(distinct) else lambda days: (days + 3) // 7,
        "day": np.floor,
        "hour": lambda days: np.round(days * 86_400) // 3_600,
        "minute": lambda days: np.round(days * 86_400) // 60,
    }
    with np.errstate(invalid="ignore"):
        for unit, count in units.items():
            if np.all(np.diff(count(distinct)) > 0):
                return count(days), unit
    return np.round(days * 86_400), "second"


def _year_and_day(days: Floats) -> tuple[Floats, Floats]:
    """The years since 1970, and the days since 1 January."""
    years = months_since_1970(days) // 12
    starts = np.nan_to_num(years, posinf=0, neginf=0).astype(np.int64).astype("datetime64[Y]").astype("datetime64[D]")
    return years, days - starts.astype(float)


def _are_stata_weeks(days: Floats) -> bool:
    """Those start on 1 January, and the 52nd takes the year's last days too."""
    day = _year_and_day(days)[1]
    return bool(np.all((day % 7 == 0) & (day < 7 * 52)))


def _stata_weeks(days: Floats) -> Floats:
    years, day = _year_and_day(days)
    return 52 * years + day // 7
