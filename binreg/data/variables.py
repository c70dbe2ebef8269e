"""Applies what the spec says under `variables`: missing codes when a column is read, and levels at the end."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.data.frame import MISSING_LEVEL, UNDEFINED_LEVEL, Coding, Column, Values, day_number
from binreg.data.labels import by_codes_or_labels, codes_of_missing_labels, labelled
from binreg.data.readers.table import Raw, RawNumbers, RawTexts, tidy
from binreg.data.text_columns import TextColumn
from binreg.data.text_numbers import read_number
from binreg.errors import UserError, blame, listed, shorten
from binreg.language.nodes import as_number, number_text
from binreg.spec.data import Variable

RowsText = Callable[[Ints], str]
_SEVERAL_CODES = re.compile(r"[<>]=? ?-?[\d.]+|-?[\d.]+ ?([-:/,; ]|\.\.|to|thru) ?-?\d[-\d.,; ]*")


def typed_column(name: str, raw: Raw, variable: Variable, decimal: str | None, rows_text: RowsText) -> Column:
    """A file's column as numbers, dates or levels, with its missing codes made gaps."""
    raw = by_codes_or_labels(name, raw, variable)
    if isinstance(raw, RawNumbers) and not raw.is_date and (variable.type == "date" or variable.date_format):
        distinct, positions = np.unique(raw.array, return_inverse=True)
        raw = RawTexts(positions, list(map(number_text, distinct.tolist())), label=raw.label)
    if isinstance(raw, RawTexts):
        column = TextColumn(name, raw, variable, decimal, rows_text).typed()
        return column if column.coding else without_codes(name, column, variable, decimal, raw.texts)
    if variable.case:
        raise UserError(f"`{name}` is stored as numbers, so `case` has no meaning.", "Remove it.", key=("case",))
    array = _blanked(raw.array, codes_of_missing_labels(raw.value_labels, variable))
    if raw.clock is not None and variable.missing:
        codes = [code for code in map(as_number, variable.missing) if code is not None]
        array = np.where(np.isin(raw.clock, codes), np.nan, array)
    column = Column(array, is_date=raw.is_date, label=raw.label)
    column = without_codes(name, column, variable, decimal, raw.value_labels.values())
    if not raw.value_labels:
        return column
    values = labelled(name, column.take().array, raw.value_labels, variable)
    return replace(column, vector=values.array, coding=values.coding)


def without_codes(
    name: str, column: Column, variable: Variable, decimal: str | None = None, texts: Iterable[str] = ()
) -> Column:
    """`texts` are the cells or labels that a code may name, though it is no number."""
    if not variable.missing:
        return column
    values = column.take()
    if values.coding:
        gone = [position for code in variable.missing if (position := values.coding.meant_by(code, name)) is not None]
        return replace(column, vector=np.where(np.isin(values.array, gone), MISSING_LEVEL, values.array))
    codes = {text: _day(text) if values.is_date else _number(text, decimal) for text in variable.missing}
    ranges = [text for text, code in codes.items() if code is None and _SEVERAL_CODES.fullmatch(text)]
    idle = sorted(set(ranges) - set(map(tidy, texts))) if ranges else []
    if idle and not values.is_date:
        raise UserError(
            f"`missing` takes single codes, and no cell is `{shorten(idle[0])}`.",
            "List each code, as in `missing: [-9, -8]`. For a range, use `derive`, as in `x: ifelse(x < 0, NA, x)`.",
            key=("missing",),
        )
    return replace(column, vector=_blanked(values.array, [code for code in codes.values() if code is not None]))


def _day(text: str) -> float | None:
    try:
        return day_number(text)
    except UserError:
        return None


def _number(text: str, decimal: str | None) -> float | None:
    """As YAML writes it, or else as the file does."""
    try:
        return float(text)
    except ValueError:
        if (truth := as_number(text)) is not None:
            return truth
        return next((reading[0] for mark in (decimal or ".", ",") if (reading := read_number(text, mark))), None)


