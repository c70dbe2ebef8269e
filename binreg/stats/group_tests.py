"""Tests that a number has the same mean, or the same distribution, in several groups of independent rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from binreg.arrays import Floats
from binreg.stats.groups import Groups
from binreg.stats.inference import chi2_tail, f_tail
from binreg.table_results import TestName

_EXACT_BELOW = 50  # rows in each group, as in R's wilcox.test


@dataclass(frozen=True)
class GroupTest:
    """`statistic` is F where there is a `df2`, and else χ². An exact test has none."""

    name: TestName
    p: float
    statistic: float | None = None
    df: float | None = None
    df2: float | None = None

    @classmethod
    def of_f(cls, name: TestName, statistic: float, df: float, df2: float) -> GroupTest:
        """From an F statistic; t is its root where `df` is 1."""
        return cls(name, f_tail(statistic, df, df2), float(statistic), float(df), float(df2))


def group_means(x: Floats, groups: Groups, weights: Floats) -> Floats:
    """The weighted mean in each group."""
    return groups.sizes(weights * x) / groups.sizes(weights)


def midranks(x: Floats, weights: Floats) -> Floats:
    """The weight below each value plus half of the weight at it: ranks less a half, with ties averaged."""
    positions = np.unique(x, return_inverse=True)[1]
    sizes = np.bincount(positions, weights)
    return (np.cumsum(sizes) - sizes / 2)[positions]


def welch_test(x: Floats, groups: Groups, counts: Floats) -> GroupTest | None:
    """Welch's test of equal means under unequal variances: R's t.test for two groups, and oneway.test for more."""
    k, sizes = groups.count, groups.sizes(counts)
    if sizes.min() <= 1:
        return None
    origins = groups.label(x)  # so that a constant group's variance is exactly zero
    x = x - origins[groups.codes]
    means = group_means(x, groups, counts)
    variances = group_means((x - means[groups.codes]) ** 2, groups, counts) / (sizes - 1)  # of the means
    means = means + origins
    if k == 2 and variances.any():  # this form allows one group to be constant
        df = variances.sum() ** 2 / np.sum(variances**2 / (sizes - 1))
        return GroupTest.of_f("welch", (means[1] - means[0]) ** 2 / variances.sum(), 1, df)
    if not variances.all():
        return None
    weights = 1 / variances
    spread = np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1))
    between = np.sum(weights * (means - np.average(means, weights=weights)) ** 2) / (k - 1)
    return GroupTest.of_f("welch", between / (1 + 2 * (k - 2) / (k**2 - 1) * spread), k - 1, (k**2 - 1) / (3 * spread))


def rank_test(x: Floats, groups: Groups, counts: Floats) -> GroupTest:
    """Wilcoxon's rank-sum test for two groups and Kruskal and Wallis's for more, with R's defaults. `x` must vary."""
    sizes, n = groups.sizes(counts), counts.sum()
    if groups.count == 2 and sizes.max() < _EXACT_BELOW and np.all(counts == 1) and len(np.unique(x)) == len(x):
        from scipy.stats import mannwhitneyu

        exact = mannwhitneyu(x[groups.codes == 0], x[groups.codes == 1], method="exact")
        return GroupTest("wilcoxon", float(exact.pvalue))
    ranks = midranks(x, counts) - n / 2
    sums, variance = groups.sizes(counts * ranks), np.sum(counts * ranks**2) / (n - 1)  # this allows for ties
    if groups.count == 2:
        sums = np.maximum(np.abs(sums) - 0.5, 0)  # the continuity correction
    statistic, df = float(np.sum(sums**2 / sizes) / variance), groups.count - 1
    return GroupTest("wilcoxon" if df == 1 else "kruskal_wallis", chi2_tail(statistic, df), statistic, df)
