"""Estimates along a variable, shared out among panels and pens."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from binreg import limits
from binreg.errors import UserError
from binreg.figure_results import Series
from binreg.render.figures.chart import Key, Shape
from binreg.render.figures.look import PENS, Pen
from binreg.render.figures.marks import Band, Intervals, Line, Mark, Points, Rug
from binreg.render.text import plain
from binreg.render.wording import series

Traits = Mapping[str, tuple[str, str]]  # what tells one series from another, by kind: its identity, and its label
Identity = tuple[tuple[str, str], ...]
LIMIT_TICKS = "Ticks along the bottom mark the limits between the groups."


@dataclass(frozen=True)
class Assignment:
    """Which panel and which pen each series gets."""

    panels: dict[Identity, list[int]]  # the series in each
    pens: list[Identity]
    pen_of: list[int]

    def pen(self, index: int) -> Pen:
        return PENS[self.pen_of[index]]

    @property
    def pen_names(self) -> list[str]:
        """Nothing if one pen draws all."""
        return [label_of(identity) for identity in self.pens] if len(self.pens) > 1 else []


def legend_of(names: Sequence[str], shape: Shape = "line") -> list[Key]:
    """`Sex: female` and `Sex: male` become `female` and `male` under the title `Sex`."""
    title = names[0].partition(": ")[0] if names else ""
    prefix = f"{title}: "
    if title != plain(title) or not all(name.startswith(prefix) and name.count(": ") == 1 for name in names):
        title = prefix = ""
    keys = [Key(name.removeprefix(prefix), pen, shape) for name, pen in zip(names, PENS, strict=False)]
    return [Key(title), *keys] if title else keys


def label_of(identity: Identity) -> str:
    """For a legend's entry or a panel's heading."""
    return ", ".join(label for _, label in identity)


def varying(traits: Sequence[Traits]) -> dict[str, int]:
    """The kinds that differ among the series, with their numbers of values."""
    kinds = dict.fromkeys(kind for own in traits for kind in own)
    counts = {kind: len({own.get(kind) for own in traits}) for kind in kinds}
    return {kind: count for kind, count in counts.items() if count > 1}


def identity_of(traits: Traits, kinds: Collection[str]) -> Identity:
    """A series' traits of these kinds."""
    return tuple(traits[kind] for kind in kinds if kind in traits)


def first_with_pens(traits: Sequence[Traits], preferred: Sequence[str], has_bands: bool = True) -> list[str]:
    """The first of these kinds that varies and has few enough values, if any. Many bands are better in panels."""
    counts = varying(traits)
    for most in (4, len(PENS)) if has_bands else (len(PENS),):
        kinds = [kind for kind in preferred if 1 < counts.get(kind, 1) <= most][:1]
        if len(traits) / (counts[kinds[0]] if kinds else 1) <= 12:
            break
    return kinds


def share_out(traits: Sequence[Traits], pen_kinds: Collection[str]) -> Assignment:
    """Whatever else differs gets panels."""
    kinds = varying(traits)
    by_pen = [identity_of(own, [kind for kind in kinds if kind in pen_kinds]) for own in traits]
    pens, panels = list(dict.fromkeys(by_pen)), dict[Identity, list[int]]()
    for index, own in enumerate(traits):
        panels.setdefault(identity_of(own, [kind for kind in kinds if kind not in pen_kinds]), []).append(index)
    if len(pens) > len(PENS):
        cause = f"{len(pens):,} curves in one panel cannot be told apart; the most is {len(PENS)}."
        raise UserError(cause, "Remove `split`, or show fewer models or levels.", key=("split",))
    if len(panels) > limits.FIGURE_PANELS:
        cause = f"This figure would have {len(panels):,} panels, and it has room for {limits.FIGURE_PANELS}."
        raise UserError(cause, "Show fewer models, terms or levels.")
    return Assignment(panels, pens, [pens.index(identity) for identity in by_pen])


def lines_and_bands(fits: Sequence[tuple[Series, Pen]], band: bool = True) -> tuple[list[Mark], list[Mark]]:
    """Two layers, so that data can be drawn between them."""
    alpha = 0.17 if len(fits) < 3 else 0.11
    bands: list[Mark] = [Band(fit.x, fit.low, fit.high, pen.colour, alpha) for fit, pen in fits if band and fit.low]
    lines: list[Mark] = [Line(fit.x, fit.y, pen) for fit, pen in fits]
    for fit, pen in fits:  # a value between two breaks makes no line, so it gets a dot
        known = np.pad(np.isfinite(fit.y), 1)
        if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
            x = np.array(fit.x)[alone]
            if band and fit.low:
                lines.append(
                    Intervals(x, np.array(fit.low)[alone], np.array(fit.high)[alone], pen.colour, upright=True)
                )
            lines.append(Points(x, np.array(fit.y)[alone], pen))
    return bands, lines


def limit_ticks(bins: Series, colour: str, lane: int = 0) -> list[Mark]:
    """Ticks along the bottom, where one bin ends and the next begins."""
    limits = np.union1d(bins.left, bins.right)
    limits = limits[np.isfinite(limits)]
    return [Rug(limits, colour, lane=lane)] if len(limits) else []


def course(fits: Sequence[Series], names: Sequence[str], text: Callable[[float], str]) -> str:
    """For alt text: where each line starts and ends."""
    parts = []
    for fit, name in zip(fits, names, strict=True):
        if known := list(filter(isfinite, fit.y)):
            steps = np.diff(known)
            turns = steps.min(initial=0) < -1e-9 * np.ptp(known) and steps.max(initial=0) > 1e-9 * np.ptp(known)
            part = f"from {text(known[0])} to {text(known[-1])}"
            if turns:
                part += f", ranging from {text(min(known))} to {text(max(known))} on the way"
            parts.append(f"{part} ({name})" if name else part)
    return f" From left to right it goes {series(parts, 6)}." if parts else ""