def _blanked(array: Floats, codes: list[float]) -> Floats:
    with np.errstate(over="ignore"):
        stored = [*codes, *np.array(codes, np.float32).tolist()]  # Stata's floats hold 99.9 as 99.90000153
    return np.where(np.isin(array, stored), np.nan, array) if codes else array


def with_levels_of(column: Column, earlier: Coding | None) -> Column:
    """New rows may lack levels that an expression names, so the earlier ones are added."""
    if not (earlier and column.coding):
        return column
    absent = [level for level in earlier.levels if level not in column.coding.positions]
    return replace(column, coding=Coding((*column.coding.levels, *absent), is_ordered=earlier.is_ordered))


def with_declared_type(name: str, column: Column, variable: Variable, rows_text: RowsText) -> Column:
    """The column with the type, levels, reference and event that the spec gives it."""
    column = replace(column, event=variable.event)
    with blame("event"):
        _check_event(name, column, variable)
    if variable.type == "numeric" and column.coding:
        if column.coding.numbers is None:
            cause = f"`{name}` is text ({listed(column.coding.levels, 4)}), not numbers."
            raise UserError(cause, "Remove `type: numeric`, or give numbers with `ifelse`.", key=("type",))
        numbers = np.append(column.coding.numbers, [np.inf, np.nan])[column.take().array]
        return replace(column, vector=numbers, coding=None)
    if variable.type == "date" and not column.is_date:
        raise UserError(f"`{name}` is not derived from a date.", "Remove `type: date`.", key=("type",))
    if not variable.is_categorical:
        return replace(column, is_date=False) if variable.type == "numeric" else column
    values = column.take().categorical()
    if variable.levels:
        with blame("levels"):
            values = _in_order(name, values, variable.levels, rows_text)
    if variable.reference is not None and values.coding:
        with blame("reference"):
            reference = values.coding.require(variable.reference, name)
        values = replace(values, coding=replace(values.coding, reference=reference))
    return replace(column, vector=values.array, coding=values.coding, is_date=False)


def _check_event(name: str, column: Column, variable: Variable) -> None:
    """Tables use the event of a column that is no outcome too, and would pass over one that names nothing."""
    for text in variable.event:
        if column.coding and column.coding.meant_by(text, name) is None:
            if text.casefold() not in map(str.casefold, (*column.coding.levels, *variable.levels)):
                column.coding.require(text, name)
        elif not (column.coding or column.is_date) and as_number(text) is None and text not in ("yes", "no"):
            raise UserError(f"`{name}` holds numbers, so its event cannot be `{shorten(text)}`.", "Give a number.")


def _in_order(name: str, values: Values, levels: tuple[str, ...], rows_text: RowsText) -> Values:
    """A listed level may be absent from the data, but every value in the data must be listed."""
    coding = values.coding or Coding(())
    folded = {level.casefold(): position for position, level in enumerate(coding.levels)}
    exact = [coding.meant_by(level, name) for level in levels]
    found = [folded.get(level.casefold()) if at is None else at for level, at in zip(levels, exact, strict=True)]
    order = list(dict.fromkeys(position for position in found if position is not None))
    rows = np.flatnonzero((values.array >= 0) & ~np.isin(values.array, order))
    if rows.size:
        first = values.array[rows[0]]
        where = rows_text(rows[values.array[rows] == first])
        raise UserError(
            f"`{name}` has `{shorten(values.text(first))}` in {where}, which is not among its `levels`.",
            "Add it to `levels`, list it under `missing`, or filter those rows out.",
        )
    spelt = {p: level for p, at, level in zip(found, exact, levels, strict=True) if p is not None and at is None}
    names = tuple(spelt.get(position, level) for position, level in enumerate(coding.levels))
    absent = tuple(level for level, position in zip(levels, found, strict=True) if position is None)
    respelt = Coding(names, coding.codes, is_ordered=True, absent=absent)
    return _rearranged(values, respelt, order)


def _rearranged(values: Values, coding: Coding, order: list[int]) -> Values:
    table = np.array([*[MISSING_LEVEL] * len(coding.levels), UNDEFINED_LEVEL, MISSING_LEVEL], np.int32)
    table[order] = np.arange(len(order))
    return Values(table[values.array], coding.subset(order))
