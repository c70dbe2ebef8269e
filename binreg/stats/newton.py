"""Newton's method with step halving, for any concave objective."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from binreg.arrays import Floats
from binreg.errors import UserError
from binreg.stats.basis import solve

CLOSE_ENOUGH = 1e-12  # a squared distance from the maximum, in standard errors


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

    def point(self, coefficients: Floats, free: Floats | None = None) -> Point:
        """With `free`, the step stays in the span of its columns."""
        value, gradient, hessian = self.derivatives(coefficients)
        if free is not None:
            gradient, hessian = gradient @ free, free.T @ hessian @ free
        if (step := solve(hessian, gradient)) is None:
            return Point(value, None)
        return Point(value, step if free is None else free @ step, float(step @ gradient))

    def maximise(self, start: Floats, free: Floats | None = None, patient: bool = True) -> Climb:
        return climb(lambda at: self.point(at, free), start, self.reach, self.tolerance, patient)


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
    at, point, step = start, evaluate(start), np.zeros_like(start)
    for _ in range(300):
        if point.step is None:
            break
        step = point.step
        if point.decrement < 1e-4:
            moved = reach(step)
            if moved < 1e-3 and moved * np.sqrt(abs(point.decrement)) < tolerance:
                return Climb(at + step, point.value + point.decrement / 2, step, "converged")
            if moved > 0.05 and not patient:
                return Climb(at, point.value, step, "drifting")
        for _ in range(50):
            trial = evaluate(at + step)
            if trial.value >= point.value - 1e-12 * (1 + abs(point.value)) and (
                trial.step is not None or trial.value - point.value < 1e-3 or reach(step) < 5
            ):
                break
            step = step / 2
        else:
            break
        at, point = at + step, trial
    return Climb(at, point.value, step, "stuck")


def approach(
    gradient_at: Callable[[Floats], tuple[float, Floats]], start: Floats, inverse: Floats, most_steps: int
) -> Floats:
    """Get close to the maximum by BFGS from a rough inverse Hessian. Its steps cost a fifth of Newton's.

    It proves nothing, and stops at the first step that does not climb.
    """
    at, (value, gradient) = start, gradient_at(start)
    for _ in range(most_steps):
        step = inverse @ gradient
        if step @ gradient < CLOSE_ENOUGH:
            return at + step
        new_value, new_gradient = gradient_at(at + step)
        if not (new_value >= value - 1e-12 * abs(value) and (bend := step @ (change := gradient - new_gradient)) > 0):
            break
        pulled = inverse @ change / bend
        inverse = inverse + np.outer(step, step * (1 + change @ pulled) / bend - pulled) - np.outer(pulled, step)
        at, value, gradient = at + step, new_value, new_gradient
    return at


def not_converged(what: str = "The fit") -> UserError:
    return UserError(
        f"{what} did not converge, so there are no estimates to report.",
        "Look for nearly collinear terms, extreme values and very rare categories; simplify the formula, "
        "or try `estimator: firth` or `family: lpm`.",
    )
