"""Marks that are mostly words: reference lines, notes, columns of numbers and the names of lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from binreg.arrays import Floats
from binreg.render.figures import lettering
from binreg.render.figures.canvas import Align
from binreg.render.figures.look import COLUMN_HEAD, GUIDE, SMALL, VALUE, Pen
from binreg.render.figures.marks import Mark, PlotArea, Points

Direction = Literal["x", "y"]


@dataclass(frozen=True)
class Rule(Mark):
    """A line across the plot at one value of the axis `on`."""

    clipped = False

    on: Direction
    at: float
    text: str = ""
    pen: Pen = GUIDE
    spanned: bool = True  # whether the axis grows to show it

    def extent(self) -> tuple[ArrayLike, ArrayLike]:
        values = [self.at] if self.spanned else []
        return (values, ()) if self.on == "x" else ((), values)

    def draw(self, area: PlotArea) -> None:
        if (at := self._place(area)) is not None and (self.on, at) != ("y", area.outer.bottom):
            box = area.outer
            x, y = ([at, at], [box.bottom, box.top]) if self.on == "x" else ([box.left, box.right], [at, at])
            area.canvas.line(x, y, self.pen, 0.7)

    def caption(self, area: PlotArea) -> None:
        if self.text and (at := self._place(area)) is not None:
            box = area.box
            lift = len(area.wrapped(self.text, SMALL)) * SMALL.leading / 2 + 1.5
            if self.on == "x":
                sides: list[tuple[float, Align]] = [(at + 3, "left"), (at - 3, "right")]
                heights = box.top + lift, box.bottom - lift - 1
                area.label(self.text, SMALL, [(x, y, align) for y in heights for x, align in sides])
            else:
                sides = [(box.right - 2, "right"), (box.left + 2, "left")]
                area.label(self.text, SMALL, [(x, y, align) for x, align in sides for y in (at - lift, at + lift)])

    def _place(self, area: PlotArea) -> float | None:
        scale = area.x if self.on == "x" else area.y
        return float(scale(self.at)) if 0 <= scale.axis.shares(self.at) <= 1 else None


@dataclass(frozen=True)
class TextMark(Mark):
    """Text at a place in the plot, or beside a dot there."""

    clipped = False

    x: float
    y: float
    text: str
    point: bool = False

    def extent(self) -> tuple[ArrayLike, ArrayLike]:
        return [self.x], [self.y]

    def draw(self, area: PlotArea) -> None:
        if self.point:
            Points(self.x, self.y, Pen(VALUE.colour), 3.6).draw(area)

    def caption(self, area: PlotArea) -> None:
        if area.holds(*(place := (area.x(self.x), area.y(self.y)))):
            x, y = map(float, place)
            area.label(
                self.text, VALUE, [(x + 5, y, "left"), (x - 5, y, "right")] if self.point else [(x, y, "centre")]
            )


@dataclass(frozen=True)
class NumberColumn(Mark):
    """Numbers to the right of an axis of rows: a value flush right, then any bracket that belongs to it."""

    clipped = False

    header: str
    rows: Sequence[tuple[float, Sequence[str]]]
    is_needed: bool = True  # if not, it gives way where it would squeeze the plot

    def margin(self, room: float) -> float:
        lone = lettering.widest([fields[0] for _, fields in self.rows if len(fields) == 1], VALUE)
        width = 10 + max(self._widest(0) + 3 + self._widest(1), lone, lettering.width(self.header, COLUMN_HEAD))
        return width if self.is_needed or width < 0.42 * room else 0.0

    def draw(self, area: PlotArea) -> None:
        if not area.margin:
            area.canvas.left_out += 1
            return
        left, right = area.box.right + 10, area.box.right + area.margin
        area.canvas.write(right, area.box.top - 6, [self.header], COLUMN_HEAD, "right")
        split, first = right - self._widest(1), self._widest(0)
        for place, fields in self.rows:
            y = float(area.y(place))
            if len(fields) == 2:
                area.canvas.write(split - 3, y, fields[:1], VALUE, "right")
                area.canvas.write(split, y, fields[1:], VALUE)
            elif fields and split < right:  # a word in place of the numbers
                start = min(split - 3 - first, right - lettering.width(fields[0], VALUE))
                area.canvas.write(max(left, start), y, fields, replace(VALUE, colour=SMALL.colour))
            else:
                area.canvas.write(right, y, fields, VALUE, "right")

    def _widest(self, index: int) -> float:
        return lettering.widest([fields[index] for _, fields in self.rows if len(fields) == 2], VALUE)


@dataclass(frozen=True)
class EndLabels(Mark):
    """Names to the right of the lines that end at `y`, moved apart as far as they must be."""

    clipped = False

    x: float
    ends: Sequence[tuple[float, str, Pen]]  # the most important first
    room: float = 110.0

    def margin(self, room: float) -> float:
        return 12 + min(self.room, 0.36 * room, lettering.widest([text for _, text, _ in self.ends], SMALL))

    def draw(self, area: PlotArea) -> None:
        room, labels, spare = area.margin - 12, [], area.box.bottom - area.box.top
        for value, text, pen in self.ends:
            lines = lettering.wrap(text, SMALL, room)
            if (spare := spare - len(lines) * SMALL.leading) >= 0 and 0 <= area.y.axis.shares(value) <= 1:
                labels.append((float(area.y(value)), lines, pen))
        labels.sort(key=lambda label: label[0])
        sizes = np.array([len(lines) * SMALL.leading for _, lines, _ in labels])
        places = spread(np.array([y for y, _, _ in labels]), sizes, area.box.top, area.box.bottom)
        start, right = min(float(area.x(self.x)) + 1.5, area.box.right), area.box.right
        for (y, lines, pen), place in zip(labels, places, strict=True):
            area.canvas.line([start, right, right + 9], [y, y, place], Pen(pen.colour), 0.4)
            area.canvas.write(right + 12, place, lines, replace(SMALL, colour=VALUE.colour))


def spread(wanted: Floats, sizes: Floats, least: float, most: float) -> Floats:
    """Ascending places near `wanted` at which things of these sizes do not overlap."""
    packed = np.cumsum(sizes) - sizes / 2
    slack = wanted - packed
    even = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return packed + np.clip(even, least, most - sizes.sum())
