"""Newton's method for many rows of weights at once, so that each step is a few matrix products."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from binreg.arrays import Bools, Floats
from binreg.stats.families import Family
from binreg.stats.gram import gram
from binreg.stats.solution import Solution

CACHED_CELLS = 3 * 2**17
_PRODUCT_CELLS, _SHARING = 2**24, 6
_SINGULAR = 1e-9


@dataclass(frozen=True)
class BatchedNewton:
    """Columns are whitened by the full sample's information, so one threshold suits every design."""

    family: Family
    x: Floats
    y: Floats
    start: Floats  # the index at the full sample's estimate
    products: Floats | None  # of each pair of columns, if they are few and serve several replicates at once

    @classmethod
    def around(cls, solution: Solution, batch: int) -> BatchedNewton:
        """For replicates that start from this solution, `batch` of them at a time."""
        assert solution.family
        columns = solution.data.matrix("Resampling")
        x, (first, second) = solution.bread_root.T @ columns, np.triu_indices(len(columns))
        is_worth_keeping = batch >= _SHARING and len(first) * x.shape[1] <= _PRODUCT_CELLS
        products = x[first] * x[second] if is_worth_keeping else None
        index = solution.coefficients @ columns + (0 if solution.data.offset is None else solution.data.offset)
        return cls(solution.family, x, solution.data.y, index, products)

    def _derivatives(self, index: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Gradients and Hessians, summed over stretches of rows that stay in the processor's cache."""
        (width, rows), size = self.x.shape, max(CACHED_CELLS // len(weights), 1)
        gradients, hessians = np.zeros((len(weights), width)), np.zeros((len(weights), width, width))
        for first in range(0, rows, size):
            span = slice(first, first + size)
            _, score, curvature = self.family.likelihood(index[..., span], self.y[span])
            gradients += (weights[:, span] * score) @ self.x[:, span].T
            hessians += self._grams(weights[:, span] * curvature, span)
        return gradients, hessians

    def _grams(self, weights: Floats, span: slice) -> Floats:
        if self.products is None:
            x = np.ascontiguousarray(self.x[:, span])
            return np.array([gram(x, row) for row in weights])
        first, second = np.triu_indices(len(self.x))
        grams = np.empty((len(weights), len(self.x), len(self.x)))
        grams[:, first, second] = grams[:, second, first] = weights @ self.products[:, span].T
        return grams

    def solve(self, weights: Floats, tolerance: float, most_steps: int) -> Floats:
        """For each row of weights: its move from the estimate, NaN if a term is absent, and any unfinished step."""
        x, index = self.x, self.start
        found, active = np.zeros((len(weights), 2, len(x))), np.arange(len(weights))
        for iteration in range(most_steps):
            gradients, hessians = self._derivatives(index, weights)
            regular = is_regular(hessians)  # if not at first, a term is absent; if later, it has diverged
            hessians[~regular] = np.eye(len(x))
            steps = np.linalg.solve(hessians, gradients[..., None])[..., 0]
            change = steps @ x
            largest_change = np.maximum(change.max(axis=1), -change.min(axis=1))
            if not self.family.is_linear and largest_change.max() > 5:  # so long a step may overshoot: shorten it
                shrink = 3 / np.sqrt(np.vecdot(change, change) / change.shape[1]).clip(min=3)[:, None]
                steps, change = steps * shrink, change * shrink
            unfinished = regular & (largest_change >= tolerance) & (not self.family.is_linear)
            found[active[regular], 0] += steps[regular]
            found[active[regular], 1] = (steps * unfinished[:, None])[regular]
            if not iteration:
                found[~regular, 0] = np.nan
            if not unfinished.any():
                break
            index = np.add(change, index, out=change)
            if not unfinished.all():
                index, weights, active = index[unfinished], weights[unfinished], active[unfinished]
        return found


def is_regular(hessians: Floats) -> Bools:
    """For whitened Hessians, which are near the identity unless a replicate has lost a direction."""
    try:
        np.linalg.cholesky(hessians - _SINGULAR * np.eye(hessians.shape[1]))
    except np.linalg.LinAlgError:
        return np.linalg.eigvalsh(hessians)[:, 0] > _SINGULAR
    return np.ones(len(hessians), bool)
