"""Lasso, ridge and elastic net with glmnet's objective. The folds of a cross-validation share each pass."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from binreg.arrays import Floats, Rows
from binreg.errors import UserError
from binreg.progress import tracked
from binreg.stats.basis import Basis
from binreg.stats.blocks import Block, Blocks, require_room
from binreg.stats.families import Family
from binreg.stats.glm import solution_at
from binreg.stats.gram import gram
from binreg.stats.groups import Groups
from binreg.stats.newton import not_converged
from binreg.stats.solution import Solution

HeldOut = Callable[[Rows], Floats]  # each fold's weight on some rows


@dataclass(frozen=True)
class PenalisedFit:
    """The coefficients at the chosen `strength` (lambda), with the path and cross-validation that led to it."""

    coefficients: Floats  # on the original scale, the intercept first
    strength: float
    lambdas: Floats
    path: Floats  # standardised slopes, one row for each lambda
    cv_mean: Floats | None = None
    cv_error: Floats | None = None
    lambda_min: float | None = None
    lambda_1se: float | None = None


def draw_folds(data: Blocks, clusters: Groups | None, folds: int, seed: int) -> HeldOut:
    """Whole clusters, or rows dealt in order of outcome so that rare events reach every fold."""
    random, weights = np.random.default_rng(seed), data.row_weights
    units, noun = (clusters.count, "clusters") if clusters else (data.n, "rows")
    if units < folds:
        raise UserError(f"{units:,.0f} {noun} cannot fill {folds} folds.", "Lower `folds`.")
    if data.frequency_weighted and not clusters:
        shares = random.multinomial(weights.astype(np.int64), np.full(folds, 1 / folds)).T.astype(float)
        return lambda rows: shares[:, rows]
    if clusters:
        fold = (random.permutation(clusters.count) % folds)[clusters.codes]
    else:
        fold = np.argsort(np.lexsort((random.random(len(data)), data.y))) % folds
    return lambda rows: (fold[rows] == np.arange(folds)[:, None]) * weights[rows]


@dataclass
class _Fits:
    """The fit to all rows, then the fit without each fold, moved together from one lambda to the next."""

    data: Blocks  # standardised, the intercept first
    family: Family
    share: float  # of the lasso
    held_out: HeldOut | None

    def __post_init__(self) -> None:
        self.moments = self.data.sum(lambda b: (self._grams(np.vstack([b.x, b.y]), self._training(b)),))[0]
        self.totals = self.moments[:, 0, 0].copy()
        means = self.moments[:, 0] / self.totals[:, None]
        spreads = np.sqrt(np.maximum(np.einsum("fii->fi", self.moments) / self.totals[:, None] - means**2, 0))
        if not np.all(spreads[:, -1] > 1e-7 * spreads[0, -1]):
            raise UserError("The outcome does not vary without one of the folds.", "Give `lambda` a number.")
        # Each fit standardises by its own rows, and glmnet also scales a linear model's outcome.
        self.scales = np.where(spreads[:, :-1] > 1e-6, spreads[:, :-1], 1)
        self.scales[:, 0] = 0  # the intercept is not penalised
        self.ridge_scales = self.scales**2 / (spreads[:, -1:] if self.family.is_linear else 1)
        self.unit = spreads[0, -1] ** 2 if self.family.is_linear else 1.0
        self.at = np.zeros((len(means), self.data.width))
        self.at[:, 0] = self.family.link(means[:, -1]) - (0 if self.data.offset is None else self.data.offset.mean())
        self.losses, self.gradients, self.whole_losses = self._evaluate(self.at)
        self.hessians = self._hessians()
        if self.data.offset is not None:  # the intercept alone has no closed form
            self.move_to(1e12, 1e-20)

    def _training(self, block: Block) -> Floats:
        weights = block.row_weights[None]
        return weights if self.held_out is None else np.vstack([weights, weights - self.held_out(block.span)])

    @staticmethod
    def _grams(x: Floats, weights: Floats) -> Floats:
        return np.array([gram(x, row) for row in weights])

    def _evaluate(self, at: Floats) -> tuple[Floats, Floats, Floats]:
        """Mean loss and its downhill gradient on each fit's own rows, and its total loss on all rows."""
        if self.family.is_linear:
            full = np.column_stack([-at, np.ones(len(at))])
            products = np.einsum("fij,fj->fi", self.moments, full)
            own, gradients = np.sum(products * full, axis=1) / 2, products[:, :-1]
            whole = np.sum((full @ self.moments[0]) * full, axis=1) / 2
        else:

            def of_block(block: Block) -> tuple[Floats, Floats, Floats]:
                weights, (values, scores, _) = self._training(block), self.family.likelihood(block.index(at), block.y)
                return -np.einsum("fi,fi->f", values, weights), (scores * weights).dot(block.x.T), -values @ weights[0]

            own, gradients, whole = self.data.sum(of_block)
        return own / self.totals, gradients / self.totals[:, None], whole

    def _hessians(self) -> Floats:
        if self.family.is_linear:
            return self.moments[:, :-1, :-1] / self.totals[:, None, None]
        information = self.family.information
        (sums,) = self.data.sum(lambda b: (self._grams(b.x, self._training(b) * information(b.index(self.at))),))
        return sums / self.totals[:, None, None]

    def move_to(self, strength: float, tolerance: float) -> None:
        """Proximal Newton steps. The Hessians are renewed only when the old ones stop giving quick progress."""
        lasso, ridge = strength * self.share * self.scales, strength * (1 - self.share) * self.ridge_scales
        previous = np.inf

        def objective(at: Floats, losses: Floats) -> Floats:
            return losses + np.sum(lasso * np.abs(at) + ridge * at**2 / 2, axis=1)

        for _ in range(200):
            hessians = self.hessians + (ridge + 1e-11)[:, None, :] * np.eye(self.data.width)
            fits = zip(hessians, self.gradients - ridge * self.at, lasso, self.at, strict=True)
            steps = np.array([_lasso_step(*fit) for fit in fits]) - self.at
            decrement = np.einsum("fi,fij,fj->f", steps, hessians, steps).max() / self.unit
            if decrement < tolerance and (previous < np.inf or not steps.any()):
                return
            if decrement > previous / 100 and not self.family.is_linear:
                self.hessians, previous = self._hessians(), np.inf
                continue
            before = objective(self.at, self.losses) + 1e-12 * self.unit
            for _ in range(40):
                evaluated = self._evaluate(self.at + steps)
                worse = objective(self.at + steps, evaluated[0]) > before
                if not worse.any():
                    break
                steps[worse] /= 2
            self.at = self.at + steps
            self.losses, self.gradients, self.whole_losses = evaluated
            previous = decrement
        raise not_converged("The penalised fit")

    @cached_property
    def fold_sizes(self) -> Floats:
        return self.totals[0] - self.totals[1:]

    def held_out_deviances(self) -> Floats:
        return 2 * (self.whole_losses - self.losses * self.totals)[1:] / np.maximum(self.fold_sizes, 1e-300)


