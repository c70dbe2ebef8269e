"""One block of rows under one scenario: its predictions or slopes, and their gradient."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from binreg.arrays import Bools, Floats, Rows
from binreg.data.expressions import Scope
from binreg.data.frame import Values
from binreg.design.design import Term
from binreg.design.lineage import Scenario
from binreg.errors import UserError, listed
from binreg.stats.basis import parts_along, without_rounding

if TYPE_CHECKING:
    from binreg.analysis.averages import Averaging

Parts = list[tuple[slice, Floats]]  # some of the design's columns; a part one row long holds for every row
T = TypeVar("T")


class _per_block(cached_property[T]):
    """Python 3.11 gives all instances one lock, which would make the blocks' threads take turns."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


class Block:
    def __init__(self, averaging: Averaging, rows: Rows) -> None:
        self.averaging, self.fit, self.rows = averaging, averaging.fit, rows
        sample, self.lineage = self.fit.sample, self.fit.lineage
        self.outcome = sample.outcome[rows]
        self.weights = np.ones(len(self.outcome)) if sample.weights is None else sample.weights[rows]
        self.offset = self.fit.offset(rows)
        self.dropped = self.fit.at_limit[rows] & averaging.by_row
        self.sample_values = cache(lambda name: sample.values(name, rows))
        if averaging.at == "observed":
            self.lookup = self.sample_values
            self.base = self.observed
        else:
            self.lookup = cache(lambda name: averaging.profiles.typical(name, averaging.at))
            self.base = np.vstack([values for _, values in self._columns(self.fit.design.terms, Scenario())[0]])

    @_per_block
    def observed(self) -> Floats:
        return self.fit.design.matrix(Scope(self.sample_values), len(self.outcome))

    @_per_block
    def observed_along(self) -> Floats:
        return _along(self.fit.unknown, [(slice(None), self.observed)])

    @_per_block
    def base_derivatives(self) -> tuple[Floats, Floats, Floats]:
        return self.averaging.family.derivatives(self.fit.coefficients @ self.base + self.offset)

    @_per_block
    def unit_slope(self) -> tuple[Floats, Floats]:
        """The sum, and its gradient in the other columns, of a slope of one in the index of every row."""
        _, slope, bend = self.base_derivatives
        return _sums(slope, self.weights), _sums(self.base, self.weights * bend)

    def cases(self, scenarios: Sequence[Scenario]) -> Iterator[tuple[int, Case]]:
        """Scenarios that move the same variables share the columns that stay as they are."""
        by_moved = defaultdict(list)
        for position, scenario in enumerate(scenarios):
            by_moved[scenario.moved].append(position)
        for moved, positions in by_moved.items():
            terms = self.lineage.terms_reached(moved)
            edges = [0, *(edge for term in terms for edge in (term.span.start, term.span.stop)), len(self.base)]
            held = _Held(self, [(slice(a, b), self.base[a:b]) for a, b in list(pairwise(edges))[::2] if a < b])
            for position in positions:
                scenario = scenarios[position]
                try:
                    changed, slopes = self._columns(terms, scenario)
                except UserError:
                    if scenario.is_asked_for:
                        raise
                    changed, slopes = [(terms[0].span, np.full((len(self.base[terms[0].span]), 1), np.nan))], []
                yield position, Case(self, scenario, held, changed, slopes)

    def _columns(self, terms: Sequence[Term], scenario: Scenario) -> tuple[Parts, Parts]:
        at = self.averaging.at
        scope = self.lineage.scope(self.lookup, scenario, follow=at != "observed")
        if at == "means":
            columns = [self._at_shares(term, scenario) for term in terms]
        else:
            columns = [term.columns(scope, scenario.fixed) for term in terms]
        for term, (values, _) in zip(terms, columns, strict=True):
            if (scenario.fixed or scenario.shift or at != "observed") and not np.isfinite(values).all():
                name = ":".join(str(factor.node) for factor in term.factors)
                where = f"the values asked for {listed(sorted(scenario.moved))}" if scenario.moved else f"`at: {at}`"
                raise UserError(f"`{name}` has no finite value at {where}.", "Choose values at which it has.")
        spans = [term.span for term in terms]
        return (
            [(span, values) for span, (values, _) in zip(spans, columns, strict=True)],
            [(span, slope) for span, (_, slope) in zip(spans, columns, strict=True) if slope is not None],
        )

    def _at_shares(self, term: Term, scenario: Scenario) -> tuple[Floats, Floats | None]:
        """The term averaged over its categorical variables, each at its shares and independent of the others."""
        lineage, weights, grid = self.lineage, np.ones(1), dict[str, Values]()
        for name in lineage.own_variables:
            reaches = not lineage.reached(frozenset([name])).isdisjoint(term.variables)
            if lineage.is_categorical(name) and reaches and name not in lineage.reached(scenario.moved):
                distinct, shares = self.averaging.profiles.shares(name)
                grid = {key: Values(np.repeat(v.array, len(shares)), v.coding) for key, v in grid.items()}
                grid[name] = Values(np.tile(distinct.array, len(weights)), distinct.coding)
                weights = np.outer(weights, shares).ravel()
        scope = lineage.scope(lambda name: grid.get(name) or self.lookup(name), scenario, follow=True)
        values, slope = term.columns(scope, scenario.fixed)
        return _sums(values, weights)[:, None], None if slope is None else _sums(slope, weights)[:, None]


