"""The dummies and bins that comparisons on numeric variables make. Each has a marginal effect of its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binreg.data.expressions import BLOCK_ROWS, Scope, evaluate, stepped_variables
from binreg.design.design import Factor
from binreg.design.lineage import Lineage, Scenario
from binreg.language.nodes import Name, Node


@dataclass(frozen=True)
class Thresholds:
    """Finds a model's regressors that are made by comparing a numeric variable with a threshold."""

    lineage: Lineage

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """Derived regressors, such as `high: x > 0.5` or the bins of a `cut`."""
        lineage = self.lineage
        rules = {name: rule for name in lineage.design.variables if (rule := lineage.rule(name))}
        return tuple(name for name, rule in rules.items() if self._compares(rule) and self._is_discrete(Name(name)))

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        """Those written in the formula, such as `I(x > 0.5)`."""
        factors = self.lineage.design.factors
        return tuple(factor for factor in factors if self._compares(factor.node) and self._is_discrete(factor.node))

    def other_factors(self, name: str) -> list[Factor]:
        """The factors that move with a variable while its thresholds are held fixed."""
        affected = self.lineage.affected_holding(frozenset([name]), frozenset(self.variables))
        factors = self.lineage.design.with_offsets.factors
        return [f for f in factors if not affected.isdisjoint(f.node.variables) and f not in self.factors]

    def has_derivative(self, name: str) -> bool:
        """Not if it moves one of those factors in steps alone, as it does `floor(x)`."""
        factors = [factor for factor in self.other_factors(name) if factor.node != Name(name)]
        if not factors:
            return True
        scope = self.lineage.scope(lambda other: self.lineage.sample.values(other, slice(0, 1)), Scenario({}, name))
        return all(factor.columns(scope)[1] is not None for factor in factors)

    def _compares(self, node: Node) -> bool:
        """Whether it jumps with a numeric variable. `a == 1 & b == 1` of two dummies is an interaction instead."""
        lineage = self.lineage
        compared = [name for name in stepped_variables(node) if not lineage.is_categorical(name)]
        if len(node.variables) > 1:
            compared = [name for name in compared if not self._is_discrete(Name(name))]
        helpers = [name for name in node.variables if name not in lineage.design.variables]
        return bool(compared) or any(self._compares(rule) for name in helpers if (rule := lineage.rule(name)))

    def _is_discrete(self, node: Node) -> bool:
        """Whether it is categorical, or 0 or 1 in every row."""
        sample = self.lineage.sample
        for start in range(0, len(sample), BLOCK_ROWS):
            rows = sample.in_frame(slice(start, start + BLOCK_ROWS))
            values = evaluate(node, Scope.of(sample.frame, rows, self.lineage.design.constants))
            if values.coding:
                return True
            if not np.all((values.array == 0) | (values.array == 1) | np.isnan(values.array)):
                return False
        return True
