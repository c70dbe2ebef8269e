"""Conditional logit: the exact likelihood of which rows in a group are the events, given how many are."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.stats.absorbed import drop_constant_groups, fit_absorbed_glm, sweep
from binreg.stats.basis import find_basis
from binreg.stats.blocks import Blocks, require_room
from binreg.stats.families import LOGIT
from binreg.stats.fixed_effects import FixedEffects
from binreg.stats.glm import largest_change
from binreg.stats.gram import gram
from binreg.stats.groups import Groups
from binreg.stats.newton import Objective, not_converged
from binreg.stats.parallel import map_ordered
from binreg.stats.solution import Solution, require_enough_rows

_NEVER = -1e30  # the log of a count of zero, kept finite so that differences of it are defined


def fit_conditional(data: Blocks, effects: FixedEffects, counts: Floats | None) -> Solution:
    """Chamberlain's conditional logit. `counts` are frequency weights; any further weight is a whole group's."""
    data = drop_constant_groups(data, effects, LOGIT)
    if solution := _fit(data, effects, counts):
        return solution
    # The same rows are separated whether the groups' effects are conditioned away or estimated.
    unconditional = fit_absorbed_glm(data, effects, LOGIT)
    everything = np.arange(len(effects.ways[0].codes))
    kept = np.isin(data.of_sample(everything), unconditional.data.of_sample(everything))
    if solution := _fit(data.subset(kept), effects, counts, stop_if_diverging=False):
        return replace(solution, before_separation=unconditional.collinear)
    raise not_converged()


def _fit(data: Blocks, effects: FixedEffects, counts: Floats | None, stop_if_diverging: bool = True) -> Solution | None:
    effects = effects.within(data)
    swept = sweep(replace(data, keep=False), effects)[0]
    basis = find_basis(swept)
    require_enough_rows(data, basis.rank)
    data = basis.apply(swept)
    x, residuals = data.matrix("A conditional logit").T, np.empty(len(data))
    copies = np.ones(len(data)) if counts is None else data.of_sample(counts)
    weights = data.row_weights
    batches = _batches(effects.ways[0], data, copies.astype(int))

    def derivatives(coefficients: Floats) -> tuple[float, Floats, Floats]:
        index = x @ coefficients + (0 if data.offset is None else data.offset)

        def of_batch(rows: Ints) -> tuple[float, Floats]:
            group_weights = weights[rows[0]] / copies[rows[0]]
            events = data.y[rows].sum(axis=0)
            log_sums, probabilities, information = _recursion(index[rows], x[rows], events, group_weights)
            residuals[rows] = data.y[rows] - probabilities
            return (np.sum(index[rows] * data.y[rows], axis=0) - log_sums) @ group_weights, information

        values, informations = zip(*map_ordered(of_batch, batches), strict=True)
        return float(sum(values)), (residuals * weights) @ x, np.sum(informations, axis=0)

    objective = Objective(derivatives, lambda step: largest_change(data, step))
    result = objective.maximise(np.zeros(basis.rank), stop_if_diverging=stop_if_diverging)
    if not result.converged:
        return None
    value, _, information = derivatives(result.coefficients)
    return Solution(data, basis, result.coefficients, information, residuals, log_likelihood=value)


def _batches(groups: Groups, data: Blocks, copies: Ints) -> list[Ints]:
    """Groups of one size side by side: each batch is a matrix of rows, with a column for each group."""
    sizes, events = groups.sizes(copies.astype(float)).astype(int), groups.sizes(data.y * copies)
    require_room(16 * sizes.sum(), "A conditional logit")
    order, starts, batches = np.argsort(groups.codes, kind="stable"), np.cumsum(sizes) - sizes, []
    order = np.repeat(order, copies[order])
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        chosen = chosen[np.argsort(events[chosen], kind="stable")]
        cells = size * (events[chosen[-1]] + 1) * (data.width + 2)
        require_room(32 * cells, f"The conditional likelihood of a group of {size:,} rows")
        for part in np.array_split(chosen, min(len(chosen), int(len(chosen) * cells // 2**19) + 1)):
            batches.append(order[starts[part] + np.arange(size)[:, None]])
    return batches


def _recursion(index: Floats, x: Floats, events: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each group's log-sum over choices of events, each row's chance of being one, and the information.

    A state is "j events among the first t rows". The information is the variance of the events' summed x, which
    the law of total variance splits into one term for each state.
    """
    (size, groups, width), most = x.shape, int(events.max())
    log_sums, means = np.full((groups, most + 1), _NEVER), np.zeros((groups, most + 1, width))
    log_sums[:, 0] = 0
    p_taken, gaps = np.empty((size, groups, most)), np.empty((size, groups, most, width))
    for t in range(size):
        taken = log_sums[:, :-1] + index[t, :, None]
        log_sums[:, 1:] = np.logaddexp(log_sums[:, 1:], taken)
        p_taken[t] = np.exp(taken - log_sums[:, 1:])
        gaps[t] = means[:, :-1] + x[t, :, None] - means[:, 1:]
        means[:, 1:] += p_taken[t, :, :, None] * gaps[t]
    final = np.arange(groups), events.astype(int)
    visits, probabilities, variances = np.zeros((groups, most + 1)), np.empty((size, groups)), np.empty_like(p_taken)
    visits[final] = 1
    for t in reversed(range(size)):
        taken = visits[:, 1:] * p_taken[t]
        probabilities[t], variances[t] = taken.sum(axis=1), taken * (1 - p_taken[t]) * weights[:, None]
        visits[:, 1:] -= taken
        visits[:, :-1] += taken
    return log_sums[final], probabilities, gram(gaps.reshape(-1, width).T, np.maximum(variances, 0).ravel())
