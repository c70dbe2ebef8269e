"""Finds regressors that were saved as the square or cube of another, as the product of two, or as a curve in one.

`age2` cannot stay put while `age` moves, whether the spec derived it or the file came with it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from binreg.arrays import Floats, Rows
from binreg.data.expressions import BLOCK_ROWS, Scope, numeric
from binreg.design.curves import LARGEST_MISS, LINE, Curve, likely_curves
from binreg.design.sample import Sample
from binreg.language.nodes import Call, Name, Node, Number, String, number_text

_SCREENED_ROWS = 256
_MOST_DECIMALS = 7
_RELATIVE_PRECISION = 2e-5  # of six significant digits, as programs write 4-byte floats, cubed
_COARSEST = 0.05  # in standard deviations of the column; coarser rounding would let anything match


@dataclass(frozen=True)
class Product:
    """A column that equals `multiple` times the product of `sources`, in which a square names its source twice."""

    sources: tuple[str, ...]
    multiple: float
    rule: Node
    curve: str | None = None  # if it is instead this kind of curve in its one source


def find_products(sample: Sample, regressors: Sequence[str]) -> dict[str, Product]:
    """The regressors that are products of others to their stored precision. Of mutual products, the last follows."""
    nodes = {name: node for name in regressors if (node := _as_number(sample, name))}
    columns = {name: sample.frame[name] for name in nodes}
    targets = [name for name, column in columns.items() if not (column.coding or column.rule)]
    if len(nodes) < 2 or not targets:
        return {}
    screen = _Screen(sample, nodes)
    found: dict[str, Product] = {}

    def rests_on(name: str, target: str) -> bool:
        sources = found[name].sources if name in found else sample.frame[name].sources
        return name == target or any(rests_on(source, target) for source in sources)

    for target in reversed(targets):
        for sources in screen.candidates(target):
            if any(rests_on(source, target) for source in sources):
                continue
            factors = [nodes[source] for source in sources]
            if not _multiple(sample, screen.rows, target, factors):
                continue
            is_a_copy = any(_multiple(sample, slice(None), target, [factor]) for factor in factors)
            if not is_a_copy and (multiple := _multiple(sample, slice(None), target, factors)):
                constant: Node = Number(multiple, number_text(multiple))
                rule = reduce(lambda left, right: Call("*", (left, right)), factors, constant)
                found[target] = Product(sources, multiple, rule)
                break
    amounts = {name: values for name, values in screen.columns.items() if not columns[name].coding}
    for target, source, curve in likely_curves(amounts):
        is_free = target in targets and target not in found and not rests_on(source, target)
        if is_free and (rule_found := _curve_rule(sample, target, source, curve)):
            found[target] = Product((source,), 1.0, rule_found, curve.name)
    return {name: found[name] for name in targets if name in found}


@np.errstate(all="ignore")
def _curve_rule(sample: Sample, target: str, source: str, curve: Curve) -> Node | None:
    """The curve that gives `target` to its stored precision in every row, if a straight line does not."""
    x, stored = sample.values(source).array, sample.values(target).array
    if not np.isfinite(curve.terms(x)).all():
        return None
    coefficients, residuals = curve.fitted(x, stored)
    # The source may have been rounded since, unless it is a whole number.
    moved = np.array(curve.terms(x + _rounding(x) % 1)) - np.array(curve.terms(x))
    allowed = _rounding(stored) + _RELATIVE_PRECISION * np.abs(stored).max() + np.abs(coefficients[1:] @ moved)
    allowed = np.minimum(allowed, LARGEST_MISS * stored.std())
    is_line = np.all(np.abs(LINE.fitted(x, stored)[1]) <= allowed)
    return curve.rule(source, coefficients) if np.all(np.abs(residuals) <= allowed) and not is_line else None


def _as_number(sample: Sample, name: str) -> Node | None:
    """The expression that makes a regressor a number, if one does: text with two levels is a dummy."""
    column = sample.frame[name]
    if not column.coding:
        return None if column.is_date else Name(name)
    if column.coding.numbers is not None and not (column.coding.non_answers or column.coding.misnumbered):
        return Name(name)
    if len(column.coding.levels) == 2:
        return Call("(", (Call("==", (Name(name), String(column.coding.levels[1]))),))
    return None


def _numbers(sample: Sample, node: Node, rows: Rows) -> Floats:
    return numeric(node, Scope(lambda name: sample.values(name, rows))).array


class _Screen:
    """Narrows the pairs to try on a few rows. Columns in proportion have the same cosine with any vector."""

    def __init__(self, sample: Sample, nodes: dict[str, Node]) -> None:
        self.names = list(nodes)
        self.rows = np.arange(0, len(sample), max(1, len(sample) // _SCREENED_ROWS))
        x = np.array([_numbers(sample, node, self.rows) for node in nodes.values()])
        rare = [node for node, values in zip(nodes.values(), x, strict=True) if np.count_nonzero(values) < 3]
        if rare:
            nonzero = [np.flatnonzero(_numbers(sample, node, slice(None)))[:3] for node in rare]
            self.rows = np.unique(np.concatenate([self.rows, *nonzero]))
            x = np.array([_numbers(sample, node, self.rows) for node in nodes.values()])
        self.columns = dict(zip(nodes, x, strict=True))
        x = x / np.maximum(np.abs(x).max(axis=1, keepdims=True), 1e-300)
        vectors = np.random.default_rng(0).standard_normal((6, len(self.rows)))
        self.first, self.second = np.triu_indices(len(x))
        with np.errstate(all="ignore"):
            lengths = np.sqrt(x**2 @ x.T**2)[self.first, self.second]
            pairs = np.array([((x * vector) @ x.T)[self.first, self.second] for vector in vectors]) / lengths
            self.cubes = np.abs(vectors @ x.T**3) / np.linalg.norm(x**3, axis=1)
            self.own = np.abs(vectors @ x.T) / np.linalg.norm(x, axis=1)
        self.order = np.argsort(np.abs(pairs[0]))
        self.pairs = np.abs(pairs[:, self.order])

    def candidates(self, target: str) -> Iterator[tuple[str, ...]]:
        own, near = self.own[:, [self.names.index(target)]], 2 * _COARSEST
        for source in np.flatnonzero(np.abs(self.cubes - own).max(axis=0) < near):
            yield (self.names[source],) * 3
        start, end = np.searchsorted(self.pairs[0], [own[0, 0] - near, own[0, 0] + near])
        distances = np.abs(self.pairs[:, start:end] - own).max(axis=0)
        close = np.flatnonzero(distances < near)
        for pair in self.order[start + close[np.argsort(distances[close], kind="stable")]]:
            yield self.names[self.first[pair]], self.names[self.second[pair]]


def _rounding(values: Floats) -> float:
    """One unit in the last stored decimal."""
    for decimals in range(_MOST_DECIMALS):
        if np.array_equal(values.round(decimals), values):
            return 10.0**-decimals
    return 0.0


@np.errstate(all="ignore")
def _multiple(sample: Sample, rows: Rows, target: str, factors: Sequence[Node]) -> float | None:
    """The roundest number that takes the product of `factors` to `target` in all these rows, if any does."""
    stored = sample.values(target, rows).array
    lowest, highest, spread = -np.inf, np.inf, stored.std()
    for start in range(0, len(stored), BLOCK_ROWS):
        span = slice(start, start + BLOCK_ROWS)
        within = span if isinstance(rows, slice) else rows[span]
        parts = [_numbers(sample, factor, within) for factor in factors]
        product, values = np.prod(parts, axis=0), stored[span]
        # The product may have been made before its factors were rounded, unless they are whole numbers.
        widest = np.prod([np.abs(part) + _rounding(part) % 1 / 2 for part in parts], axis=0)
        scale = np.linalg.norm(values) / max(float(np.linalg.norm(product)), 1e-300)
        allowed = _rounding(values) + _RELATIVE_PRECISION * np.abs(values) + scale * (widest - np.abs(product))
        allowed = np.minimum(allowed, _COARSEST * spread)
        is_zero = product == 0
        if np.any(np.abs(values[is_zero]) > allowed[is_zero]):
            return None
        ratios, slack = (values / product)[~is_zero], (allowed / np.abs(product))[~is_zero]
        lowest = max(lowest, (ratios - slack).max(initial=-np.inf))
        highest = min(highest, (ratios + slack).min(initial=np.inf))
        if not lowest <= highest:
            return None
    if np.count_nonzero(stored) < 2 or not lowest * highest > 0:
        return None
    rounded = (float(f"{(lowest + highest) / 2:.{digits}g}") for digits in range(1, 18))
    return next((multiple for multiple in rounded if lowest <= multiple <= highest), None)
