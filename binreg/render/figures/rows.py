"""An axis of named rows under headings, and estimates with their intervals along it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from binreg import limits
from binreg.errors import UserError
from binreg.render.figures.axes import Axis, AxisLabel
from binreg.render.figures.look import PENS, SOFT_INK, Pen
from binreg.render.figures.marks import Intervals, Mark, Points
from binreg.render.figures.remarks import NumberColumn

Row = tuple[str, str]  # a heading, which may be empty, and a name


def arrange(rows: Sequence[Row], slot: float = 10.0, pad: float = 5.0) -> tuple[Axis, list[float]]:
    """The axis, and the place of each entry on it. Entries with the same row share it, `slot` points each."""
    members: dict[str, dict[str, list[int]]] = {}
    order: dict[Row, None] = {}  # a heading's rows stay together, and the others keep their places
    for index, (heading, name) in enumerate(rows):
        members.setdefault(heading, {}).setdefault(name, []).append(index)
        order[heading, "" if heading else name] = None
    pad = pad if len(rows) < 35 else min(pad, 2.0)
    names, places = [], [0.0] * len(rows)
    for heading, lone in order:
        if heading:
            names.append(AxisLabel(heading, is_heading=True, least=13))
        for name in members[heading] if heading else [lone]:
            entries = members[heading][name]
            names.append(AxisLabel(name, indented=bool(heading), least=max(11.0, slot * len(entries) + pad)))
            for rank, index in enumerate(entries):
                places[index] = len(names) + (rank - (len(entries) - 1) / 2) * slot / names[-1].least
    return Axis(names=names), places


def require_room(count: int, fix: str) -> None:
    """Refuses more rows than a figure can hold."""
    if count > limits.FIGURE_ROWS:
        raise UserError(f"This figure would have {count:,} rows, and it has room for {limits.FIGURE_ROWS}.", fix)


@dataclass(frozen=True)
class Entry:
    """One estimate with its interval, in a row and with a pen."""

    row: Row
    series: int = 0
    estimate: float = nan
    low: float = nan
    high: float = nan
    fields: Sequence[str] = ()  # the text beside it
    is_reference: bool = False


def arrange_entries(entries: Sequence[Entry]) -> tuple[Axis, list[float]]:
    """The axis of rows, and the place on it at which `point_ranges` draws each entry."""
    pad = 5.0 + max(0, 6 - len(entries)) * 2  # few rows stand further apart
    if any(entry.series for entry in entries):
        pad += 2
    rows = [entry.row for entry in entries]
    return arrange(rows, 10.0, pad) if any(entry.fields for entry in entries) else arrange(rows, 7.0, pad + 3)


def point_ranges(entries: Sequence[Entry], header: str = "", must_print: bool = False) -> tuple[Axis, list[Mark]]:
    """The axis of rows, and the marks."""
    has_text = any(entry.fields for entry in entries)
    axis, places = arrange_entries(entries)
    marks: list[Mark] = []
    for series, is_reference in sorted({(entry.series, entry.is_reference) for entry in entries}):
        own = [
            (place, entry.estimate, entry.low, entry.high)
            for place, entry in zip(places, entries, strict=True)
            if (entry.series, entry.is_reference) == (series, is_reference)
        ]
        at, estimate, low, high = np.array(own).T
        pen = Pen(SOFT_INK) if is_reference else PENS[series]
        marks += [Intervals(at, low, high, pen.colour), Points(estimate, at, pen, 5, hollow=is_reference)]
    if has_text:
        marks.append(
            NumberColumn(
                header, [(place, entry.fields) for place, entry in zip(places, entries, strict=True)], must_print
            )
        )
    return replace(axis, striped=has_text or any(entry.series for entry in entries)), marks
