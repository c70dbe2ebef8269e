"""Weighted cross-products, which are most of the arithmetic of most fits."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats
from binreg.stats.parallel import has_small_matrix_kernels

# A band of columns times a tile of rows is as much as OpenBLAS multiplies without copying it first.
_BAND, _TILE, _WIDEST = 8, 512, 100


def gram(x: Floats, weights: Floats | None) -> Floats:
    """The sum of weight × x x'. Of `z.dot(z.T)`, BLAS computes only one triangle."""
    if len(x) <= _WIDEST and x.shape[1] >= 8 * _TILE and x.flags.c_contiguous and has_small_matrix_kernels():
        return _in_tiles(x, weights)
    if weights is None:
        return x.dot(x.T)
    if weights.min(initial=0) < 0:
        return (x * weights).dot(x.T)
    z = x * np.sqrt(weights)
    return z.dot(z.T)


def _in_tiles(x: Floats, weights: Floats | None) -> Floats:
    """The lower triangle, mirrored. It spares BLAS's copy, and so about a fifth of a large fit's time."""
    width, end = len(x), x.shape[1] - x.shape[1] % _TILE
    product = np.zeros((width, width))
    for first in range(0, width, _BAND):
        last = first + _BAND
        band, before = x[first:last] if weights is None else x[first:last] * weights, x[:last]
        left, right = (part[:, :end].reshape(len(part), -1, _TILE).transpose(1, 0, 2) for part in (band, before))
        product[first:last, :last] = (left @ right.mT).sum(axis=0) + band[:, end:] @ before[:, end:].T
    return np.where(np.tri(width, dtype=bool), product, product.T)
