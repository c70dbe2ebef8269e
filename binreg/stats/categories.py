"""Maximum likelihood for an outcome with several categories, and its limit where the data are separated.

A row's likelihood rises with each of a few *margins*, which are linear in the parameters: the distances from its index
to the cutpoints on either side, or its own category's lead over each of the others. Separation sends some margins to
infinity. They are found as the separated rows of a binary model are, and then left out of the likelihood.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from binreg.arrays import Bools, Floats, Ints
from binreg.stats.basis import Basis, find_basis
from binreg.stats.blocks import Block, Blocks, require_room, spans_of
from binreg.stats.families import Family
from binreg.stats.newton import Maximisation, Objective, not_converged
from binreg.stats.scores import Scores
from binreg.stats.separation import CompleteSeparation, separated_rows, separating_direction
from binreg.stats.solution import Solution, require_enough_rows

_AS_GOOD_AS_INFINITE = 60.0  # a margin at which a probability is zero to far more digits than are reported


class CategoryLikelihood(Protocol):
    """The outcome numbers the categories from 0. `finite` has a row for each margin, true where it counts."""

    @property
    def tail(self) -> Family:
        """The binary family whose score falls away with a margin as this model's does."""

    def parameter_basis(self, columns: Basis) -> Basis:
        """A working basis of the design's columns as one of the parameters."""

    def start(self, data: Blocks, constant: Floats, shares: Floats) -> Floats:
        """Parameters that give every row these shares. `constant` are the coefficients of an index of one."""

    def existing_margins(self, y: Floats) -> Bools:
        """Which margins each row has, given its category."""

    def margins(self, block: Block, which: Ints) -> tuple[Floats, Floats | None]:
        """For one margin of each row, its derivative in each parameter, and the part that an offset adds to it."""

    def largest_change(self, step: Floats, block: Block) -> float:
        """At least the largest change that a step makes in any margin."""

    def derivatives(self, parameters: Floats, block: Block, finite: Bools) -> tuple[float, Floats, Floats]:
        """The weighted log-likelihood, its gradient, and minus its Hessian."""

    def scores(self, parameters: Floats, block: Block, finite: Bools) -> Floats:
        """Each row's unweighted score, with a row for each parameter."""


@dataclass(frozen=True)
class _Problem:
    """The likelihood of the rows in `data`, in the parameters that their finite margins determine."""

    likelihood: CategoryLikelihood
    data: Blocks  # in the working basis of the columns
    finite: Bools
    free: Floats  # a row for each of those parameters, in the likelihood's own

    def objective(self, weights: Floats | None = None) -> Objective:
        def derivatives(at: Floats) -> tuple[float, Floats, Floats]:
            def of_block(block: Block) -> tuple[float, Floats, Floats]:
                return self.derivatives(at, block if weights is None else replace(block, weights=weights[block.span]))

            return self.data.sum(of_block)

        def largest_change(step: Floats) -> float:
            return max(self.data.map(lambda block: self.likelihood.largest_change(step @ self.free, block)))

        return Objective(derivatives, largest_change)

    @np.errstate(all="ignore")  # a trial step may put the cutpoints out of order, and is then halved
    def derivatives(self, at: Floats, block: Block) -> tuple[float, Floats, Floats]:
        value, gradient, hessian = self.likelihood.derivatives(at @ self.free, block, self.finite[:, block.span])
        if not np.isfinite(value):
            return -np.inf, np.zeros(len(at)), np.zeros((len(at), len(at)))
        if len(self.free) == self.free.shape[1]:
            return value, gradient, hessian
        return value, self.free @ gradient, self.free @ hessian @ self.free.T

    def scores(self, at: Floats) -> Scores:
        data, width = self.data, len(self.free)
        is_whole = width == self.free.shape[1]

        def of_rows(rows: slice | Ints) -> Floats:
            scores = self.likelihood.scores(at @ self.free, data.rows(rows), self.finite[:, rows])
            return scores if is_whole else self.free @ scores

        columns = Blocks(of_rows, width, data.y, data.weights, data.frequency_weighted, data.positions, keep=False)
        return Scores(columns, np.ones(len(data)))

    def solution(self, at: Floats, basis: Basis) -> Solution:
        objective, scores = self.objective(), self.scores(at)
        value, _, information = objective.derivatives(at)

        def information_of(rows: Ints) -> Floats:
            parts = (self.derivatives(at, self.data.rows(rows[span]))[2] for span in spans_of(len(rows), len(at)))
            return sum(parts, np.zeros_like(information))

        return Solution(
            scores.columns,
            basis,
            at,
            information,
            scores.residuals,
            curvature=None,
            log_likelihood=value,
            objective=objective,
            scores_at=self.scores,
            information_of=information_of,
            reweighted=self.objective,
        )