def _lasso_step(hessian: Floats, gradient: Floats, lasso: Floats, start: Floats) -> Floats:
    """The exact minimum of a quadratic around `start` plus lasso·|b|, by searching over the signs of b."""
    at, signs = start.copy(), np.sign(start)
    active = (signs != 0) | (lasso == 0)
    for _ in range(20 * len(start) + 100):
        slope = gradient - hessian @ (at - start)
        move = np.zeros_like(at)
        move[active] = np.linalg.solve(hessian[np.ix_(active, active)], (slope - lasso * signs)[active])
        crossing = np.flatnonzero(((at + move) * signs < 0) & (lasso > 0))
        if crossing.size:
            shares = -at[crossing] / move[crossing]
            at += shares.min() * move
            first = crossing[shares.argmin()]
            at[first], signs[first], active[first] = 0, 0, False
            continue
        at += move
        slope -= hessian @ move
        excess = np.where(active, 0, np.abs(slope) - lasso * (1 + 1e-9))
        if excess.max() <= 0:
            return at
        entering = excess.argmax()
        signs[entering], active[entering] = np.sign(slope[entering]), True
    raise not_converged("The penalised fit")


def fit_penalised(
    data: Blocks,
    family: Family,
    share: float,
    steps: int,
    strength: float | None,
    held_out: HeldOut | None,
    one_se: bool,
) -> PenalisedFit:
    """The elastic net along a path of lambdas, as in glmnet. The first column is the intercept.

    `share` is the lasso's, glmnet's alpha. Without a `strength`, cross-validation over `held_out` chooses it.
    """
    folds = len(held_out(slice(0, 1))) if held_out else 0
    require_room(32 * (folds + 1) * data.width**2, "The cross-validation")
    standardised, centres, scales = _standardise(data)
    outcome_mean = np.average(data.y, weights=data.weights) if family.is_linear else 0.0
    standardised = replace(standardised, y=data.y - outcome_mean)
    fits = _Fits(standardised, family, share, held_out)
    largest = max(np.abs(fits.gradients[0, 1:]).max(initial=0) / max(share, 1e-3), 1e-12)
    lambdas = largest * np.geomspace(1, 1e-4 if data.n > data.width else 1e-2, steps)
    null_loss, path, deviances = fits.losses[0], [], []
    for value in tracked("Penalty path", lambdas, steps):
        fits.move_to(value, 1e-9)
        path.append(fits.at[0])
        deviances.append(fits.held_out_deviances())
        if fits.losses[0] < 1e-3 * null_loss:  # as good as a perfect fit, beyond which a logit's path runs away
            break
    result = PenalisedFit(np.zeros(0), strength or 0.0, lambdas[: len(path)], np.array(path)[:, 1:])
    if strength is None:
        result = _cross_validated(result, np.array(deviances), fits.fold_sizes, one_se)
    final = _Fits(standardised, family, share, None)
    for value in [*result.lambdas[result.lambdas > result.strength][::10], result.strength]:
        final.move_to(value, 1e-20 if value == result.strength else 1e-4)
    coefficients = final.at[0] / scales
    coefficients[0] -= coefficients @ centres - outcome_mean
    return replace(result, coefficients=coefficients)


