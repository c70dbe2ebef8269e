"""Standard errors of effects that depend on absorbed levels: the same as with a dummy for every group."""

from __future__ import annotations

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.uncertainty import Uncertainty
from binreg.arrays import Floats, Rows
from binreg.stats.covariance import NEGLIGIBLE, Covariance

_BATCH = 16


def errors_with_levels(fit: Fit, covariance: Covariance, gradient: Floats) -> tuple[Floats, Floats]:
    """The Jacobian in the slopes, once the levels answer to them, and the errors with the levels' own noise added."""
    solution = fit.solution
    assert solution.absorbed
    absorbed, (slopes, levels) = solution.absorbed, np.split(gradient, [fit.design.width], axis=1)
    jacobian = slopes - levels @ absorbed.projection.T
    sizes = np.sqrt(np.sum(levels**2 / absorbed.effects.totals(absorbed.weights), axis=1))
    moves = absorbed.effects.solve(absorbed.weights, levels, 1e-10 * sizes + 1e-14 / np.sqrt(absorbed.weights.sum()))
    added = classical = solution.dispersion * np.sum(moves * levels, axis=1)
    if fit.model.se.type != "classical":
        parts = range(0, len(jacobian), _BATCH)
        added = np.concatenate([_robust(fit, jacobian[i : i + _BATCH], moves[i : i + _BATCH]) for i in parts])
    variance = np.sum((jacobian @ covariance.root) ** 2, axis=1) + added
    floor = NEGLIGIBLE**2 * (np.sum((jacobian @ covariance.classical_root) ** 2, axis=1) + classical)
    return jacobian, np.sqrt(np.where((variance >= floor) & ~covariance.is_blind_to(jacobian), variance, np.nan))


def _robust(fit: Fit, jacobian: Floats, moves: Floats) -> Floats:
    """The variance of each row's influence through the levels, and twice its covariance with that through slopes."""
    solution, count = fit.solution, len(jacobian)
    assert solution.absorbed
    effects = solution.absorbed.effects
    through_slopes = jacobian @ solution.basis.transform.T @ solution.bread_root @ solution.bread_root.T

    def influences(x: Floats, rows: Rows) -> Floats:
        return np.vstack([through_slopes @ x, effects.expand(moves, rows)])

    meat = fit.setup.structure.dependence.meat(
        solution.data.transformed(influences, 2 * count, False), solution.residuals
    )
    return Uncertainty(fit.setup, solution).factor() * (np.diag(meat)[count:] + 2 * np.diag(meat, count))
