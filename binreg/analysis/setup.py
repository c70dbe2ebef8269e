"""Everything about a model that is settled before it is fitted: sample, design, groups and estimator."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from binreg.analysis.sample import model_sample
from binreg.analysis.structure import Structure, describe_structure
from binreg.arrays import Bools, Floats, Rows
from binreg.data.expressions import Scope
from binreg.data.frame import Frame
from binreg.data.moments import quantiles
from binreg.design.design import Design
from binreg.design.learn import learn_design
from binreg.design.sample import Sample
from binreg.errors import UserError, blame, listed, suggest
from binreg.language.nodes import variables_of
from binreg.spec.models import Model
from binreg.stats import absorbed, glm
from binreg.stats.blocks import Blocks
from binreg.stats.conditional import fit_conditional
from binreg.stats.deming import fit_deming
from binreg.stats.families import FAMILIES, Family
from binreg.stats.firth import fit_firth
from binreg.stats.fixed_effects import FixedEffects
from binreg.stats.groups import Groups
from binreg.stats.instruments import Instrumented
from binreg.stats.separation import CompleteSeparation
from binreg.stats.solution import Estimator, Solution

SHORT_PANEL_ROWS = 10


@dataclass(frozen=True)
class Setup:
    name: str
    model: Model
    sample: Sample
    design: Design
    level: float
    seed: int
    selected: Bools | None = None  # the columns that a penalty chose for a refit

    @property
    def family(self) -> Family:
        return FAMILIES[self.model.family]

    @cached_property
    def structure(self) -> Structure:
        with blame("se"):
            return describe_structure(self.model, self.sample)

    @cached_property
    def fixed_effects(self) -> FixedEffects:
        return FixedEffects(tuple(Groups.of(self.sample.values(name).array) for name in self.model.absorb))

    @cached_property
    def instruments(self) -> Design:
        """The excluded instruments, coded as they would be beside the exogenous terms."""
        exogenous = tuple(term for term in self.design.formula.terms if not self._is_endogenous(variables_of(*term)))
        excluded = self.model.instrument_formula().terms
        with blame("iv"):
            for term in excluded:
                if self._is_endogenous(variables_of(*term)) or set(term) in map(set, exogenous):
                    cause = f"The instrument `{':'.join(map(str, term))}` is in the formula too."
                    raise UserError(cause, "List only excluded instruments; the exogenous terms are added for you.")
            formula = replace(self.design.formula, terms=exogenous + excluded)
            return learn_design(formula, self.sample, bool(self.model.absorb)).last_terms(len(excluded))

    def _is_endogenous(self, variables: Iterable[str]) -> bool:
        """A derived column is as endogenous as its sources."""
        named = self.model.iv.endogenous if self.model.iv else ()
        return any(source in named for name in variables for source in self.sample.frame.ancestry(name))

    @cached_property
    def instrumented(self) -> Instrumented:
        assert self.model.iv
        for name in self.model.iv.endogenous:
            if not any(name in self.sample.frame.ancestry(variable) for variable in self.design.variables):
                fix = suggest(name, self.design.variables, "regressors")
                raise UserError(f"The endogenous `{name}` is not in the formula.", fix, key=("iv",))
        flags = [
            self._is_endogenous(name for piece in pieces for name in piece.variables) for pieces in self.design.pieces
        ]
        return Instrumented(np.array(flags), self.structure.moments, self.model.estimator == "gmm")

    def matrix(self, positions: Rows, out: Floats | None = None, design: Design | None = None) -> Floats:
        scope = Scope.of(self.sample.frame, self.sample.located(positions))
        return (design or self.design).matrix(scope, len(self.sample.outcome[positions]), out)

    def blocks(self) -> Blocks:
        """The design's columns, and after them any excluded instruments."""
        sample, make = self.sample, self.matrix
        data = Blocks(make, self.design.width, sample.outcome, sample.fit_weights, sample.counts is not None, fill=make)
        if self.model.iv:
            extra = self.instruments
            return data.transformed(
                lambda x, rows: np.vstack([x, self.matrix(rows, design=extra)]), data.width + extra.width
            )
        if (selected := self.selected) is not None:
            return data.transformed(lambda x, _: x * selected[:, None], data.width)
        return data

    @cached_property
    def estimator(self) -> Estimator:
        model, observed = self.model, self.model.convention == "stata"
        if model.is_linear:
            linear: Estimator = self.instrumented if model.iv else glm.fit_linear
            if model.estimator == "deming":
                return partial(fit_deming, error_ratio=model.error_ratio or 1.0)
            return self.absorbing(linear)
        if model.estimator == "conditional":
            return partial(fit_conditional, effects=self.fixed_effects, counts=self.sample.counts)
        if model.absorb:
            return partial(absorbed.fit_absorbed_glm, effects=self.fixed_effects, family=self.family, observed=observed)
        if model.estimator == "nls":
            return partial(glm.fit_nonlinear_least_squares, family=self.family)
        return fit_firth if model.estimator == "firth" else partial(glm.fit_glm, family=self.family, observed=observed)

    def absorbing(self, linear: Estimator) -> Estimator:
        if not self.model.absorb:
            return linear
        return partial(absorbed.fit_absorbed_linear, effects=self.fixed_effects, estimator=linear)

    def solve(self, data: Blocks | None = None) -> Solution:
        try:
            return self.estimator(self.blocks() if data is None else data)
        except CompleteSeparation as error:
            columns = (self.design.pieces[column] for column in np.flatnonzero(error.columns))
            names = dict.fromkeys(name for pieces in columns for piece in pieces for name in piece.variables)
            raise UserError(
                f"{listed(names)} predict{'s' * (len(names) == 1)} `{self.design.formula.outcome}` perfectly in every "
                "row (complete separation), so maximum likelihood has no finite estimates.",
                "Leave out what gives the outcome away, or use a logit with `estimator: firth`.",
                key=("formula",),
            ) from None


