"""One variable's statistics: over all rows, and compared between groups."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import isfinite, sqrt

import numpy as np

from binreg import limits
from binreg.analysis.tables.population import Population
from binreg.arrays import Floats, Ints, Rows
from binreg.data import moments
from binreg.data.frame import ALL, Coding, Values
from binreg.stats.inference import chi2_tail, f_tail
from binreg.table_results import Statistics

Figures = dict[str, float | None]
Groups = Mapping[tuple[str, ...], Ints]
_QUANTILES = {"min": 0, "p25": 0.25, "median": 0.5, "p75": 0.75, "max": 1}
_BARS = 14


def quotient(top: float | None, bottom: float | None) -> float | None:
    return float(top / bottom) if top is not None and bottom else None


def _counts(rows: Population, part: Rows, known: np.ndarray) -> Figures:
    if rows.counts is None:
        return {"n": (n := int(np.count_nonzero(known))), "missing": len(known) - n}
    return {"n": float(rows.counts[part][known].sum()), "missing": float(rows.counts[part][~known].sum())}


def _sorted(rows: Population, x: Floats, part: Rows) -> tuple[Figures, Floats, Floats | None]:
    """The known values in order. Probability weights are scaled so that they sum to the number of rows."""
    known = np.isfinite(x)
    figures, x = _counts(rows, part, known), x[known]
    if rows.weights is None or not len(x):
        x.sort()
        return figures, x, None
    order = np.argsort(x)
    weights = rows.weights[part][known][order]
    return figures, x[order], weights if rows.counts is not None else weights / weights.mean()


def _quantiles(x: Floats, weights: Floats | None) -> Floats:
    """Of sorted values, which without weights need only be read off."""
    shares = np.array(list(_QUANTILES.values()))
    if weights is not None:
        return moments.quantiles(x, shares, weights)
    position = shares * (len(x) - 1)
    below, above = x[np.floor(position).astype(int)], x[np.ceil(position).astype(int)]
    return below + position % 1 * (above - below)


def _moments(rows: Population, x: Floats, weights: Floats | None) -> Figures:
    if not len(x):
        return {}
    n, mean = len(x) if weights is None else float(weights.sum()), moments.mean(x, weights)
    sd = 0.0 if x[0] == x[-1] and n > 1 else moments.standard_deviation(x, weights)
    error = sd / sqrt(n)
    if weights is not None and rows.counts is None and n > 1:  # linearised, as a survey's mean has it
        error = sqrt(np.sum((weights * (x - mean)) ** 2) * n / (n - 1)) / n
    found = dict(zip(_QUANTILES, _quantiles(x, weights).tolist(), strict=True))
    found |= {"min": x[0], "max": x[-1], "mean": mean, "sd": sd, "se": error}
    found["distinct"] = 1 + np.count_nonzero(x[1:] != x[:-1])
    return {name: float(value) if isfinite(value) else None for name, value in found.items()}


def of_numbers(rows: Population, x: Floats, part: Ints) -> Figures:
    figures, ordered, weights = _sorted(rows, x[part], part)
    figures |= _moments(rows, ordered, weights)
    if rows.design:
        figures["se"] = rows.clustering.error(x, part) if rows.clustering else None
    return figures


def _histogram(x: Floats, weights: Floats | None) -> tuple[float, ...]:
    """Of sorted values. A far tail goes into the last bar rather than squeeze the rest into the first."""
    if not len(x) or x[0] == x[-1]:
        return ()
    low, high = x[len(x) // 200], x[-1 - len(x) // 200]
    low, high = (low, high) if low < high else (x[0], x[-1])
    if high - low < 3 * _BARS and np.all((probe := x[:: max(1, len(x) // 1000)]) == np.round(probe)):
        edges = np.arange(low - 0.5, high, np.ceil((high - low + 1) / _BARS))[1:]  # whole values to a bar
    else:
        edges = np.linspace(low, high, _BARS + 1)[1:-1]
    ends = np.concatenate([[0], np.searchsorted(x, edges), [len(x)]])
    heights = np.diff(ends if weights is None else np.append(0, np.cumsum(weights))[ends])
    return tuple(np.round(heights / heights.max(), 3).tolist())


def summarise(rows: Population, name: str) -> Iterator[Statistics]:
    kind = rows.values(name, slice(0, 0))
    if kind.coding:
        whole, *levels = of_levels(rows, name, rows.values(name), (), ALL)
        yield whole
        yield from levels if len(levels) <= limits.TABLE_LEVELS else ()  # more are identifiers rather than groups
        return
    figures, x, weights = _sorted(rows, rows.values(name).array, ALL)
    figures |= _moments(rows, x, weights)
    texts: tuple[str, ...] = ()
    if kind.is_date and len(x):
        texts = tuple(kind.text(np.floor(figures[which] or 0)) for which in ("min", "median", "max"))
        figures = {which: figures[which] for which in ("n", "missing", "distinct")}
    yield Statistics(variable=name, values=figures, histogram=_histogram(x, weights), texts=texts)


def of_levels(
    rows: Population, name: str, values: Values, group: tuple[str, ...], part: Rows, keep: Ints | None = None
) -> list[Statistics]:
    """The variable's own counts, then those of the levels in `keep`, or else of each level that occurs."""
    assert values.coding
    codes, size = values.array[part], len(values.coding.levels)
    known = codes >= 0
    counts, weights = (
        np.bincount(codes[known], None if w is None else w[part][known], size) for w in (rows.counts, rows.weights)
    )
    whole = _counts(rows, part, known) | {"distinct": int(np.count_nonzero(counts))}
    present = np.flatnonzero(counts)[: limits.TABLE_GROUPS + 1] if keep is None else keep
    return [
        Statistics(variable=name, group=group, values=whole),
        *(
            Statistics(
                variable=name,
                level=values.coding.levels[code],
                group=group,
                values={"n": float(counts[code]), "share": quotient(weights[code], weights.sum())},
            )
            for code in present
        ),
    ]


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
