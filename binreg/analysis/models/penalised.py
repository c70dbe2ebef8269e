"""The lasso, ridge and elastic net, and the plain refit on the terms that they select."""

from __future__ import annotations

from functools import cached_property, partial

import numpy as np

from binreg.analysis.findings import Findings
from binreg.analysis.fit import Fit
from binreg.analysis.measures import total_variance
from binreg.analysis.models.binary import Binary
from binreg.analysis.models.least_squares import LeastSquares
from binreg.analysis.rows import measure_rows
from binreg.analysis.setup import Setup
from binreg.arrays import Bools
from binreg.data.moments import mean
from binreg.errors import UserError, blame
from binreg.messages import Formatted, Labelled, Message, message
from binreg.results import Estimate, Note, PenaltyPath
from binreg.spec.models import Penalty
from binreg.stats.blocks import Blocks
from binreg.stats.groups import Groups
from binreg.stats.penalised import PenalisedFit, draw_folds, fit_penalised, penalised_solution
from binreg.stats.solution import Estimator, Solution


class Penalised(Setup):
    """Comes before the class of the plain model, which serves for the refit."""

    @property
    def penalty(self) -> Penalty:
        assert self.model.penalty
        return self.model.penalty

    def check(self) -> None:
        if not (self.design.has_intercept and self.design.width > 1):
            cause = "A penalised model needs an intercept and at least one regressor."
            raise UserError(cause, "Change the formula.", key=("formula",))

    @cached_property
    def path(self) -> PenalisedFit:
        data, penalty, by = self.columns(), self.penalty, self.model.se.by
        strength = None if penalty.strength == "cv" else float(penalty.strength)
        clusters = Groups.of(self.sample.values(by[0]).array) if by else None
        with blame("penalty"):
            folds = None if strength else draw_folds(data, clusters, penalty.folds, self.seed)
            share, one_se = penalty.lasso_share, penalty.rule == "1se"
            return fit_penalised(data, self.family, share, penalty.steps, strength, folds, one_se)

    @cached_property
    def selected(self) -> Bools:
        if self.stored_selection is not None:
            return self.stored_selection
        return np.append(True, self.path.coefficients[1:] != 0)

    def blocks(self) -> Blocks:
        data, selected = self.columns(), self.selected
        return data.transformed(lambda x, _: x * selected[:, None], data.width) if self.penalty.refit else data

    @property
    def estimator(self) -> Estimator:
        if self.penalty.refit:
            return super().estimator
        return partial(penalised_solution, family=self.family, coefficients=self.path.coefficients)

    @property
    def headline_measures(self) -> tuple[str, ...]:
        return ("lambda", "selected")

    def findings(self, solution: Solution, data: Blocks) -> Findings:
        fit = self.path
        path = PenaltyPath(
            lambdas=tuple(fit.lambdas),
            coefficients=dict(zip(self.design.names[1:], map(tuple, fit.path.T), strict=True)),
            chosen=fit.strength,
            cv_mean=() if fit.cv_mean is None else tuple(fit.cv_mean),
            cv_error=() if fit.cv_error is None else tuple(fit.cv_error),
            lambda_min=fit.lambda_min,
            lambda_1se=fit.lambda_1se,
        )
        measures = {"lambda": fit.strength, "selected": float(np.count_nonzero(fit.coefficients[1:]))}
        return Findings(estimates=tuple(measure_rows(self.name, measures)), path=path)

    def estimator_notes(self) -> list[Note]:
        name = message(f"estimators.penalty_{self.penalty.type}", alpha=Formatted(self.penalty.lasso_share, "g"))
        if self.penalty.refit:
            method = message("estimators.refitted", penalty=name, strength=self._strength())
            caveat = message("estimators.selection_ignored")
        else:
            method = message("estimators.penalised", penalty=name, strength=self._strength())
            caveat = message("estimators.no_standard_errors")
        return [Note(kind="estimator", message=method), Note(kind="estimator", message=caveat)]

    def _strength(self) -> Message:
        """λ, and how it was chosen."""
        penalty, by, value = self.penalty, self.model.se.by, Formatted(self.path.strength, ".3g")
        if penalty.strength != "cv":
            return message("estimators.lambda_given", value=value)
        folds, rule = penalty.folds, message("estimators.rule_1se" if penalty.rule == "1se" else "estimators.rule_min")
        if by:
            return message("estimators.lambda_cv_groups", value=value, folds=folds, rule=rule, groups=Labelled(by[0]))
        return message("estimators.lambda_cv", value=value, folds=folds, rule=rule)


class PenalisedLogit(Penalised, Binary):
    pass


class PenalisedLeastSquares(Penalised, LeastSquares):
    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        """Without a refit the degrees of freedom are not known, which leaves R² alone."""
        if self.penalty.refit:
            return super().measures(fit, data)
        unexplained = mean((self.sample.outcome - fit.predictions()) ** 2, data.weights)
        return measure_rows(self.name, {"r2": 1 - unexplained / total_variance(self, data)})