def set_up(name: str, model: Model, frame: Frame, level: float, seed: int, common: Iterable[str] = ()) -> Setup:
    formula = model.expanded(frame.names)
    sample = model_sample(model, frame, common, formula)
    with blame("formula"):
        if any(term == (formula.outcome,) for term in formula.terms):
            raise UserError(f"The outcome `{formula.outcome}` is also a regressor.", "Remove it from the right side.")
        design = learn_design(formula, sample, bool(model.absorb))
    setup = Setup(name, model, sample, design, level, seed)
    _check_estimator(setup)
    return setup


def _check_estimator(setup: Setup) -> None:
    model, design = setup.model, setup.design
    if (model.penalty or model.estimator == "deming") and not (design.has_intercept and design.width > 1):
        cause = f"A {'penalised' if model.penalty else 'Deming'} model needs an intercept and at least one regressor."
        raise UserError(cause, "Change the formula.", key=("formula",))
    if model.estimator == "deming" and any(len(t.factors) > 1 or t.factors[0].coding for t in design.terms[1:]):
        cause = "Deming regression treats every regressor as a noisy measurement, which levels and products are not."
        raise UserError(cause, "Use numeric regressors only.", key=("formula",))
    if model.estimator == "conditional" and setup.sample.weight_type == "probability":
        groups, weights = setup.fixed_effects.ways[0], np.asarray(setup.sample.fit_weights)
        if not np.allclose(groups.label(weights)[groups.codes], weights, rtol=1e-9, atol=0):
            cause = f"The weights vary within `{model.absorb[0]}`, whose rows share one likelihood."
            raise UserError(cause, "Give each group one weight.", key=("weights",))
    if model.estimator == "mle" and setup.family.is_probability and model.short_panels != "allow":
        for name, groups in zip(model.absorb, setup.fixed_effects.ways, strict=True):
            if (median := quantiles(groups.sizes(setup.sample.counts), [0.5])[0]) < SHORT_PANEL_ROWS:
                raise UserError(
                    f"The median group of `{name}` has {median:g} rows. With fewer than {SHORT_PANEL_ROWS}, "
                    f"a {model.family} with fixed effects is badly biased.",
                    "Use a logit with `estimator: conditional`, or `family: lpm`. To go on, set `short_panels: allow`.",
                    key=("absorb",),
                )
