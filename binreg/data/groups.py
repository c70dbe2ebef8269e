"""Whole numbers that stand for combinations of key columns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binreg import limits
from binreg.arrays import Ints
from binreg.data.frame import Values
from binreg.errors import UserError

_SPAN, _FEW = 1 << 18, 16
_MATCHING_BYTES = 80  # for each row: keys, their order, the partner rows and the values


def require_memory(rows: int, purpose: str) -> None:
    """Matching rows sorts all their keys at once."""
    if (needed := rows * _MATCHING_BYTES) > limits.MATRIX_BYTES:
        import psutil

        if needed > psutil.virtual_memory().available:
            cause = f"{purpose} over {rows:,} rows needs about {needed / 2**30:.1f} GiB, more memory than is free."
            raise UserError(cause, "Make the column beforehand, or build on a larger machine.")


def numbered(values: NDArray[Any]) -> tuple[Ints, int]:
    """Each value's place among the distinct values, from 0 in ascending order, and their count."""
    low, high = values.min(), values.max()
    codes = np.empty(len(values), np.int32)
    spans = [slice(start, start + _SPAN) for start in range(0, len(values), _SPAN)]
    if high - low < min(16 * len(values), 2**26):  # small whole numbers need no sort
        for span in spans:
            codes[span] = values[span] - low
        if all(np.array_equal(codes[span] + low, values[span]) for span in spans):
            present = np.zeros(int(high - low) + 1, bool)
            present[codes] = True
            numbers = np.cumsum(present, dtype=np.int32) - 1
            return codes if present.all() else numbers[codes], int(numbers[-1]) + 1
    distinct = np.sort(values)  # faster than np.unique, which hashes
    distinct = distinct[np.append(True, distinct[1:] != distinct[:-1])]
    for span in spans:
        order = np.argsort(values[span]) if len(distinct) > _FEW else slice(None)  # searching in order stays in cache
        codes[span][order] = np.searchsorted(distinct, values[span][order])
    return codes, len(distinct)


def group_numbers(keys: Iterable[Values], n_rows: int) -> Ints:
    """From 0 and below `n_rows`, equal in rows whose keys are all equal; -1 where a key has a gap."""
    numbers: Ints = np.zeros(n_rows, np.int32)
    gaps = np.zeros(n_rows, bool)
    for index, key in enumerate(keys):
        gaps |= key.gaps
        codes, count = numbered(np.where(gaps, 0, key.array) if gaps.any() else key.array)
        numbers = numbered(numbers * np.int64(count) + codes)[0] if index else codes
    numbers[gaps] = -1
    return numbers


def find_rows(keys: Ints, wanted: Ints) -> Ints:
    """The row that has each wanted key, or -1. A negative key is a gap, which matches nothing."""
    order = np.argsort(keys, kind="stable")
    rows = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[rows] == wanted) & (wanted >= 0), rows, -1)


def repeated_rows(keys: Ints) -> Ints:
    """The rows that share the first key that occurs twice."""
    ordered = np.sort(keys)
    repeats = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0)]
    return np.flatnonzero(keys == repeats[0]) if len(repeats) else np.zeros(0, np.int64)


def picked(values: Values, rows: Ints) -> Values:
    """The values in these rows, and a gap for -1."""
    array = values.array[rows]
    array[rows < 0] = -1 if values.coding else np.nan
    return Values(array, values.coding, values.is_date)
