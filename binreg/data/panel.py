"""Columns that look at other rows: lags, leads and differences in time, and group means."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.data.dates import as_periods, read_date
from binreg.data.expressions import Scope, evaluate, numeric
from binreg.data.frame import Frame, Values
from binreg.data.groups import find_rows, group_numbers, picked, repeated_rows, require_memory
from binreg.errors import UserError, blame, listed
from binreg.language.nodes import Name
from binreg.language.parser import parse_expression
from binreg.spec.data import Derived

_PERIODS = "Number the periods 1, 2, 3, or give dates: `type: date` under `data: variables` reads `2020-12`."


def shifted(derived: Derived, frame: Frame) -> Values:
    """A lag, lead or difference. It is missing where the group has no row for the period that is wanted."""
    require_memory(frame.n_rows, f"A {derived.form}")
    read = numeric if derived.difference else evaluate
    values = _whole(read(parse_expression(getattr(derived, derived.form)), Scope.of(frame)), frame)
    with blame("time"):
        other = picked(values, _partner_rows(derived, frame))
    if not derived.difference:
        return other
    with np.errstate(invalid="ignore"):
        change = np.where(values.undefined | other.undefined, np.inf, values.array - other.array)
    return Values(np.where(values.missing | other.missing, np.nan, change))


def group_mean(derived: Derived, frame: Frame) -> Values:
    """Of the group's values that are there."""
    values = _whole(numeric(parse_expression(str(derived.mean)), Scope.of(frame)), frame)
    groups = _groups(derived, frame)
    counted = (groups >= 0) & ~values.missing
    sizes = np.bincount(groups[counted], minlength=groups.max() + 2)
    with np.errstate(invalid="ignore"):
        means = np.bincount(groups[counted], np.where(values.undefined, np.inf, values.array)[counted], len(sizes))
        return Values((means / sizes)[groups], is_date=values.is_date)


def _whole(values: Values, frame: Frame) -> Values:
    return Values(np.broadcast_to(values.array, frame.n_rows), values.coding, values.is_date)


def _groups(derived: Derived, frame: Frame) -> Ints:
    return group_numbers((frame[name].take() for name in derived.by), frame.n_rows)


def _partner_rows(derived: Derived, frame: Frame) -> Ints:
    periods, unit = _periods(str(derived.time), frame)
    groups, distinct = _groups(derived, frame), np.unique(periods[np.isfinite(periods)])

    def keys(times: Floats) -> Ints:
        ranks = np.searchsorted(distinct, times)
        occurs = np.append(distinct, np.nan)[ranks] == times
        return np.where(occurs & (groups >= 0), groups * np.int64(len(distinct)) + ranks, -1)

    own = keys(periods)
    twice = repeated_rows(own)
    if twice.size:
        raise UserError(
            f"{frame.rows_text(twice)} have the same {listed([*derived.by, derived.time])}.",
            "Each group needs one row for each period. Name the groups with `by`, or remove the repeated rows.",
        )
    rows = find_rows(own, keys(periods + (derived.periods if derived.lead else -derived.periods)))
    if not (rows >= 0).any():
        raise UserError(
            f"No two rows of a group are {derived.periods} apart in `{derived.time}`, counted in {unit}s.",
            "Set `periods` to the distance between them, as in `periods: 4` for elections every four years.",
        )
    return rows


def _periods(name: str, frame: Frame) -> tuple[Floats, str]:
    if (coding := frame[name].coding) and coding.numbers is None:
        raise UserError(f"`{name}` is text ({listed(coding.levels, 3)}), which has no order in time.", _PERIODS)
    time = numeric(Name(name), Scope.of(frame))
    if time.is_date:
        return as_periods(time.array)
    rows = np.flatnonzero(np.isfinite(time.array) & (time.array != np.floor(time.array)))
    if rows.size:
        cause = f"`{name}` is not a whole number in {frame.rows_text(rows)}."
        raise UserError(cause, _PERIODS)
    _refuse_packed_dates(name, np.unique(time.array[np.isfinite(time.array)]))
    return time.array, "unit"


def _refuse_packed_dates(name: str, times: Floats) -> None:
    """Counted as numbers, 202101 would not follow 202012, and every January would silently lose its lag."""
    for form, digits in (("%Y%m", 6), ("%Y%m%d", 8)):
        is_near = len(times) > 0 and 18 <= times[0] / 10 ** (digits - 2) <= times[-1] / 10 ** (digits - 2) < 22
        passes_a_boundary = is_near and times[0] // 100 < times[-1] // 100
        if passes_a_boundary and all(read_date(f"{t:.0f}", form) is not None for t in times):
            raise UserError(
                f"`{name}` holds numbers such as {times[-1]:.0f}, which stand for dates and do not count periods.",
                f"In `data: variables`, give `{name}` the key `date_format: '{form}'`.",
            )
