"""Fits under linear restrictions, and the profile-likelihood intervals that they give."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np

from binreg.arrays import Floats
from binreg.progress import tracked
from binreg.stats.inference import Inference, chi2_tail, critical_value, invert_test
from binreg.stats.newton import Maximisation
from binreg.stats.solution import Solution


def restricted_fit(solution: Solution, matrix: Floats, target: Floats) -> Maximisation:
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
            result = solution.objective.maximise(at + nearest / 16, free)
            if not result.converged:
                break
            at = result.coefficients
    return result


def likelihood_ratio(solution: Solution, matrix: Floats, target: Floats) -> float:
    """The likelihood-ratio statistic of `matrix @ coefficients = target`; NaN if that fit does not converge."""
    restricted = restricted_fit(solution, matrix, target)
    return max(2 * (solution.best_value - restricted.value), 0.0) if restricted.converged else np.nan


def profile(solution: Solution, jacobian: Floats, wald: Inference, level: float) -> Inference:
    """Profile-likelihood intervals and likelihood-ratio p-values for the quantities `jacobian @ coefficients`."""
    critical = critical_value(level, np.inf)

    def test(row: Floats, estimate: float, std_error: float) -> tuple[float, float, float]:
        @cache
        def deviance(value: float) -> float:
            return likelihood_ratio(solution, row[None], np.array([value]))

        low, high = invert_test(lambda value: critical - deviance(value) ** 0.5, estimate, std_error, 1e-7)
        return chi2_tail(deviance(0.0), 1), low, high

    rows = tracked("Profile intervals", zip(jacobian, wald.estimate, wald.std_error, strict=True), len(jacobian))
    return replace(Inference.of_tests(wald, [test(*row) for row in rows]), statistic=np.full(len(jacobian), np.nan))
