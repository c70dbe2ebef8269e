"""Fits under linear restrictions, and the profile-likelihood intervals that they give."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np

from binreg.arrays import Floats
from binreg.progress import tracked
from binreg.stats.inference import Inference, chi2_tail, critical_value, invert
from binreg.stats.newton import Climb, not_converged
from binreg.stats.solution import Solution


def restricted_fit(solution: Solution, matrix: Floats, target: Floats) -> Climb:
    """The maximum subject to `matrix @ coefficients = target`, with `matrix` on the design's columns."""
    assert solution.objective
    root = solution.bread_root
    whitened = matrix @ solution.basis.transform.T @ root
    free = root @ np.linalg.svd(whitened)[2][len(matrix) :].T
    nearest = root @ np.linalg.lstsq(whitened, target - matrix @ solution.original_coefficients)[0]
    result = solution.objective.maximise(solution.coefficients + nearest, free)
    if not result.converged:  # far from the estimate a straight line is a poor start, so walk there
        at = solution.coefficients
        for _ in range(16):
            at = (result := solution.objective.maximise(at + nearest / 16, free)).coefficients
    if not result.converged:
        raise not_converged("A fit under the null hypothesis")
    return result


def likelihood_ratio(solution: Solution, matrix: Floats, target: Floats) -> float:
    assert solution.objective
    restricted = restricted_fit(solution, matrix, target)
    return 2 * (solution.objective.derivatives(solution.coefficients)[0] - restricted.value)


def profile(solution: Solution, jacobian: Floats, wald: Inference, level: float) -> Inference:
    assert solution.objective
    best, critical = solution.objective.derivatives(solution.coefficients)[0], critical_value(level, np.inf)

    def test(row: Floats, estimate: float, std_error: float) -> tuple[float, float, float]:
        @cache
        def deviance(value: float) -> float:
            return max(2 * (best - restricted_fit(solution, row[None], np.array([value])).value), 0.0)

        return chi2_tail(deviance(0.0), 1), *invert(
            lambda value: critical - deviance(value) ** 0.5, estimate, std_error, 1e-7
        )

    rows = tracked("Profile intervals", zip(jacobian, wald.estimate, wald.std_error, strict=True), len(jacobian))
    return replace(Inference.of_tests(wald, [test(*row) for row in rows]), statistic=np.full(len(jacobian), np.nan))
