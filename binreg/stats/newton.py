"""Newton's method with step halving, for any smooth objective."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from binreg.arrays import Floats
from binreg.errors import UserError
from binreg.stats.basis import solve

_MOST_EVALUATIONS = 400


@dataclass(frozen=True)
class NewtonStep:
    """The objective's value at some coefficients, and the Newton step from there."""

    value: float
    step: Floats | None  # None where the Hessian is singular
    decrement: float = np.inf  # the step's squared length in standard errors


@dataclass(frozen=True)
class Objective:
    """A smooth function of the coefficients to be maximised, such as a log-likelihood."""

    derivatives: Callable[[Floats], tuple[float, Floats, Floats]]  # the value, the gradient and minus the Hessian
    largest_change: Callable[[Floats], float]  # the largest change that a step makes in any row's index
    tolerance: float = 1e-8
    is_concave: bool = True

    def newton_step(self, coefficients: Floats, free: Floats | None = None) -> NewtonStep:
        """With `free`, the step stays in the span of its columns."""
        value, gradient, hessian = self.derivatives(coefficients)
        if free is not None:
            gradient, hessian = gradient @ free, free.T @ hessian @ free
        step = solve(hessian, gradient)
        if step is None and not self.is_concave and np.isfinite(value):
            step = solve(_made_concave(hessian), gradient)
        if step is None:
            return NewtonStep(value, None)
        return NewtonStep(value, step if free is None else free @ step, float(step @ gradient))

    def maximise(self, start: Floats, free: Floats | None = None, stop_if_diverging: bool = False) -> Maximisation:
        """Newton-Raphson from `start`. With `free`, the coefficients move only in the span of its columns."""
        evaluate = partial(self.newton_step, free=free)
        return newton_raphson(evaluate, start, self.largest_change, self.tolerance, stop_if_diverging)


def _made_concave(hessian: Floats) -> Floats:
    """The same curvatures with their signs dropped, so that a step leaves a saddle rather than seeks it."""
    scale = np.sqrt(np.abs(np.diag(hessian)) + 1e-300)
    values, vectors = np.linalg.eigh(hessian / scale / scale[:, None])
    vectors = vectors * scale[:, None]
    return (vectors * np.maximum(np.abs(values), 1e-10)) @ vectors.T


@dataclass(frozen=True)
class Maximisation:
    """Where Newton's method ended, and why."""

    coefficients: Floats
    value: float
    last_step: Floats
    outcome: Literal["converged", "diverging", "stuck"]

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"


def newton_raphson(
    evaluate: Callable[[Floats], NewtonStep],
    start: Floats,
    largest_change: Callable[[Floats], float],
    tolerance: float = 1e-8,
    stop_if_diverging: bool = False,
) -> Maximisation:
    """Newton-Raphson with step halving.

    Converged means that the last step moved no row's index, not merely that the objective is flat. That proves a
    finite maximum exists: under separation every Newton step moves some index by about one, however flat the
    likelihood has become. `stop_if_diverging` gives up at the first sign of that.
    """
    at, current, step, halvings = start, evaluate(start), np.zeros_like(start), 0
    for _ in range(_MOST_EVALUATIONS):
        if current.step is None or halvings > 40:
            break
        step = current.step / 2**halvings
        if current.decrement < 1e-4 and not halvings:
            moved = largest_change(step)
            if moved < 1e-3 and moved * np.sqrt(abs(current.decrement)) < tolerance:
                return Maximisation(at + step, current.value + current.decrement / 2, step, "converged")
            if moved > 0.05 and stop_if_diverging:
                return Maximisation(at, current.value, step, "diverging")
        trial = evaluate(at + step)
        improves = trial.value >= current.value - 1e-12 * (1 + abs(current.value))
        # A long step into a region so flat that the Hessian is singular has overshot, even if it gained.
        if improves and (trial.step is not None or trial.value - current.value < 1e-3 or largest_change(step) < 5):
            at, current, halvings = at + step, trial, 0
        else:
            halvings += 1
    return Maximisation(at, current.value, step, "stuck")


def bfgs_warm_start(
    gradient_at: Callable[[Floats], Floats], start: Floats, inverse_hessian: Floats, tolerance: float, most_steps: int
) -> Floats:
    """Get close to the maximum by BFGS from a rough inverse Hessian. Its steps cost a fifth of Newton's.

    It proves nothing, and stops at the first step that ends in a descent as steep as the ascent it began with.
    """
    at, gradient, last_decrement = start, gradient_at(start), 0.0
    for _ in range(most_steps):
        step = inverse_hessian @ gradient
        decrement = float(step @ gradient)
        if decrement < tolerance or decrement**2 < last_decrement * tolerance / 10:  # or soon will be
            return at + step
        new_gradient = gradient_at(at + step)
        change = gradient - new_gradient
        curvature = step @ change
        if not 0 < curvature < 2 * decrement:
            break
        implied = inverse_hessian @ change / curvature
        inverse_hessian = inverse_hessian + np.outer(step, step * (1 + change @ implied) / curvature - implied)
        inverse_hessian = inverse_hessian - np.outer(implied, step)
        at, gradient, last_decrement = at + step, new_gradient, decrement
    return at


def not_converged(what: str = "The fit") -> UserError:
    """The error to raise when an iteration finds no solution."""
    return UserError(
        f"{what} did not converge, so there are no estimates to report.",
        "Look for nearly collinear terms, extreme values and very rare categories; simplify the formula, "
        "or try `estimator: firth` or `family: lpm`.",
    )
