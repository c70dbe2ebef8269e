"""Guesses which values of a column stand for "no answer". A draft states each guess, for its author to check."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.data.absent import means_missing
from binreg.language.nodes import number_text

_HIGH_CODE = re.compile(r"[789]|9+[6789]|7{2,}|8{2,}|9{2,}\.9+")  # as in the GSS, NHANES and BRFSS
_LOW_CODE = re.compile(r"-([1-9]|9+[6789]|6{2,}|7{2,}|8{2,})")  # as in the ANES, NLSY and SOEP
_UNSURE = re.compile(r"(i am |i.m )?(not sure|unsure|undecided)|no opinion|can.?t (say|choose)", re.IGNORECASE)


def non_answers(levels: Sequence[str]) -> list[str]:
    """Levels such as "Don't know" and "?", where at least two real ones remain."""
    if all(re.fullmatch(r"[A-Z]{2}", level) for level in levels):  # DK is Denmark
        return []
    worded = [level for level in levels if re.search(r"[\w?]", level)]  # "+" and "-" are answers
    found = [level for level in worded if means_missing(level) or _UNSURE.fullmatch(level)]
    return found if len(levels) - len(found) >= 2 else []


def numeric_codes(values: Floats, counts: Ints, elsewhere: Collection[float] = ()) -> list[float]:
    """Conventional codes that stand apart from a column's other values, which are distinct and ascending.

    A scale of 1 to 7 runs on into 8 and 9 without a gap. Only the codes found `elsewhere` in the file can tell then.
    """
    is_known = np.isin(values, list(elsewhere)) & (counts < 0.1 * counts.sum())
    is_yes_no = values.tolist() == [-1, 0, 1] and counts[0] < 0.2 * counts.sum()  # and not a balanced scale
    low = 1 if -1 in elsewhere and is_yes_no else _count_low_codes(values, counts)
    high = _count_high_codes(values[low:], counts[low:])
    end = len(values) - high
    if np.array_equal(values[low:end][:7], np.arange(1, 8)) and is_known[low + 7 : end].all():
        high += end - low - 7
    return [*values[:low].tolist(), *values[len(values) - high :].tolist()]


def has_thin_tail(values: Floats, counts: Ints) -> bool:
    """As a count of children or visits has, and the answers to a question have not."""
    return len(values) > 2 and values[0] == 0 and counts[-1] < 0.03 * counts.sum()


def _count_low_codes(values: Floats, counts: Ints) -> int:
    negative, rest = values[values < 0], values[values >= 0]
    if not len(negative) or len(rest) < 2:
        return 0
    conventional = [bool(_LOW_CODE.fullmatch(number_text(value))) for value in negative[:20].tolist()]
    is_mirrored = np.array_equal(-negative[::-1], rest[rest > 0])
    if all(conventional) and len(negative) < 9 and not is_mirrored:
        # Values that run on down from zero are amounts, unless they are dwarfed by those above it.
        run = int(np.sum(negative[::-1] == -np.arange(1, len(negative) + 1))) if rest[0] == 0 else 0
        # Several small ones among small amounts are a sparse sample of changes.
        is_loose = np.any(negative > -7) and len(negative) > 2 and run == 0 and rest[0] == 0 and rest[-1] < 50
        if not is_loose and (run == 0 or rest[-1] >= (3 if run == 1 else 30 * run)):
            return len(negative)
    if values.tolist() == [-1, 0, 1] and counts[0] < 0.1 * counts.sum():
        return 1
    for count in range(min(len(negative), 3), 0, -1):  # beside real negative amounts, only -99 and its like
        if all(conventional[:count]) and values[count - 1] <= -9 and _is_apart(values[count - 1], values[count:]):
            return count
    return 0


def _is_apart(code: float, others: Floats) -> bool:
    return bool(np.abs(others - code).min() > 0.5 * np.ptp(others))


def _count_high_codes(values: Floats, counts: Ints) -> int:
    for count in range(min(len(values) - 2, 6), 0, -1):
        codes, rest = values[-count:], values[:-count]
        if not all(_HIGH_CODE.fullmatch(number_text(code)) for code in codes.tolist()):
            continue
        gap, usual_gap = codes[0] - rest[-1], np.diff(rest[-10:]).max()
        if codes[0] < 10:
            is_scale = usual_gap == 1 and rest[0] in (0, 1) and not has_thin_tail(rest, counts[:-count])
            if is_scale and gap > 1:
                return count
        elif gap > 3 * usual_gap and (counts[-count:].sum() > 1 or _is_apart(codes[0], rest)):
            return count
    return 0
