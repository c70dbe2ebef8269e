"""Weighted cross-products, which are most of the arithmetic of most fits."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats


def gram(x: Floats, weights: Floats | None) -> Floats:
    """The sum of weight × x x'. Of `z.dot(z.T)`, BLAS computes only one triangle."""
    if weights is None:
        return x.dot(x.T)
    if weights.min(initial=0) < 0:
        return (x * weights).dot(x.T)
    z = x * np.sqrt(weights)
    return z.dot(z.T)
