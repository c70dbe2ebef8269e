"""Newton's method with step halving, for any smooth objective."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from binreg.arrays import Floats
from binreg.errors import UserError
from binreg.stats.basis import solve

_MOST_EVALUATIONS = 400


@dataclass(frozen=True)
class Point:
    value: float
    step: Floats | None  # None where the Hessian is singular
    decrement: float = np.inf  # the step's squared length in standard errors


@dataclass(frozen=True)
class Objective:
    derivatives: Callable[[Floats], tuple[float, Floats, Floats]]  # the value, the gradient and minus the Hessian
    reach: Callable[[Floats], float]  # the largest change that a step makes in any row's index
    tolerance: float = 1e-8
    is_concave: bool = True

    def point(self, coefficients: Floats, free: Floats | None = None) -> Point:
        """With `free`, the step stays in the span of its columns."""
        value, gradient, hessian = self.derivatives(coefficients)
        if free is not None:
            gradient, hessian = gradient @ free, free.T @ hessian @ free
        step = solve(hessian, gradient)
        if step is None and not self.is_concave and np.isfinite(value):
            step = solve(_made_concave(hessian), gradient)
        if step is None:
            return Point(value, None)
        return Point(value, step if free is None else free @ step, float(step @ gradient))

    def maximise(self, start: Floats, free: Floats | None = None, patient: bool = True) -> Climb:
        return climb(lambda at: self.point(at, free), start, self.reach, self.tolerance, patient)


def _made_concave(hessian: Floats) -> Floats:
    """The same curvatures with their signs dropped, so that a step leaves a saddle rather than seeks it."""
    scale = np.sqrt(np.abs(np.diag(hessian)) + 1e-300)
    values, vectors = np.linalg.eigh(hessian / scale / scale[:, None])
    vectors = vectors * scale[:, None]
    return (vectors * np.maximum(np.abs(values), 1e-10)) @ vectors.T


@dataclass(frozen=True)
class Climb:
    coefficients: Floats
    value: float
    last_step: Floats
    outcome: Literal["converged", "drifting", "stuck"]

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"


def climb(
    evaluate: Callable[[Floats], Point],
    start: Floats,
    reach: Callable[[Floats], float],
    tolerance: float = 1e-8,
    patient: bool = True,
) -> Climb:
    """Converged means that the last step moved no row's index, not merely that the objective is flat.

    That proves a finite maximum exists: under separation every Newton step moves some index by about one, however
    flat the likelihood has become. Unless `patient`, the climb stops at the first sign of such a drift.
    """
    at, point, step, shrunk = start, evaluate(start), np.zeros_like(start), 0
    for _ in range(_MOST_EVALUATIONS):
        if point.step is None or shrunk > 40:
            break
        step = point.step / 2**shrunk
        if point.decrement < 1e-4 and not shrunk:
            moved = reach(step)
            if moved < 1e-3 and moved * np.sqrt(abs(point.decrement)) < tolerance:
                return Climb(at + step, point.value + point.decrement / 2, step, "converged")
            if moved > 0.05 and not patient:
                return Climb(at, point.value, step, "drifting")
        trial = evaluate(at + step)
        climbs = trial.value >= point.value - 1e-12 * (1 + abs(point.value))
        # A long step into a region so flat that the Hessian is singular has overshot, even if it gained.
        if climbs and (trial.step is not None or trial.value - point.value < 1e-3 or reach(step) < 5):
            at, point, shrunk = at + step, trial, 0
        else:
            shrunk += 1
    return Climb(at, point.value, step, "stuck")


def bfgs_warm_start(
    gradient_at: Callable[[Floats, float], Floats], start: Floats, inverse: Floats, close: float, most_steps: int
) -> Floats:
    """Get close to the maximum by BFGS from a rough inverse Hessian. Its steps cost a fifth of Newton's.

    It proves nothing, and stops at the first step that ends in a descent as steep as the climb it began with.
    `gradient_at` is also told the last step's squared length, which says how precise it must be.
    """
    at, gradient, before = start, gradient_at(start, np.inf), 0.0
    for _ in range(most_steps):
        step = inverse @ gradient
        decrement = float(step @ gradient)
        if decrement < close or decrement**2 < before * close / 10:  # at this pace it will be
            return at + step
        change = gradient - (new_gradient := gradient_at(at + step, decrement))
        curvature = step @ change
        if not 0 < curvature < 2 * decrement:
            break
        implied = inverse @ change / curvature
        inverse = inverse + np.outer(step, step * (1 + change @ implied) / curvature - implied)
        inverse = inverse - np.outer(implied, step)
        at, gradient, before = at + step, new_gradient, decrement
    return at


def not_converged(what: str = "The fit") -> UserError:
    return UserError(
        f"{what} did not converge, so there are no estimates to report.",
        "Look for nearly collinear terms, extreme values and very rare categories; simplify the formula, "
        "or try `estimator: firth` or `family: lpm`.",
    )
