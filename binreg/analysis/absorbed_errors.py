"""Standard errors of effects that depend on absorbed levels: the same as with a dummy for every group."""

from __future__ import annotations

from itertools import compress

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.uncertainty import Uncertainty
from binreg.arrays import Floats, Rows
from binreg.stats.covariance import NEGLIGIBLE, Covariance
from binreg.stats.fixed_effects import FixedEffects

_BATCH = 16


def errors_with_levels(fit: Fit, covariance: Covariance, gradient: Floats) -> tuple[Floats, Floats]:
    """The Jacobian in the slopes, once the levels answer to them, and the errors with the levels' own noise added."""
    solution = fit.solution
    assert solution.absorbed
    absorbed, (slopes, levels) = solution.absorbed, np.split(gradient, [fit.design.width], axis=1)
    jacobian = slopes - levels @ absorbed.projection.T
    moves = _level_moves(absorbed.effects, absorbed.weights, levels)
    added = classical = solution.dispersion * np.sum(moves * levels, axis=1)
    if fit.model.se.type != "classical":
        parts = range(0, len(jacobian), _BATCH)
        added = np.concatenate([_robust(fit, jacobian[i : i + _BATCH], moves[i : i + _BATCH]) for i in parts])
        added += solution.dispersion * _nested_variance(fit, levels)
    variance = np.sum((jacobian @ covariance.root) ** 2, axis=1) + added
    floor = NEGLIGIBLE**2 * (np.sum((jacobian @ covariance.classical_root) ** 2, axis=1) + classical)
    return jacobian, np.sqrt(np.where((variance >= floor) & ~covariance.is_blind_to(jacobian), variance, np.nan))


def _nested_variance(fit: Fit, levels: Floats) -> Floats | float:
    """A cluster's residuals say nothing of the levels nested in it, so the model's own variance stands in."""
    assert fit.solution.absorbed
    absorbed, nested = fit.solution.absorbed, Uncertainty(fit.setup, fit.solution).nested_ways
    if not any(nested):
        return 0.0
    effects = FixedEffects(tuple(compress(absorbed.effects.ways, nested)))
    own = levels[:, np.repeat(nested, np.diff(absorbed.effects.starts))]
    return np.sum(_level_moves(effects, absorbed.weights, own) * own, axis=1)


def _level_moves(effects: FixedEffects, weights: Floats, gradient: Floats) -> Floats:
    sizes = np.sqrt(np.sum(gradient**2 / effects.totals(weights), axis=1))
    return effects.solve(weights, gradient, 1e-10 * sizes + 1e-14 / np.sqrt(weights.sum()))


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
