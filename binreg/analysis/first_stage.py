"""What readers of an instrumental-variables model ask for: the first stage, its F, and the overidentification test."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from binreg.analysis.notes import naming
from binreg.analysis.rows import measure, numbers_of
from binreg.analysis.setup import Setup
from binreg.analysis.uncertainty import Uncertainty
from binreg.arrays import Floats
from binreg.results import Estimate, Note
from binreg.stats.blocks import Blocks
from binreg.stats.glm import fit_linear
from binreg.stats.inference import Restrictions, chi2_tail, f_tail, wald, wald_statistic
from binreg.stats.solution import Solution

WEAK_F = 10


def instrument_findings(setup: Setup, solution: Solution, data: Blocks) -> tuple[list[Estimate], list[Note]]:
    assert setup.model.iv
    endogenous = np.flatnonzero(setup.instrumented.endogenous & solution.basis.kept).tolist()
    rows = [row for column in endogenous for row in _first_stage(setup, data, column, len(endogenous) > 1)]
    for term, (statistic, df) in solution.tests.items():
        rows.append(measure(setup.name, term, statistic, df=df, p_value=chi2_tail(statistic, df)))
    instrumented, names = naming(setup.model.iv.endogenous)
    instruments, instrument_names = naming(setup.instruments.variables, len(names))
    method = "Two-step GMM" if setup.model.estimator == "gmm" else "Two-stage least squares"
    text = f"{method}, with {instrumented} instrumented by {instruments}."
    notes = [Note(kind="estimator", text=text, names=names + instrument_names)]
    if any(row.term == "first_stage_f" and (row.estimate or np.inf) < WEAK_F for row in rows):
        text = f"The first-stage F is below {WEAK_F}: with weak instruments the estimates and intervals are unreliable."
        notes.append(Note(kind="caution", text=text))
    return rows, notes


def _first_stage(setup: Setup, data: Blocks, column: int, one_of_several: bool) -> list[Estimate]:
    design, exogenous = setup.design, np.flatnonzero(~setup.instrumented.endogenous)
    stage = replace(setup.instrumented.instruments(data), y=data.per_row(lambda block: block.x[column]), keep=True)
    estimator = setup.absorbing(fit_linear)
    solution = estimator(stage)
    covariance = Uncertainty(setup, solution).covariance(estimator, stage)
    coefficients, kept, identity = solution.original_coefficients, solution.basis.kept, np.eye(stage.width)
    estimates: Floats = np.where(kept, coefficients, np.nan)
    inference = wald(estimates, covariance.standard_errors(identity), covariance.df, setup.level)
    terms = [(design.names[i], design.pieces[i]) for i in exogenous]
    terms += zip(setup.instruments.names, setup.instruments.pieces, strict=True)
    at = (("endogenous", design.names[column]),)
    rows = [
        Estimate(model=setup.name, block="first_stage", term=term, pieces=pieces, at=at, status=status, **numbers)
        for (term, pieces), numbers in zip(terms, numbers_of(inference), strict=True)
        for status in ["ok" if numbers else "omitted"]
    ]
    excluded = identity[len(exogenous) :][kept[len(exogenous) :]]
    restrictions = Restrictions(excluded, np.zeros(count := len(excluded))).independent(covariance)
    f, df2 = wald_statistic(restrictions, coefficients, covariance) / count, covariance.denominator_df
    tail = f_tail(f, count, df2)
    return [*rows, measure(setup.name, "first_stage_f", f, at=at * one_of_several, df=count, df2=df2, p_value=tail)]
