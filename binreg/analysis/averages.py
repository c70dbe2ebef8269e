"""The engine of every effect: predictions or slopes under scenarios, averaged over rows, with analytic Jacobians."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from binreg.analysis.cases import Block
from binreg.analysis.fit import Fit
from binreg.analysis.profiles import Profiles
from binreg.arrays import Bools, Floats, Ints, Rows
from binreg.design.lineage import Scenario
from binreg.progress import tracked
from binreg.stats.blocks import require_room, spans_of
from binreg.stats.families import LINEAR, Family
from binreg.stats.parallel import map_ordered

_DRAW_CELLS = 2**17
_LARGEST_SHARE = 0.21  # of an average that an observation alone in its level may make: one in five is not too much
_FEWER = "Ask for fewer values, groups or draws."


@dataclass(frozen=True)
class Averaging:
    """Over which rows of which fit, and with the other variables where."""

    fit: Fit
    positions: Ints | None = None  # a group's rows in the sample, or all
    at: str = "observed"
    on_link: bool = False

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(self.fit.lineage) if self.positions is None else Profiles(self.fit.lineage, self.positions)

    @property
    def family(self) -> Family:
        return LINEAR if self.on_link else self.fit.setup.family

    @property
    def by_row(self) -> bool:
        """Absorbed effects stay with their rows even where the regressors are held at typical values."""
        return self.at == "observed" or self.fit.levels is not None

    def _blocks(self) -> list[Rows]:
        if not self.by_row:
            return [slice(0, 1)]
        rows = len(self.fit.sample if self.positions is None else self.positions)
        spans = spans_of(rows, self.fit.design.width // 4)  # long ones, as each variable costs Python's time per block
        return [span if self.positions is None else self.positions[span] for span in spans]

    def estimate(self, scenarios: Sequence[Scenario]) -> tuple[Floats, Floats]:
        """Each scenario's average, NaN if it has none, and its gradient in the coefficients and absorbed levels."""
        averages, gradients = self._estimate(scenarios)
        return np.where(self._rests_on_one_observation(scenarios), np.nan, averages), gradients

    def _rests_on_one_observation(self, scenarios: Sequence[Scenario]) -> Bools:
        """Such an average would give that observation's outcome away."""
        fit, counts = self.fit, self.fit.sample.counts
        if self.positions is not None and len(self.positions) == 1 and (counts is None or counts[self.positions] == 1):
            return np.ones(len(scenarios), bool)
        if fit.lone is None or not len(fit.lone):
            return np.zeros(len(scenarios), bool)
        index_gradients = replace(self, on_link=True)._estimate(scenarios)[1][:, : fit.design.width]
        return np.abs(index_gradients @ fit.lone.T).max(axis=1) > _LARGEST_SHARE

    def _estimate(self, scenarios: Sequence[Scenario]) -> tuple[Floats, Floats]:
        fit = self.fit
        width = fit.design.width + (0 if fit.levels is None else len(fit.levels))
        require_room(8 * len(scenarios) * width, "The effect", _FEWER)

        def of_block(rows: Rows) -> tuple[float, Floats]:
            block, sums = Block(self, rows), np.zeros((len(scenarios), 1 + width))
            with np.errstate(all="ignore"):
                for position, case in block.cases(scenarios):
                    sums[position] = case.value_and_gradient()
            return block.weights.sum(), sums

        averages = _weighted_mean(map_ordered(of_block, self._blocks()))
        return np.where(np.isfinite(averages).all(axis=1), averages[:, 0], np.nan), np.nan_to_num(averages[:, 1:])

    def at_draws(self, scenarios: Sequence[Scenario], draws: Floats) -> Floats:
        """Each scenario's average under each row of coefficients."""
        require_room(8 * len(scenarios) * len(draws), "The effect", _FEWER)
        blocks = self._blocks()

        def of_block(rows: Rows) -> tuple[float, Floats]:
            block, sums = Block(self, rows), np.zeros((len(draws), len(scenarios)))
            size = max(1, _DRAW_CELLS // len(block.weights))
            batches = [draws[first : first + size] for first in range(0, len(draws), size)]
            with np.errstate(all="ignore"):
                for position, case in block.cases(scenarios):
                    sums[:, position] = np.concatenate(list(map_ordered(case.values, batches)))
            return block.weights.sum(), sums

        return _weighted_mean(tracked("Effects of the draws", map_ordered(of_block, blocks), len(blocks)))


def _weighted_mean(parts: Iterator[tuple[float, Floats]]) -> Floats:
    weight, sums = next(parts)
    for more_weight, more_sums in parts:
        weight, sums = weight + more_weight, sums + more_sums
    return sums / weight