def penalised_solution(data: Blocks, family: Family, coefficients: Floats) -> Solution:
    """Penalised coefficients with the loss's scores and information there. They are biased, so no errors follow."""
    identity = np.eye(data.width)
    every_column = Basis(np.ones(data.width, bool), identity, identity, identity[:0], is_identity=True)
    solution = solution_at(data, every_column, family, coefficients)[0]
    return replace(solution, squared_error=None, log_likelihood=None, objective=None, scores_at=None, family=None)


def _standardise(data: Blocks) -> tuple[Blocks, Floats, Floats]:
    def weighted_sum(values: Floats, block: Block) -> tuple[Floats]:
        return (values @ block.row_weights,)

    (sums,) = data.sum(lambda block: weighted_sum(block.x, block))
    centres = np.append(0, sums[1:] / sums[0])
    scales = np.sqrt(data.sum(lambda block: weighted_sum((block.x - centres[:, None]) ** 2, block))[0] / sums[0])
    scales[scales <= 1e-12 * np.abs(centres)] = np.inf  # a constant column becomes zero, and is never chosen
    return data.transformed(lambda x, _: (x - centres[:, None]) / scales[:, None], data.width), centres, scales


def _cross_validated(fit: PenalisedFit, deviances: Floats, sizes: Floats, one_se: bool) -> PenalisedFit:
    mean = np.average(deviances, axis=1, weights=sizes)
    error = np.sqrt(np.average((deviances - mean[:, None]) ** 2, axis=1, weights=sizes) / (len(sizes) - 1))
    best = mean.argmin()
    smallest, sparsest = float(fit.lambdas[best]), float(fit.lambdas[np.argmax(mean <= mean[best] + error[best])])
    strength = sparsest if one_se else smallest
    return replace(fit, strength=strength, cv_mean=mean, cv_error=error, lambda_min=smallest, lambda_1se=sparsest)
