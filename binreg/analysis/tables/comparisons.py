"""One variable compared between groups of rows: its differences, and tests of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import sqrt

import numpy as np

from binreg.analysis.tables.population import Population
from binreg.analysis.tables.summaries import Figures, of_levels, of_numbers, quotient
from binreg.arrays import Floats, Ints
from binreg.data.frame import Coding
from binreg.stats.inference import chi2_tail, f_tail
from binreg.table_results import Statistics

Groups = Mapping[tuple[str, ...], Ints]


def compare(rows: Population, name: str, groups: Groups) -> list[Statistics]:
    """For all the grouped rows and for each group. The figures for all rows also hold the comparison."""
    rows.refuse_date(name)
    everyone, values = np.concatenate(list(groups.values())), rows.values(name)
    if not values.coding and np.all((values.array == 0) | (values.array == 1) | values.gaps):
        values = values.with_positions(values.array == 1, Coding(("0", "1")))  # counted, like any yes/no variable
    if not values.coding:
        each = [of_numbers(rows, values.array, part) for part in groups.values()]
        p = _test_means(rows, values.array, groups, each)
        whole = of_numbers(rows, values.array, everyone) | _difference(each, "mean") | {"p": p}
        return [
            Statistics(variable=name, group=g, values=v) for g, v in zip([(), *groups], [whole, *each], strict=True)
        ]
    rows.levels(name)  # refuses a column of identifiers
    keep = np.unique(values.array[everyone])
    overall, *parts = (
        of_levels(rows, name, values, g, p, keep[keep >= 0]) for g, p in {(): everyone, **groups}.items()
    )
    comparisons = [{"p": _test_shares(rows, values.array, groups)}]
    comparisons += [_difference([part[index].values for part in parts], "share") for index in range(1, len(overall))]
    compared = [
        own.model_copy(update={"values": own.values | more}) for own, more in zip(overall, comparisons, strict=True)
    ]
    return [*compared, *(own for part in parts for own in part)]


def _difference(groups: Sequence[Figures], centre: str) -> Figures:
    """The second group against the first, also in units of their pooled standard deviation."""
    centres = [value for group in groups if (value := group.get(centre)) is not None]
    if len(groups) != 2 or len(centres) != 2:
        return {}
    variances = [p * (1 - p) for p in centres] if centre == "share" else [(g["sd"] or 0) ** 2 for g in groups]
    return {"difference": (gap := centres[1] - centres[0]), "smd": quotient(gap, sqrt(max(sum(variances), 0) / 2))}


def _test_means(rows: Population, x: Floats, groups: Groups, each: Sequence[Figures]) -> float | None:
    if rows.design:
        return rows.clustering.test_means(x, groups.values()) if rows.clustering else None
    return _welch(each)


def _test_shares(rows: Population, codes: Ints, groups: Groups) -> float | None:
    if rows.design:
        return rows.clustering.test_shares(codes, groups.values()) if rows.clustering else None
    return _pearson(rows, codes, groups)


def _welch(groups: Sequence[Figures]) -> float | None:
    """Welch's test that the means are equal; for two groups it is his t test."""
    groups = [group for group in groups if group["n"]]
    if (k := len(groups)) < 2 or any(group["se"] is None for group in groups):
        return None
    means, errors, sizes = (np.array([group[name] for group in groups], float) for name in ("mean", "se", "n"))
    if k == 2 and errors.any():  # this form allows one group to be constant
        variance = np.sum(errors**2)
        return f_tail((means[1] - means[0]) ** 2 / variance, 1, variance**2 / np.sum(errors**4 / (sizes - 1)))
    if not errors.all():
        return None
    weights = errors**-2
    spread = np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1))
    between = np.sum(weights * (means - np.average(means, weights=weights)) ** 2) / (k - 1)
    return f_tail(between / (1 + 2 * (k - 2) / (k**2 - 1) * spread), k - 1, (k**2 - 1) / (3 * spread))


def _pearson(rows: Population, codes: Ints, groups: Groups) -> float | None:
    """Without continuity correction. With probability weights, each group counts at Kish's effective size."""
    table = []
    for part in groups.values():
        part = part[codes[part] >= 0]
        weights = np.ones(len(part)) if rows.weights is None else rows.weights[part]
        if len(part):
            scale = weights.sum() / np.sum(weights**2) if rows.counts is None else 1
            table.append(scale * np.bincount(codes[part], weights, codes.max() + 1))
    observed = np.array(table)[:, np.any(table, axis=0)] if table else np.zeros((0, 0))
    if min(observed.shape) < 2:
        return None
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    return chi2_tail(
        float(np.sum((observed - expected) ** 2 / expected)), (len(observed) - 1) * (observed.shape[1] - 1)
    )
