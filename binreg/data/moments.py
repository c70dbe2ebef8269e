"""Weighted summaries of one vector. Counts as weights give the same figures as the expanded data."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from binreg.arrays import Floats


def mean(x: Floats, weights: Floats | None = None) -> float:
    """The arithmetic mean, as a plain float."""
    return float(np.average(x, weights=weights))


def standard_deviation(x: Floats, weights: Floats | None = None) -> float:
    """With n − 1, where n is the sum of the weights."""
    n = len(x) if weights is None else float(weights.sum())
    return float(np.sqrt(mean((x - mean(x, weights)) ** 2, weights) * n / (n - 1))) if n > 1 else float("nan")


def quantiles(x: Floats, probabilities: Sequence[float] | Floats, counts: Floats | None = None) -> Floats:
    """R's type 7."""
    if counts is None:
        return np.quantile(x, probabilities)
    order = np.argsort(x, kind="stable")
    ends = np.cumsum(counts[order])
    position = np.asarray(probabilities) * (ends[-1] - 1)
    below, above = (
        x[order[np.minimum(np.searchsorted(ends, np.floor(position) + step, side="right"), len(x) - 1)]]
        for step in (0, 1)
    )
    return below + (position - np.floor(position)) * (above - below)
