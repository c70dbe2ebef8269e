"""Finds the rows that a direction of the coefficients predicts perfectly.

Each row found comes with such a direction, so none is found falsely. None is missed, because the fit to the rest
must then converge, which proves that the rest are not separated (see `newton.newton_raphson`).
"""

from __future__ import annotations

import numpy as np

from binreg.arrays import Bools, Floats
from binreg.errors import UserError
from binreg.stats.basis import find_basis, moves_along, parts_along
from binreg.stats.blocks import Block, Blocks, require_room
from binreg.stats.families import Family
from binreg.stats.newton import Maximisation, not_converged

_STRICT = 1e-7  # a margin, between vectors of unit length


class CompleteSeparation(UserError):
    """No row would be left. `columns` are enough to predict every row."""

    def __init__(self, columns: Bools) -> None:
        super().__init__("The regressors predict the outcome perfectly.")
        self.columns = columns


def separated_rows(data: Blocks, family: Family, stalled: Maximisation) -> Bools:
    """The rows predicted perfectly, found by linear programming.

    `stalled` only narrows the search: a direction must leave alone the rows that it still fits imperfectly.
    """

    def is_suspect(block: Block) -> Bools:
        score = family.likelihood(block.index(stalled.coefficients), block.y)[1]
        return (np.abs(score) < 0.01) & (family.open_side(block.y) != 0)

    if classifies_all(data, family, stalled.coefficients):
        return np.ones(len(data), bool)
    suspects: Bools = data.per_row(is_suspect, bool)
    free = np.eye(data.width) if suspects.all() else find_basis(data.subset(~suspects)).null_space
    found = np.zeros(len(data), bool)
    if not (len(free) and suspects.any()):
        return found
    found[:] = suspects & data.per_row(lambda block: moves_along(free, block.x), bool)
    if found.any():
        require_room(8 * len(free) * found.sum(), "The search for separation")
        movable = data.subset(found)
        signed = np.hstack(list(movable.map(lambda b: parts_along(free, b.x) * family.open_side(b.y))))
        guess = np.linalg.lstsq(free.T, stalled.last_step)[0]
        found[found] = _strictly_separable(signed, guess)
    return found


def classifies_all(data: Blocks, family: Family, coefficients: Floats) -> bool:
    """Whether these coefficients, as a direction, raise the likelihood of every row."""
    return all(data.map(lambda block: bool(np.all((coefficients @ block.x) * family.open_side(block.y) > 1e-3))))


def separating_direction(signed: Floats) -> Floats:
    """A direction u with a·u ≥ 1 for every column a of `signed`, which are known to be separated."""
    from scipy.optimize import linprog

    distinct = np.unique(signed, axis=1)
    direction = np.linalg.lstsq(distinct.T, np.ones(distinct.shape[1]))[0]
    if (direction @ distinct).min() < 1e-3:
        result = linprog(distinct.mean(axis=1), -distinct.T, -np.ones(distinct.shape[1]), bounds=(None, None))
        if not result.success:
            raise not_converged()
        direction = result.x
    return direction / (direction @ distinct).min()


def _strictly_separable(signed: Floats, guess: Floats) -> Bools:
    """The most columns a of `signed` with a·u > 0, over all u with a·u ≥ 0 in every column."""
    if np.all(guess @ signed > 1e-3):
        return np.ones(signed.shape[1], bool)
    # Whitening leaves the answer alone and makes one tolerance fit every scale.
    signed = signed[signed.any(axis=1)]
    vectors, sizes, _ = np.linalg.svd(signed / np.linalg.norm(signed, axis=1, keepdims=True), full_matrices=False)
    signed = (vectors / sizes).T[sizes > 1e-10] @ (signed / np.linalg.norm(signed, axis=1, keepdims=True))
    signed /= np.linalg.norm(signed, axis=0)
    found = np.zeros(signed.shape[1], bool)
    # Rows once found need no constraint: a large multiple of their direction outweighs any later one.
    while not found.all():
        strict = _best_margins(signed[:, ~found]) > _STRICT
        if not strict.any():
            break
        found[~found] = strict
    return found


def _best_margins(signed: Floats) -> Floats:
    """A linear programme, given only the constraints that turn out to bind."""
    from scipy.optimize import linprog

    batch, active = 20 * len(signed) + 200, np.zeros(signed.shape[1], bool)
    active[:: max(1, len(active) // batch)] = True
    while True:
        result = linprog(
            -signed.mean(axis=1),
            A_ub=-signed[:, active].T,
            b_ub=np.zeros(active.sum()),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        margins = result.x @ signed if result.success else np.zeros(len(active))
        violated = np.flatnonzero((margins < -1e-10) & ~active)
        if not violated.size:
            return margins
        active[violated[np.argsort(margins[violated])[:batch]]] = True
