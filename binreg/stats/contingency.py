"""Tests of independence in a two-way table of counts from independent rows."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.special import gammaln

from binreg.arrays import Floats, Ints
from binreg.stats.group_tests import GroupTest
from binreg.stats.inference import chi2_tail

_SMALL_EXPECTED = 5  # Cochran's rule
_MOST_PARTS = 5_000_000  # parts of tables formed for one exact p-value: about a second
_NEGLIGIBLE = -25  # the log of a probability, over the observed table's, that adds nothing to p
_DRAWS = 100_000
_DRAWN_CELLS = 4_000_000  # a large table gets fewer draws,
_FEWEST_DRAWS = 2_000  # and one too large for these gets no test


def expected_counts(table: Floats) -> Floats:
    """Under independence, given the margins."""
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()


def pearson_statistic(table: Floats) -> float:
    """Pearson's χ², without continuity correction."""
    expected = expected_counts(table)
    return float(np.sum((table - expected) ** 2 / expected))


def independence_test(table: Floats, seed: int) -> GroupTest | None:
    """Pearson's χ², or Fisher's exact test where an expected count is below five. No margin may be zero."""
    if expected_counts(table).min() < _SMALL_EXPECTED and np.all(table == np.round(table)):
        return fisher_test(table.astype(np.int64), seed)
    statistic, df = pearson_statistic(table), (table.shape[0] - 1) * (table.shape[1] - 1)
    return GroupTest("pearson", chi2_tail(statistic, df), statistic, df)


def fisher_test(table: Ints, seed: int) -> GroupTest | None:
    """Fisher's test for r × c tables (Freeman and Halton): the chance, given the margins, of a table no likelier.

    Where there are too many tables to sum, it is estimated from random ones, as by R's `simulate.p.value`.
    """
    if table.shape[1] > table.shape[0]:
        table = table.T
    # A table's probability is a constant over the product of its cells' factorials, whose log is called its cost.
    cost = float(gammaln(table + 1).sum())
    least_cost = cost - 1e-7 - 4e-15 * cost  # tables that tie must count, despite rounding
    rows, columns = table.sum(axis=1), np.sort(table.sum(axis=0))
    if (p := _summed_p(rows, columns, least_cost)) is not None:
        return GroupTest("fisher", p)
    draws = min(_DRAWS, _DRAWN_CELLS // table.size)
    if draws < _FEWEST_DRAWS:
        return None
    from scipy.stats import random_table

    tables = random_table.rvs(rows, columns, size=draws, method="patefield", random_state=np.random.default_rng(seed))
    as_rare = np.count_nonzero(gammaln(tables + 1).sum(axis=(1, 2)) >= least_cost)
    return GroupTest("fisher_simulated", float(as_rare + 1) / (draws + 1))


@dataclass(frozen=True)
class _Parts:
    """The ways to fill some of a table's rows, in order of their column sums and then of their cost."""

    sums: Ints  # of each column
    costs: Floats
    ways: Floats  # how many fillings have these sums and this cost


def _summed_p(rows: Ints, columns: Ints, least_cost: float) -> float | None:
    """Meets in the middle: the rows are filled in two halves, whose column sums must add up to the margin."""
    if prod((columns[:-1] + 1).tolist()) > 2**62 or columns.sum() >= 2**31:
        return None
    empty = _Parts(np.zeros((1, len(columns)), np.int32), np.zeros(1), np.ones(1))
    halves, budget = [empty, empty], _MOST_PARTS
    log_constant = float(gammaln(rows + 1).sum() + gammaln(columns + 1).sum() - gammaln(rows.sum() + 1))
    for total in np.sort(rows)[::-1]:
        fillings = _fillings(int(total), columns, log_constant - least_cost + _NEGLIGIBLE, budget)
        if fillings is None:
            return None
        smaller = 1 if len(halves[1].costs) < len(halves[0].costs) else 0
        budget -= len(fillings) * len(halves[smaller].costs)
        if budget < 0:
            return None
        halves[smaller] = _extended(halves[smaller], fillings, columns)
    return _joined(halves[0], halves[1], columns, least_cost, log_constant)


def _log_choose(n: Ints | int, k: Ints | int) -> Floats:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _fillings(total: int, columns: Ints, least_log_probability: float, budget: int) -> Ints | None:
    """The rows with this total that the margins allow, but for the least likely. None if there are too many."""
    lowest, highest = np.maximum(columns - (columns.sum() - total), 0), np.minimum(columns, total)
    shape = (highest - lowest + 1)[:-1].tolist()
    if prod(shape) * len(shape) > budget or len(shape) > 30:
        return None
    first = np.indices(shape).reshape(len(shape), -1).T + lowest[:-1]
    fillings = np.column_stack([first, total - first.sum(axis=1)]).astype(np.int32)
    fillings = fillings[(fillings[:, -1] >= lowest[-1]) & (fillings[:, -1] <= highest[-1])]
    log_probabilities = _log_choose(columns, fillings).sum(axis=1) - _log_choose(int(columns.sum()), total)
    return fillings[log_probabilities > least_log_probability]


def _key(sums: Ints, columns: Ints) -> Ints:
    """One number for each set of column sums; within a half, the last sum follows from the others."""
    return sums[:, :-1] @ np.cumprod(np.append(1, columns[:-2] + 1))


def _extended(parts: _Parts, fillings: Ints, columns: Ints) -> _Parts:
    """With one more row. Fillings that agree in their sums and cost are merged."""
    sums = (parts.sums[:, None] + fillings).reshape(-1, len(columns))
    costs = (parts.costs[:, None] + gammaln(fillings + 1).sum(axis=1)).ravel()
    possible = np.all(sums <= columns, axis=1)
    sums, costs, ways = sums[possible], costs[possible], np.repeat(parts.ways, len(fillings))[possible]
    keys = _key(sums, columns)
    order = np.lexsort((costs, keys))
    is_new = (np.diff(keys[order]) != 0) | (np.diff(costs[order]) > 1e-11)
    starts = np.flatnonzero(np.append(True, is_new))
    return _Parts(sums[order[starts]], costs[order[starts]], np.add.reduceat(ways[order], starts))


def _joined(first: _Parts, second: _Parts, columns: Ints, least_cost: float, log_constant: float) -> float:
    """The probability of the tables, made of a part of each half, that cost `least_cost` or more."""
    needed, offered = _key(columns - first.sums, columns), _key(second.sums, columns)
    starts = np.flatnonzero(np.append(True, np.diff(needed) != 0))
    p = 0.0
    for start, stop in zip(starts, [*starts[1:], len(needed)], strict=True):
        matching = slice(*np.searchsorted(offered, [needed[start], needed[start] + 1]))
        costs, own_costs = second.costs[matching], first.costs[start:stop]
        log_masses = np.log(second.ways[matching]) - costs
        log_tails = np.append(np.logaddexp.accumulate(log_masses[::-1])[::-1], -np.inf)
        log_partners = log_tails[np.searchsorted(costs, least_cost - own_costs)]
        p += float(first.ways[start:stop] @ np.exp(log_constant - own_costs + log_partners))
    return min(p, 1.0)
