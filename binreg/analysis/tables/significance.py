"""Chooses the test of a difference between groups, by the kind of variable and how the rows were sampled."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

import numpy as np

from binreg.analysis.tables.population import Population
from binreg.arrays import Floats, Ints
from binreg.data.frame import Values
from binreg.stats.contingency import independence_test
from binreg.stats.group_tests import GroupTest, rank_test, welch_test
from binreg.stats.groups import Groups
from binreg.stats.survey_tests import design_rank_test, rao_scott_test, wald_test
from binreg.table_results import Statistics

Centre = Literal["mean", "median"]


def difference_test(
    rows: Population, values: Values, parts: Collection[Ints], centre: Centre = "mean"
) -> GroupTest | None:
    """Of the shares of a variable's levels, or else of its `centre`, among the rows that have a value."""
    labels = np.full(rows.size, -1, np.int32)
    for label, part in enumerate(parts):
        labels[part] = label
    members = np.flatnonzero((labels >= 0) & ~values.gaps)
    x = values.array[members]
    if not len(x) or x.min() == x.max() or (groups := Groups.of(labels[members])).count < 2:
        return None
    if rows.survey:
        design = rows.survey.subset(members)
        if not design.spans_psus(groups):
            return None
        if values.coding:
            return rao_scott_test(design, Groups.of(x), groups)
        return wald_test(design, x, groups) if centre == "mean" else design_rank_test(design, x, groups)
    if rows.design:
        return None
    counts = np.ones(len(x)) if rows.counts is None else rows.counts[members]
    if values.coding:
        return independence_test(_two_way(Groups.of(x), groups, counts), rows.seed)
    return welch_test(x, groups, counts) if centre == "mean" else rank_test(x, groups, counts)


def _two_way(down: Groups, across: Groups, counts: Floats) -> Floats:
    cells = np.bincount(down.codes * across.count + across.codes, counts, down.count * across.count)
    return cells.reshape(down.count, across.count).astype(float)


def with_test(statistics: Statistics, test: GroupTest | None, prefix: str = "") -> Statistics:
    """The figures with the test's p-value, statistic and degrees of freedom, whose names take the `prefix`."""
    figures = {prefix + name: getattr(test, name) if test else None for name in ("p", "statistic", "df", "df2")}
    tests = (*statistics.tests, test.name) if test else statistics.tests
    return statistics.model_copy(update={"values": statistics.values | figures, "tests": tests})