def fit_categories(data: Blocks, likelihood: CategoryLikelihood, categories: int) -> Solution:
    """Newton's method with the observed information. The first column is the intercept, if there is one."""
    columns = find_basis(data)
    before_separation = basis = likelihood.parameter_basis(columns)
    require_enough_rows(data, basis.rank)
    shares = np.bincount(data.y.astype(np.intp), data.weights, categories) / data.total_weight
    if not shares.all():  # as in a resample
        raise not_converged()
    working, existing = columns.apply(data), likelihood.existing_margins(data.y)
    constant = np.linalg.solve(columns.gram, working.sum(lambda block: (block.x.dot(block.row_weights),))[0])
    problem = _Problem(likelihood, working, existing, np.eye(basis.rank))
    at, finite = likelihood.start(working, constant, shares), existing.copy()
    while True:
        result, separated = _maximise_or_separate(problem, at)
        if result.converged:
            break
        finite[finite] = ~separated
        has_choice = np.count_nonzero(finite, axis=0) > 0
        if not has_choice.any():
            raise CompleteSeparation(columns.kept)
        stalled = result.coefficients @ basis.transform
        basis = find_basis(_margins(likelihood, data, finite))
        free = _in_basis(before_separation, basis.transform)
        problem = _Problem(likelihood, working.subset(has_choice), finite[:, has_choice], free)
        at = _in_basis(basis, stalled - stalled[~basis.kept] @ basis.null_space)  # the finite margins stay as they were
    solution = replace(problem.solution(result.coefficients, basis), before_separation=before_separation)
    if basis is before_separation:
        return solution
    infinite = existing & ~finite
    towards_limit = _limit(solution, _margins(likelihood, data, infinite))
    return replace(solution, partly_separated=np.count_nonzero(infinite, axis=0) > 0, towards_limit=towards_limit)


def _in_basis(basis: Basis, original: Floats) -> Floats:
    """Parameters that are zero in the columns that a basis omits, in that basis."""
    return np.linalg.solve(basis.transform[:, basis.kept].T, original[..., basis.kept].T).T


def _maximise_or_separate(problem: _Problem, start: Floats) -> tuple[Maximisation, Bools]:
    """The maximisation and, if it does not converge, which of the finite margins are separated."""
    for stop_if_diverging in (True, False):
        result = problem.objective().maximise(start, stop_if_diverging=stop_if_diverging)
        if result.converged:
            return result, np.zeros(0, bool)
        margins = _margins(problem.likelihood, problem.data, problem.finite)
        margins = margins.transformed(lambda x, _: problem.free @ x, len(problem.free))
        separated = separated_rows(margins, problem.likelihood.tail, result)
        if separated.any():
            return result, separated
    raise not_converged()


def _margins(likelihood: CategoryLikelihood, data: Blocks, chosen: Bools) -> Blocks:
    """The chosen margins as the rows of a binary model in which every row is an event."""
    require_room(32 * int(chosen.sum()), "The search for separation")
    which, rows = np.nonzero(chosen)

    def make(part: slice | Ints) -> tuple[Floats, Floats | None]:
        return likelihood.margins(data.rows(rows[part]), which[part])

    width = len(make(slice(0, 1))[0])
    offsets = [] if data.offset is None else [make(span)[1] for span in spans_of(len(rows), width)]
    offset = np.concatenate([part for part in offsets if part is not None]) if offsets else None
    return Blocks(lambda part: make(part)[0], width, np.ones(len(rows)), offset=offset, keep=False)


def _limit(solution: Solution, infinite: Blocks) -> Floats:
    """A step that leaves the finite margins alone, and makes all the `infinite` ones as good as that."""
    directions, estimates = solution.separation_directions, solution.original_coefficients
    along = infinite.transformed(lambda x, _: directions @ x, len(directions)).matrix("The search for separation")
    lowest = min(infinite.map(lambda block: float(block.index(estimates).min())))
    return separating_direction(along) @ directions * (_AS_GOOD_AS_INFINITE - min(lowest, 0))
