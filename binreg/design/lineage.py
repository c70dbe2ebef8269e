"""How a model's variables hang together: which are derived from which, and what moves when one is changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from binreg.data.expressions import Scope, WithDerivative, evaluate, numeric, stepped_variables
from binreg.data.frame import Values
from binreg.design.design import Design, Term
from binreg.design.products import Product, find_products
from binreg.design.sample import Sample
from binreg.language.nodes import Call, Name, Node
from binreg.language.parser import parse_expression


@dataclass(frozen=True, eq=False)
class Scenario:
    """What is changed in every row: variables fixed, then one shifted or differentiated."""

    fixed: Mapping[str, Values] = field(default_factory=dict)
    variable: str | None = None
    shift: float | None = None  # of `variable`; without one, the scenario is the derivative in it
    is_asked_for: bool = True  # if not, values at which the model is undefined give no number rather than an error

    @cached_property
    def moved(self) -> frozenset[str]:
        return frozenset([*self.fixed, *([self.variable] if self.variable else [])])

    @property
    def is_slope(self) -> bool:
        return self.variable is not None and self.shift is None


@dataclass(frozen=True)
class Lineage:
    """The graph of derivations behind a model's variables, so that changing `age` changes `age²` too."""

    design: Design
    sample: Sample
    _affected: dict[frozenset[str], frozenset[str]] = field(default_factory=dict)
    _terms: dict[frozenset[str], list[Term]] = field(default_factory=dict)

    @cached_property
    def products(self) -> dict[str, Product]:
        """The regressors that the file holds as squares, cubes or products of others."""
        regressors = self.design.variables
        key = ("products", self.sample.digest, regressors)
        return self.sample.frame.once(key, lambda: find_products(self.sample, regressors))

    def rule(self, name: str) -> Node | None:
        """The expression that makes a variable from others."""
        if name in self.products:
            return self.products[name].rule
        rule = self.sample.frame[name].rule
        return parse_expression(rule) if rule else None

    def sources(self, name: str) -> tuple[str, ...]:
        """The variables from which this one is made directly."""
        return self.products[name].rule.variables if name in self.products else self.sample.frame[name].sources

    @cached_property
    def _ancestors(self) -> list[str]:
        """The model's variables and all that they are derived from, each after its sources."""
        names = dict.fromkeys(name for v in self.design.variables for name in self.sample.frame.ancestry(v))
        return list(TopologicalSorter({name: self.sources(name) for name in names}).static_order())

    @cached_property
    def followers(self) -> frozenset[str]:
        """Derived variables whose sources are all in the model, or follow variables that are."""
        settled, followers = set(self.design.variables), set()
        for name in self._ancestors:
            if (sources := self.sources(name)) and settled.issuperset(sources):
                settled.add(name)
                followers.add(name)
        return frozenset(followers)

    @cached_property
    def own_variables(self) -> tuple[str, ...]:
        """The model's variables that can be changed in their own right."""
        return tuple(name for name in self.design.variables if name not in self.followers)

    def depends_on(self, name: str) -> bool:
        """Whether the model uses a variable, directly or through one derived from it."""
        return name in self._ancestors

    def affected_by(self, moved: frozenset[str]) -> frozenset[str]:
        """All that changes with `moved`. A variable in its own right answers only to sources outside the model."""
        if moved not in self._affected:
            self._affected[moved] = self.affected_holding(moved, frozenset())
        return self._affected[moved]

    def affected_holding(self, moved: frozenset[str], held: frozenset[str]) -> frozenset[str]:
        """All that changes with `moved` while the variables in `held` stay as they are."""
        causes = {name: {name} for name in moved}
        for name in self._derived:
            found = set().union(*(causes.get(source, set()) for source in self.sources(name)))
            if name in self.own_variables:
                found -= set(self.design.variables)
            if found and name not in moved and name not in held:
                causes[name] = found
        return frozenset(causes)

    @cached_property
    def _derived(self) -> list[str]:
        return [name for name in self._ancestors if self.sources(name)]

    def terms_affected_by(self, moved: frozenset[str]) -> list[Term]:
        """The terms and offsets whose columns change with `moved`."""
        if moved not in self._terms:
            affected = self.affected_by(moved)
            terms = self.design.with_offsets.terms
            self._terms[moved] = [term for term in terms if not affected.isdisjoint(term.names)]
        return self._terms[moved]

    def is_categorical(self, name: str) -> bool:
        return bool(self.sample.frame[name].coding) or Call("factor", (Name(name),)) in self._factor_nodes

    @cached_property
    def _factor_nodes(self) -> set[Node]:
        return {factor.node for factor in self.design.factors}

    def reference(self, name: str) -> str | None:
        """The level of a categorical variable that the others are compared with, unless it is simply the first."""
        for factor in self.design.factors:
            if factor.coding and factor.node in (Name(name), Call("factor", (Name(name),))):
                return factor.coding.levels[factor.reference]
        coding = self.sample.frame[name].coding
        return coding.levels[coding.reference] if coding and coding.reference is not None else None

    def is_stepped(self, name: str) -> bool:
        """Whether the model jumps as the variable grows."""
        affected = self.affected_by(frozenset([name]))
        rules = [rule for derived in affected - {name} if (rule := self.rule(derived))]
        nodes = [factor.node for term in self.terms_affected_by(frozenset([name])) for factor in term.factors]
        jumps = any(not affected.isdisjoint(stepped_variables(node)) for node in [*rules, *nodes])
        return jumps or any(self.sample.frame[derived].coding for derived in affected - {name})

    def scope(self, base: Callable[[str], Values], scenario: Scenario, follow: bool = False) -> Scope:
        """`base` under a scenario. With `follow`, followers are always made from their sources, never looked up."""
        remade = self.affected_by(scenario.moved) - scenario.moved
        if follow:
            remade |= self.followers.difference(scenario.fixed)
        known: dict[str, Values] = {}

        def moved(name: str, values: Values) -> Values:
            if name != scenario.variable:
                return values
            array = numeric(Name(name), Scope(lambda _: values)).array
            if scenario.shift is None:
                return WithDerivative(array, is_date=values.is_date, slope=np.ones(1))
            return replace(values, array=array + scenario.shift)

        def lookup(name: str) -> Values:
            if name not in known:
                known[name] = moved(name, scenario.fixed.get(name) or base(name))
            return known[name]

        for name in self._derived:
            if name in remade and (rule := self.rule(name)):
                known[name] = moved(name, evaluate(rule, Scope(lookup, self.sample.frame[name].constants)))
        return Scope(lookup, self.design.constants)
