"""What a summary that nobody asked for may show: no single row's value, and no small group.

Rows are counted as observations, so that frequency weights and trials give the figures of the expanded data.
"""

from __future__ import annotations

from math import ceil, floor, log10

import numpy as np

from binreg.arrays import Floats
from binreg.results import SMALL_GROUP

FEWEST_FOR_RANGE = 4 * SMALL_GROUP  # observations: with fewer, the two tails would overlap


class Ordered:
    """A variable's known values in ascending order, each standing for `counts` observations or else for one."""

    def __init__(self, x: Floats, counts: Floats | None) -> None:
        self.x = x
        self.ends = None if counts is None else np.append(0, np.cumsum(counts))
        self.size = len(x) if self.ends is None else int(self.ends[-1])

    def at(self, rank: int) -> float:
        """The value of the observation with this rank, from 0."""
        index = rank if self.ends is None else np.searchsorted(self.ends, rank, side="right") - 1
        return float(self.x[min(max(index, 0), len(self.x) - 1)])

    def ranks(self, value: float) -> tuple[int, int]:
        """How many observations lie below the value, and how many at or below it."""
        first, last = np.searchsorted(self.x, value), np.searchsorted(self.x, value, side="right")
        return (int(first), int(last)) if self.ends is None else (int(self.ends[first]), int(self.ends[last]))

    def holders(self, value: float) -> int:
        """How many observations have exactly this value."""
        below, through = self.ranks(value)
        return through - below

    def is_too_few(self) -> bool:
        """Whether there are just a few values, or just a few that differ from the rest: a mean would give them away."""
        if self.size < SMALL_GROUP:
            return True
        commonest = max(self.holders(self.at(rank)) for rank in range(SMALL_GROUP))
        return 0 < self.size - commonest < SMALL_GROUP


def stand_ins(values: Ordered, median: float | None) -> dict[str, float | None]:
    """For each figure that may not be shown, a round number to show in its place, or None for nothing.

    An extreme gives way to a bound that enough rows reach, and the median to a number among the middle values.
    """
    if not values.size or median is None:
        return {}
    if values.is_too_few():
        counts = ("n", "missing", "distinct") if values.size < SMALL_GROUP else ()
        return dict.fromkeys(("mean", "sd", "min", "median", "max", *counts))
    last, tail = values.size - 1, max(2 * SMALL_GROUP - 1, values.size // 100)
    found: dict[str, float | None] = {}
    if values.holders(values.at(0)) < SMALL_GROUP:
        found["min"] = _bound(values, values.at(SMALL_GROUP - 1), values.at(tail))
    if values.holders(values.at(last)) < SMALL_GROUP:
        found["max"] = _bound(values, values.at(last - SMALL_GROUP + 1), values.at(last - tail))
    below, through = values.ranks(median)
    middle = [median] if through > below else [values.at(below - 1), values.at(below)]
    if min(map(values.holders, middle)) < SMALL_GROUP:
        reach = max(SMALL_GROUP // 2, values.size // 400)
        found["median"] = roundest(values.at(below - 1 - reach), values.at(through + reach), near=median)
    return found if values.size >= FEWEST_FOR_RANGE else dict.fromkeys(found)


def _bound(values: Ordered, outer: float, inner: float) -> float:
    """A number that the observations from `outer` outwards all reach."""
    return outer if values.holders(outer) >= SMALL_GROUP else roundest(min(outer, inner), max(outer, inner), outer)


def roundest(low: float, high: float, near: float) -> float:
    """The multiple of the largest of …, 10, 5, 2, 1, 0.5, … that lies strictly between; of several, the nearest.

    It is never `near` itself, the figure that is being withheld.
    """
    width = high - low
    if not 1e-12 * max(abs(low), abs(high), 1e-290) < width < 1e300:  # they differ only by rounding error
        return float(f"{near:.3g}")
    for exponent in range(ceil(log10(width)), floor(log10(width)) - 3, -1):
        for step in (5 * 10.0**exponent, 2 * 10.0**exponent, 10.0**exponent):
            multiples = (round(k * step, -exponent) for k in range(floor(low / step), ceil(high / step) + 1))
            if between := [multiple for multiple in multiples if low < multiple < high and multiple != near]:
                return min(between, key=lambda multiple: abs(multiple - near))
    raise AssertionError("a step below the width always has a multiple in between")


def pooled_levels(counts: Floats) -> list[int]:
    """The levels to show only as one unnamed group: the small ones, and the next smallest if they are few together."""
    order = np.argsort(counts, kind="stable").tolist()
    small = int(np.count_nonzero(counts < SMALL_GROUP))
    return order[: small + 1] if 0 < counts[order[:small]].sum() < SMALL_GROUP else order[:small]


def pooled_bars(heights: Floats, counts: Floats) -> Floats:
    """A histogram in which each bar with few observations is levelled with its neighbours, until they hold enough."""
    heights, start, last_start = heights.astype(float), 0, 0
    for stop in range(1, len(heights) + 1):
        held = counts[start:stop].sum()
        if held >= SMALL_GROUP:
            heights[start:stop] = heights[start:stop].mean()
            start, last_start = stop, start
        elif not held:
            start = stop
    if start < len(heights):
        heights[last_start:] = heights[last_start:].mean()
    return heights
