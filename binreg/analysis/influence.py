"""Influence functions: how much each row of the data moves an estimate, to first order."""

from __future__ import annotations

import numpy as np

from binreg.analysis.fit import Fit
from binreg.arrays import Floats, Rows
from binreg.errors import UserError
from binreg.stats.fixed_effects import FixedEffects
from binreg.stats.scores import Scores


def influence(fit: Fit, gradient: Floats) -> Scores:
    """Of the quantities with this gradient in the parameters and, after them, in any absorbed effects.

    Summed as the model's `dependence` sums scores, they give its sandwich. Averaged rows are held fixed.
    """
    if fit.model.is_penalised:
        raise UserError("Penalised estimates have no influence function.", "Add `refit: true` to the penalty.")
    solution = fit.solution
    if not solution.absorbed or gradient.shape[1] == len(fit.coefficients):
        return solution.influence(gradient)
    absorbed, (in_slopes, in_levels) = solution.absorbed, np.split(gradient, [len(fit.coefficients)], axis=1)
    through_slopes = solution.influence(in_slopes - in_levels @ absorbed.projection.T)
    moves = level_moves(absorbed.effects, absorbed.weights, in_levels)

    def with_levels(x: Floats, rows: Rows) -> Floats:
        return x + absorbed.effects.expand(moves, rows)

    return Scores(through_slopes.columns.transformed(with_levels, len(gradient), keep=False), solution.residuals)


def level_moves(effects: FixedEffects, weights: Floats, gradient: Floats) -> Floats:
    """The inverse information of the absorbed effects, times each row of `gradient`."""
    sizes = np.sqrt(np.sum(gradient**2 / effects.totals(weights), axis=1))
    return effects.solve(weights, gradient, 1e-10 * sizes + 1e-14 / np.sqrt(weights.sum()))
