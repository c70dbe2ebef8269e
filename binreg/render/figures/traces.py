"""Estimates along a variable, and which panel and pen each series gets."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

import numpy as np

from binreg import limits
from binreg.arrays import Bools
from binreg.errors import UserError
from binreg.figure_results import Series
from binreg.render.figures.chart import LegendEntry, Shape
from binreg.render.figures.look import PENS, Pen
from binreg.render.figures.marks import Band, Intervals, Line, Mark, Points, Rug
from binreg.render.punctuation import commas
from binreg.render.wording import say, series


class Tag(NamedTuple):
    """One way in which a series differs from others: its model, its term, or its value of a variable."""

    identity: str
    value: str
    title: str = ""  # what it is a value of

    @property
    def label(self) -> str:
        """`Sex: female`, or the value alone."""
        return say("figures.named_value", name=self.title, value=self.value) if self.title else self.value


Tags = Mapping[str, Tag]  # by kind: `model`, `effect`, `term`, `level` (of the outcome), `by`, or `at VARIABLE`
Identity = tuple[Tag, ...]


@dataclass(frozen=True)
class Assignment:
    """Which panel and which pen each series gets."""

    panels: dict[Identity, list[int]]  # the series in each
    pens: list[Identity]
    pen_of: list[int]

    def pen(self, index: int) -> Pen:
        """Of the series at this position."""
        return PENS[self.pen_of[index]]


def legend_of(pens: Sequence[Identity], shape: Shape = "line") -> list[LegendEntry]:
    """Values of one variable stand under its name. A lone pen needs no legend."""
    if len(pens) < 2:
        return []
    titles = {identity[0].title if len(identity) == 1 else "" for identity in pens}
    title = titles.pop() if len(titles) == 1 else ""
    names = [identity[0].value if title else label_of(identity) for identity in pens]
    entries = [LegendEntry(name, pen, shape) for name, pen in zip(names, PENS, strict=False)]
    return [LegendEntry(title), *entries] if title else entries


def label_of(identity: Identity) -> str:
    """For a legend's entry or a panel's heading."""
    return commas(tag.label for tag in identity)


def varying(tags: Sequence[Tags]) -> dict[str, int]:
    """The kinds that differ among the series, with their numbers of values."""
    kinds = dict.fromkeys(kind for own in tags for kind in own)
    counts = {kind: len({own.get(kind) for own in tags}) for kind in kinds}
    return {kind: count for kind, count in counts.items() if count > 1}


def identity_of(tags: Tags, kinds: Collection[str]) -> Identity:
    """A series' tags of these kinds."""
    return tuple(tags[kind] for kind in kinds if kind in tags)


def first_with_pens(tags: Sequence[Tags], preferred: Sequence[str], has_bands: bool = True) -> list[str]:
    """The first of these kinds that varies and has few enough values, if any. Many bands are better in panels."""
    counts = varying(tags)
    for most in (4, len(PENS)) if has_bands else (len(PENS),):
        kinds = [kind for kind in preferred if 1 < counts.get(kind, 1) <= most][:1]
        if len(tags) / (counts[kinds[0]] if kinds else 1) <= 12:
            break
    return kinds


def assign_pens_and_panels(tags: Sequence[Tags], pen_kinds: Collection[str]) -> Assignment:
    """Series that differ in these kinds get different pens, and whatever else differs gets panels."""
    kinds = [kind for kind in varying(tags) if kind in pen_kinds]
    by_pen = [identity_of(own, kinds) for own in tags]
    if len(pens := list(dict.fromkeys(by_pen))) > len(PENS):
        cause = f"{len(pens):,} curves in one panel cannot be told apart; the most is {len(PENS)}."
        raise UserError(cause, "Remove `split`, or show fewer models or levels.", key=("split",))
    return Assignment(panels_of(tags, pen_kinds), pens, [pens.index(identity) for identity in by_pen])


def panels_of(tags: Sequence[Tags], together: Collection[str] = ()) -> dict[Identity, list[int]]:
    """The series in each panel. Those that differ only in the kinds `together` share one."""
    kinds, panels = [kind for kind in varying(tags) if kind not in together], dict[Identity, list[int]]()
    for index, own in enumerate(tags):
        panels.setdefault(identity_of(own, kinds), []).append(index)
    if len(panels) > limits.FIGURE_PANELS:
        cause = f"This figure would have {len(panels):,} panels, and it has room for {limits.FIGURE_PANELS}."
        raise UserError(cause, "Show fewer models, terms or levels.")
    return panels


def lines_and_bands(fits: Sequence[tuple[Series, Pen]], band: bool = True) -> tuple[list[Mark], list[Mark]]:
    """Two layers, so that data can be drawn between them."""
    alpha = 0.17 if len(fits) < 3 else 0.11
    bands: list[Mark] = [Band(fit.x, fit.low, fit.high, pen.colour, alpha) for fit, pen in fits if band and fit.low]
    lines: list[Mark] = [Line(fit.x, fit.y, pen) for fit, pen in fits]
    for fit, pen in fits:  # a value between two breaks makes no line, so it gets a dot
        if (alone := is_alone(fit.y)).any():
            x = np.array(fit.x)[alone]
            if band and fit.low:
                lines.append(
                    Intervals(x, np.array(fit.low)[alone], np.array(fit.high)[alone], pen.colour, upright=True)
                )
            lines.append(Points(x, np.array(fit.y)[alone], pen))
    return bands, lines


def is_alone(values: Sequence[float]) -> Bools:
    """Whether each point of a line stands between two breaks."""
    known = np.pad(np.isfinite(values), 1)
    return known[1:-1] & ~known[:-2] & ~known[2:]


def limit_ticks(bins: Series, colour: str, lane: int = 0) -> list[Mark]:
    """Ticks along the bottom, where one bin ends and the next begins."""
    limits = np.union1d(bins.left, bins.right)
    limits = limits[np.isfinite(limits)]
    return [Rug(limits, colour, lane=lane)] if len(limits) else []


def describe_lines(fits: Sequence[Series], names: Sequence[str], text: Callable[[float], str]) -> str:
    """For alt text: where each line starts and ends."""
    parts = []
    for fit, name in zip(fits, names, strict=True):
        if known := list(filter(isfinite, fit.y)):
            steps = np.diff(known)
            turns = steps.min(initial=0) < -1e-9 * np.ptp(known) and steps.max(initial=0) > 1e-9 * np.ptp(known)
            ends = {"first": known[0], "last": known[-1], "least": min(known), "most": max(known)}
            texts = {key: text(value) for key, value in ends.items()}
            parts.append(named(say("figures.alt_turning_line" if turns else "figures.alt_line", **texts), name))
    return " " + say("figures.alt_left_to_right", lines=series(parts, 6)) if parts else ""


def named(text: str, name: str) -> str:
    """For alt text: with the name of its series, if it has one."""
    return say("figures.alt_named", text=text, name=name) if name else text
