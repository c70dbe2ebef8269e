"""Firth's logit: the likelihood penalised by half the log-determinant of the information. Always finite."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from binreg.arrays import Floats
from binreg.stats.basis import find_basis, inverse_root
from binreg.stats.blocks import Block, Blocks
from binreg.stats.families import LOGIT
from binreg.stats.glm import largest_change, solution_at
from binreg.stats.gram import gram
from binreg.stats.newton import Objective, not_converged
from binreg.stats.solution import Solution, require_enough_rows

_EXACT_HESSIAN_COST = 2e7


def fit_firth(data: Blocks) -> Solution:
    """Firth's (1993) bias-reduced logit, by Newton's method on the penalised likelihood."""
    basis = find_basis(data)
    require_enough_rows(data, basis.rank)
    data = basis.apply(data)
    # Small samples are where the penalty's own curvature matters, and where it is cheap. Without it, steps are short.
    exact = len(data) * data.width**3 < _EXACT_HESSIAN_COST
    objective = Objective(
        lambda at: _derivatives(data, at, exact),
        lambda step: largest_change(data, step),
        1e-8 if exact else 1e-14,
        is_concave=False,
    )
    result = objective.maximise(np.zeros(basis.rank))
    if not result.converged:
        raise not_converged()
    solution = solution_at(data, basis, LOGIT, result.coefficients)[0]
    root = solution.bread_root

    residuals = np.empty(len(data))

    def of_block(block: Block) -> tuple[Floats]:
        """The penalty adds half an event and half a non-event for each unit of leverage.

        They shift each row's score, and their variance is all that a separated cell has.
        """
        p, slope, _ = LOGIT.derivatives(block.index(result.coefficients))
        leverage = slope * np.sum((root.T @ block.x) ** 2, axis=0)
        residuals[block.span] = block.y - p + leverage * (0.5 - p)
        return (gram(block.x, block.weighted(leverage * (0.5 - slope))),)

    (meat,) = data.sum(of_block)
    return replace(solution, residuals=residuals, prior_meat=meat, objective=objective, family=None, scores_at=None)


def _derivatives(data: Blocks, coefficients: Floats, exact: bool) -> tuple[float, Floats, Floats]:
    (information,) = data.sum(lambda b: (gram(b.x, b.weighted(LOGIT.information(b.index(coefficients)))),))
    if (root := inverse_root(information)) is None:
        return -np.inf, np.zeros(data.width), information

    def of_block(block: Block) -> tuple[float, Floats, Floats, Floats]:
        index, whitened = block.index(coefficients), root.T @ block.x
        value, score, slope = map(block.weighted, LOGIT.likelihood(index, block.y))
        skew, leverage = 1 - 2 * LOGIT.mean(index), slope * np.sum(whitened**2, axis=0)
        gradient = block.x.dot(score + leverage * skew / 2)
        if not exact:  # as if the pseudo-observations stood still
            return value.sum(), gradient, gram(block.x, leverage * (1 - skew**2) / 4), np.zeros((len(root), 0))
        third = np.stack([gram(whitened, slope * skew * column).ravel() for column in block.x])
        return value.sum(), gradient, gram(block.x, leverage * (1 - 3 * skew**2) / 4), third

    value, gradient, curvature, third = data.sum(of_block)
    return value - float(np.log(np.abs(np.diag(root))).sum()), gradient, information + curvature + third @ third.T / 2
