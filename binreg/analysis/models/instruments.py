"""Instrumental variables, with what their readers ask for: the first stage, its F, and the overidentification test."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from binreg.analysis.findings import Findings
from binreg.analysis.models.least_squares import LeastSquares
from binreg.analysis.notes import MOST_NAMES
from binreg.analysis.rows import measure, numbers_of
from binreg.arrays import Bools, Floats
from binreg.design.design import Design
from binreg.design.learn import learn_design
from binreg.errors import UserError, blame, suggest
from binreg.language.formula import term_text
from binreg.language.nodes import variables_of
from binreg.messages import labelled_terms, message
from binreg.results import Condition, Estimate, Note
from binreg.spec.result_blocks import ResultBlock
from binreg.stats.blocks import Blocks
from binreg.stats.glm import fit_linear
from binreg.stats.inference import Restrictions, chi2_tail, f_tail, wald, wald_statistic
from binreg.stats.instruments import Instrumented
from binreg.stats.resampling import Refitter
from binreg.stats.solution import Estimator, Solution

WEAK_F = 10


class TwoStageLeastSquares(LeastSquares):
    is_efficient = False

    @property
    def _named(self) -> tuple[str, ...]:
        assert self.model.iv
        return self.model.iv.endogenous

    def check(self) -> None:
        _ = self.instruments
        for name in self._named:
            if not any(name in self.sample.frame.ancestry(variable) for variable in self.design.variables):
                fix = suggest(name, self.design.variables, "regressors")
                raise UserError(f"The endogenous `{name}` is not in the formula.", fix, key=("iv",))

    def _is_endogenous(self, variables: Iterable[str]) -> bool:
        """A derived column is as endogenous as its sources."""
        return any(source in self._named for name in variables for source in self.sample.frame.ancestry(name))

    @cached_property
    def endogenous(self) -> Bools:
        """For each column of the design."""
        variables = ([name for piece in pieces for name in piece.variables] for pieces in self.design.pieces)
        return np.array(list(map(self._is_endogenous, variables)))

    @cached_property
    def instruments(self) -> Design:
        """The excluded instruments, coded as they would be beside the exogenous terms."""
        exogenous = tuple(term for term in self.design.formula.terms if not self._is_endogenous(variables_of(*term)))
        excluded = self.model.instrument_formula().terms
        with blame("iv"):
            if self.model.instrument_formula().offsets:
                raise UserError("An offset is no instrument.", "Give the variable itself.")
            for term in excluded:
                if self._is_endogenous(variables_of(*term)) or set(term) in map(set, exogenous):
                    cause = f"The instrument `{term_text(term)}` is in the formula too."
                    raise UserError(cause, "List only excluded instruments; the exogenous terms are added for you.")
            formula = replace(self.design.formula, terms=exogenous + excluded)
            return learn_design(formula, self.sample, bool(self.model.absorb)).last_terms(len(excluded))

    def blocks(self) -> Blocks:
        """The design's columns, and after them the excluded instruments."""
        data, extra = self.columns(), self.instruments
        return data.transformed(
            lambda x, rows: np.vstack([x, self.matrix(rows, design=extra)]), data.width + extra.width
        )

    @property
    def _instrumented(self) -> Instrumented:
        return Instrumented(self.endogenous, self.errors.moment_dependence, self.is_efficient)

    @property
    def estimator(self) -> Estimator:
        return self.absorbing(self._instrumented)

    @property
    def headline_measures(self) -> tuple[str, ...]:
        return ("first_stage_f", "hansen_j")

    def findings(self, solution: Solution, data: Blocks) -> Findings:
        columns = np.flatnonzero(self.endogenous & solution.basis.kept).tolist()
        rows = [row for column in columns for row in self._first_stage(data, column, len(columns) > 1)]
        for term, (statistic, df) in solution.tests.items():
            rows.append(measure(self.name, term, statistic, df=df, p_value=chi2_tail(statistic, df)))
        said = message(
            "estimators.gmm" if self.is_efficient else "estimators.two_stage_least_squares",
            endogenous=labelled_terms(self._named, MOST_NAMES),
            instruments=labelled_terms(self.instruments.variables, MOST_NAMES),
        )
        notes = [Note(kind="estimator", message=said)]
        if any(row.term == "first_stage_f" and (row.estimate or np.inf) < WEAK_F for row in rows):
            notes.append(Note(kind="caution", message=message("estimators.weak_instruments", limit=WEAK_F)))
        return Findings(estimates=tuple(rows), notes=tuple(notes))

    def _first_stage(self, data: Blocks, column: int, one_of_several: bool) -> list[Estimate]:
        design, exogenous, estimator = self.design, np.flatnonzero(~self.endogenous), self.absorbing(fit_linear)
        stage = replace(self._instrumented.instruments(data), y=data.per_row(lambda block: block.x[column]), keep=True)
        solution = estimator(stage)
        with blame("se"):
            covariance = self.errors.covariance(solution, lambda: Refitter(solution, estimator, stage))
        coefficients, kept, identity = solution.original_coefficients, solution.basis.kept, np.eye(stage.width)
        estimates: Floats = np.where(kept, coefficients, np.nan)
        inference = wald(estimates, covariance.standard_errors(identity), covariance.df, self.level)
        terms = [(design.names[i], design.pieces[i]) for i in exogenous]
        terms += zip(self.instruments.names, self.instruments.pieces, strict=True)
        at, rows = (Condition("endogenous", design.names[column]),), []
        references = {f.expression: f.coding.levels[f.reference] for f in self.instruments.factors if f.coding}
        for (term, pieces), numbers in zip(terms, numbers_of(inference), strict=True):
            reference = references.get(pieces[0].expression) if len(pieces) == 1 else None
            row = Estimate(model=self.name, block=ResultBlock.FIRST_STAGE, term=term, pieces=pieces, at=at)
            rows.append(row.model_copy(update={"reference": reference} | (numbers or {"status": "omitted"})))
        excluded = identity[len(exogenous) :][kept[len(exogenous) :]]
        count, df2 = len(excluded), covariance.denominator_df
        restrictions = Restrictions(excluded, np.zeros(count)).independent(covariance)
        f = wald_statistic(restrictions, coefficients, covariance) / count
        numbers = {"at": at if one_of_several else (), "df": count, "df2": df2, "p_value": f_tail(f, count, df2)}
        return [*rows, measure(self.name, "first_stage_f", f, ResultBlock.FIT, **numbers)]


class TwoStepGmm(TwoStageLeastSquares):
    is_efficient = True
