"""A model's penalty: the coefficients it leaves, its path, and the note that says how lambda was chosen."""

from __future__ import annotations

import numpy as np

from binreg.analysis.fit import Findings
from binreg.analysis.rows import measure
from binreg.analysis.setup import Setup
from binreg.arrays import Floats
from binreg.results import Note, PenaltyPath
from binreg.spec.models import Penalty
from binreg.stats.groups import Groups
from binreg.stats.penalised import PenalisedFit, draw_folds, fit_penalised


def penalise(setup: Setup, penalty: Penalty) -> tuple[Floats, Findings]:
    data, by = setup.blocks(), setup.model.se.by
    strength = None if penalty.strength == "cv" else float(penalty.strength)
    clusters = Groups.of(setup.sample.values(by[0]).array) if by else None
    folds = None if strength else draw_folds(data, clusters, penalty.folds, setup.seed)
    fit = fit_penalised(data, setup.family, penalty.lasso_share, penalty.steps, strength, folds, penalty.rule == "1se")
    path = PenaltyPath(
        lambdas=tuple(fit.lambdas),
        coefficients=dict(zip(setup.design.names[1:], map(tuple, fit.path.T), strict=True)),
        chosen=fit.strength,
        cv_mean=() if fit.cv_mean is None else tuple(fit.cv_mean),
        cv_error=() if fit.cv_error is None else tuple(fit.cv_error),
        lambda_min=fit.lambda_min,
        lambda_1se=fit.lambda_1se,
    )
    measures = {"lambda": fit.strength, "selected": float(np.count_nonzero(fit.coefficients[1:]))}
    estimates = tuple(measure(setup.name, term, value) for term, value in measures.items())
    return fit.coefficients, Findings(estimates=estimates, notes=(_note(penalty, fit, by[:1]),), path=path)


def _note(penalty: Penalty, fit: PenalisedFit, by: tuple[str, ...]) -> Note:
    name = f"elastic net (α = {penalty.alpha:g})" if penalty.type == "elastic_net" else penalty.type
    rule = "one-standard-error rule" if penalty.rule == "1se" else "least error"
    chosen = f", by {penalty.folds}-fold cross-validation{' over whole groups of {0}' * bool(by)} ({rule})"
    strength = f"λ = {fit.strength:.3g}{chosen * (penalty.strength == 'cv')}"
    if penalty.refit:
        text = f"Refitted on the terms that the {name} selected at {strength}. Standard errors ignore that selection."
    else:
        text = f"{name[0].upper()}{name[1:]} with {strength}. Penalised estimates have no standard errors."
    return Note(kind="estimator", text=text, names=by)
