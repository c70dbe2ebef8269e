"""Firth's logit: the likelihood penalised by half the log-determinant of the information. Always finite."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from binreg.arrays import Floats
from binreg.stats.basis import find_basis, inverse_root
from binreg.stats.blocks import Block, Blocks, gram
from binreg.stats.families import LOGIT
from binreg.stats.glm import reach, solution_at
from binreg.stats.newton import Objective, not_converged
from binreg.stats.solution import Solution, require_enough_rows

_EXACT_HESSIAN_COST = 2e8


def fit_firth(data: Blocks) -> Solution:
    basis = find_basis(data)
    require_enough_rows(data, basis.rank)
    data = basis.apply(data)
    objective = Objective(lambda at: _derivatives(data, at), lambda step: reach(data, step), tolerance=1e-15)
    result = objective.maximise(np.zeros(basis.rank))
    if not result.converged:
        raise not_converged()
    solution = solution_at(data, basis, LOGIT, result.coefficients)[0]
    root = solution.bread_root

    def adjusted_residual(block: Block) -> Floats:
        p, slope, _ = LOGIT.derivatives(result.coefficients @ block.x)
        return block.y - p + slope * np.sum((root.T @ block.x) ** 2, axis=0) * (0.5 - p)

    def pseudo_observations(block: Block) -> tuple[Floats]:
        """Half an event and half a non-event for each unit of leverage: all the variance that a separated cell has."""
        _, slope, _ = LOGIT.derivatives(result.coefficients @ block.x)
        return (gram(block.x, block.weighted(slope * np.sum((root.T @ block.x) ** 2, axis=0) * (0.5 - slope))),)

    residuals, (meat,) = data.per_row(adjusted_residual), data.sum(pseudo_observations)
    return replace(solution, residuals=residuals, prior_meat=meat, objective=objective, family=None)


def _derivatives(data: Blocks, coefficients: Floats) -> tuple[float, Floats, Floats]:
    (information,) = data.sum(lambda b: (gram(b.x, b.weighted(LOGIT.information(coefficients @ b.x))),))
    if (root := inverse_root(information)) is None:
        return -np.inf, np.zeros(data.width), information
    # Small samples are where the penalty's own curvature matters, and where it is cheap.
    exact = len(data) * data.width**3 < _EXACT_HESSIAN_COST

    def of_block(block: Block) -> tuple[float, Floats, Floats, Floats, Floats]:
        index, whitened = coefficients @ block.x, root.T @ block.x
        value, score, slope = map(block.weighted, LOGIT.likelihood(index, block.y))
        tilt, leverage = 1 - 2 * LOGIT.mean(index), slope * np.sum(whitened**2, axis=0)
        third = np.stack([(gram(whitened, slope * tilt * column)).ravel() for column in block.x]) if exact else tilt[:0]
        bend = gram(block.x, leverage * (3 * tilt**2 - 1) / 4) if exact else tilt[:0]
        rough = gram(block.x, leverage * (1 - tilt**2) / 4)
        return value.sum(), block.x @ (score + leverage * tilt / 2), rough, bend, third

    value, gradient, rough, bend, third = data.sum(of_block)
    hessian = information - bend + third @ third.T / 2 if exact else None
    if hessian is None or inverse_root(hessian) is None:
        hessian = information + rough
    return value - float(np.log(np.abs(np.diag(root))).sum()), gradient, hessian
