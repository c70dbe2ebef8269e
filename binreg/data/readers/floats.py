"""4-byte floats, widened to the numbers that were typed: 0.2, and not 0.20000000298."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from binreg.arrays import Floats

_BLOCK_ROWS = 1 << 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # those that 8 bytes hold exactly


def shortest_decimals(narrow: NDArray[Any]) -> Floats:
    """For each 2-byte or 4-byte float, the shortest decimal that is stored as it."""
    if narrow.dtype != np.float32:
        return _by_printing(narrow)
    wide = np.empty(len(narrow))
    for start in range(0, len(narrow), _BLOCK_ROWS):
        wide[start : start + _BLOCK_ROWS] = _by_rounding(narrow[start : start + _BLOCK_ROWS])
    return wide


def _by_rounding(narrow: NDArray[Any]) -> Floats:
    """Nine digits always suffice, and rounding to six also finds every shorter decimal."""
    with np.errstate(invalid="ignore"):
        wide = narrow.astype(float)
    size = np.abs(wide)
    is_extreme = (size >= 2**24) | ((size > 0) & (size < 1e-13))
    wide[is_extreme] = _by_printing(narrow[is_extreme])
    rows = np.flatnonzero((wide > np.floor(wide)) & ~is_extreme)
    exponents = np.floor(np.log10(size[rows])).astype(np.intp)
    for digits in (6, 7, 8, 9):
        scale = _POWERS_OF_TEN[np.maximum(digits - 1 - exponents, 0)]
        rounded = np.rint(wide[rows] * scale) / scale
        fits = rounded.astype(np.float32) == narrow[rows]
        wide[rows[fits]] = rounded[fits]
        rows, exponents = rows[~fits], exponents[~fits]
    return wide


def _by_printing(narrow: NDArray[Any]) -> Floats:
    """Right for any size, but some twenty times slower."""
    distinct, positions = np.unique(narrow, return_inverse=True)
    return distinct.astype(str).astype(float)[positions]