def _index(coefficients: Floats, parts: Parts) -> Floats:
    return sum((coefficients[..., span] @ values for span, values in parts), np.zeros((*coefficients.shape[:-1], 1)))


def _sums(values: Floats, weights: Floats) -> Floats:
    return values[..., 0] * weights.sum() if values.shape[-1] == 1 else values.dot(weights)


def _along(directions: Floats, parts: Parts) -> Floats:
    """Each row's part along these directions of the coefficients, and the size of the numbers summed for it."""
    sizes = [(span, np.abs(values)) for span, values in parts]
    return np.array([_index(directions, parts), _index(np.abs(directions), sizes)])


def _is_more_than_rounding(parts: Floats, sizes: Floats) -> Bools:
    return np.count_nonzero(without_rounding(parts, sizes), axis=0) > 0


@dataclass
class _Held:
    """The columns that some scenarios leave alone."""

    block: Block
    parts: Parts

    @_per_block
    def index(self) -> Floats:
        return _index(self.block.fit.coefficients, self.parts) + self.block.offset

    @_per_block
    def along(self) -> Floats:
        return _along(self.block.fit.unknown, self.parts)


@dataclass(frozen=True)
class Case:
    """One scenario on one block."""

    block: Block
    scenario: Scenario
    held: _Held
    changed: Parts
    slopes: Parts

    def _whole(self, parts: Parts) -> Floats:
        matrix = np.zeros((len(self.block.base), len(self.block.weights)))
        for span, values in parts:
            matrix[span] = values
        return matrix

    @_per_block
    def _limits(self) -> tuple[Floats, float]:
        """The weights of the rows with a finite index, and what the others add; NaN if the data cannot say."""
        block, unknown = self.block, self.block.fit.unknown
        at_limit: Bools = block.dropped
        if self._moves_an_omitted_term():
            return block.weights, np.nan
        if len(unknown):
            along = self.held.along + _along(unknown, self.changed)
            left_its_place = np.ones(len(at_limit), bool)
            if block.averaging.by_row:
                was = block.observed_along
                left_its_place = _is_more_than_rounding(along[0] - was[0], along[1] + was[1])
            # Absorbed levels make up for wherever a row is observed, so there only a move leaves its index open.
            is_open = _is_more_than_rounding(*along) if block.fit.levels is None else left_its_place | at_limit
            at_limit = at_limit & ~left_its_place & is_open
            if np.any((is_open | _is_more_than_rounding(*_along(unknown, self.slopes))) & ~at_limit):
                return block.weights, np.nan
        if not at_limit.any():
            return block.weights, 0.0
        settled = np.nan if block.averaging.on_link else block.weights[at_limit] @ block.outcome[at_limit]
        return block.weights * ~at_limit, float(settled) * (not self.scenario.is_slope)

    def _moves_an_omitted_term(self) -> bool:
        """Its coefficient stands at zero, which would pass for an effect of zero."""
        if (aliases := self.block.fit.aliases) is None or not len(aliases):
            return False
        omitted = aliases.shape[1] - 1 - np.argmax(aliases[:, ::-1] != 0, axis=1)  # of collinear columns, the last
        if not any(np.any((span.start <= omitted) & (omitted < span.stop)) for span, _ in self.changed):
            return False
        x, base = self._whole(self.held.parts + self.changed), self.block.base
        changes = [(x - base, np.abs(x) + np.abs(base)), (slopes := self._whole(self.slopes), np.abs(slopes))]
        return any(
            np.any((parts_along(aliases, change, size) != 0) & (change[omitted] != 0)) for change, size in changes
        )

    def values(self, draws: Floats) -> Floats:
        (weights, settled), family = self._limits, self.block.averaging.family
        index = _index(draws, self.held.parts + self.changed) + self.block.offset
        per_row = (
            family.derivatives(index)[1] * _index(draws, self.slopes) if self.scenario.is_slope else family.mean(index)
        )
        return _sums(per_row, weights) + settled

    def value_and_gradient(self) -> Floats:
        (weights, settled), block, fit = self._limits, self.block, self.block.fit
        if self.scenario.is_slope and not self.scenario.fixed and self.scenario.variable in fit.design.variables:
            if weights is block.weights and fit.levels is None and all(v.shape[1] == 1 for _, v in self.slopes):
                return self._constant_slope(settled)
            mean, slope, bend = block.base_derivatives
        else:
            index = self.held.index + _index(fit.coefficients, self.changed)
            mean, slope, bend = block.averaging.family.derivatives(index)
        gradient, pull = np.zeros(len(block.base)), weights * slope
        if self.scenario.is_slope:
            rate = _index(fit.coefficients, self.slopes)
            for span, values in self.slopes:
                gradient[span] = _sums(values, pull)
            value, pull = _sums(rate, pull), weights * bend * rate
        else:
            value = _sums(mean, weights)
        for span, values in self.held.parts + self.changed:
            gradient[span] += _sums(values, pull)
        levels = () if fit.levels is None else fit.fixed_effects.totals(pull, block.rows)
        return np.concatenate([[value + settled], gradient, levels])

    def _constant_slope(self, settled: float) -> Floats:
        """The usual case of a variable that enters as itself, where all such variables share two sums."""
        (total, bends), rate = self.block.unit_slope, _index(self.block.fit.coefficients, self.slopes)
        gradient = rate * bends
        for span, values in self.slopes:
            gradient[span] += values[:, 0] * total
        return np.concatenate([rate * total + settled, gradient])
