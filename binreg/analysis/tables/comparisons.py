"""One variable compared between groups of rows: its differences, and tests of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import sqrt

import numpy as np

from binreg.analysis.tables.population import Population
from binreg.analysis.tables.significance import Centre, difference_test, with_test
from binreg.analysis.tables.summaries import Figures, of_levels, of_numbers, quotient
from binreg.arrays import Ints
from binreg.table_results import Statistics

Groups = Mapping[tuple[str, ...], Ints]


def compare(rows: Population, name: str, groups: Groups, reference: int, centres: Sequence[Centre]) -> list[Statistics]:
    """For all the grouped rows and for each group. The figures for all rows also hold the comparison.

    `p` tests the first of `centres`, and `median_p` the median where it comes second.
    """
    rows.refuse_date(name)
    everyone, values = np.concatenate(list(groups.values())), rows.compared_values(name)
    if not values.coding:
        each = {group: of_numbers(rows, values.array, part) for group, part in groups.items()}
        figures = of_numbers(rows, values.array, everyone) | _difference(list(each.values()), "mean", reference)
        whole = Statistics(variable=name, values=figures)
        for centre, prefix in zip(centres, ("", "median_"), strict=False):
            whole = with_test(whole, difference_test(rows, values, groups.values(), centre), prefix)
        return [whole, *(Statistics(variable=name, group=group, values=own) for group, own in each.items())]
    rows.levels(name)  # refuses a column of identifiers
    keep = np.unique(values.array[everyone])
    overall, *parts = (
        of_levels(rows, name, values, g, p, keep[keep >= 0]) for g, p in {(): everyone, **groups}.items()
    )
    compared = [with_test(overall[0], difference_test(rows, values, groups.values()))]
    for index, level in enumerate(overall[1:], 1):
        difference = _difference([part[index].values for part in parts], "share", reference)
        compared.append(level.model_copy(update={"values": level.values | difference}))
    return [*compared, *(own for part in parts for own in part)]


def _difference(groups: Sequence[Figures], centre: str, reference: int) -> Figures:
    """One of two groups against the reference, also in units of their pooled standard deviation.

    Of more groups, the largest such standardised difference between any two, without its sign.
    """
    if len(groups) > 2:
        pairs = (_difference(pair, centre, 0).get("smd") for pair in combinations(groups, 2))
        return {"smd": max((abs(smd) for smd in pairs if smd is not None), default=None)}
    centres = [value for group in groups if (value := group.get(centre)) is not None]
    if len(groups) != 2 or len(centres) != 2:
        return {}
    variances = [p * (1 - p) for p in centres] if centre == "share" else [(g["sd"] or 0) ** 2 for g in groups]
    gap = centres[1 - reference] - centres[reference]
    return {"difference": gap, "smd": quotient(gap, sqrt(max(sum(variances), 0) / 2))}
