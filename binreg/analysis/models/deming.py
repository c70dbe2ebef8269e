"""Deming regression, for regressors that are measured with error."""

from __future__ import annotations

from functools import partial

from binreg.analysis.fit import Fit
from binreg.analysis.models.least_squares import LeastSquares
from binreg.errors import UserError
from binreg.messages import Formatted, message
from binreg.results import Estimate, Note
from binreg.stats.blocks import Blocks
from binreg.stats.deming import fit_deming
from binreg.stats.solution import Estimator


class Deming(LeastSquares):
    def check(self) -> None:
        if not (self.design.has_intercept and self.design.width > 1):
            cause = "A Deming model needs an intercept and at least one regressor."
            raise UserError(cause, "Change the formula.", key=("formula",))
        if any(len(term.factors) > 1 or term.factors[0].coding for term in self.design.terms[1:]):
            cause = (
                "Deming regression treats every regressor as a noisy measurement, which levels and products are not."
            )
            raise UserError(cause, "Use numeric regressors only.", key=("formula",))

    @property
    def error_ratio(self) -> float:
        return self.model.error_ratio or 1.0

    @property
    def estimator(self) -> Estimator:
        return partial(fit_deming, error_ratio=self.error_ratio)

    def estimator_notes(self) -> list[Note]:
        if self.error_ratio == 1:
            return [Note(kind="estimator", message=message("estimators.total_least_squares"))]
        said = message("estimators.deming", ratio=Formatted(self.error_ratio, "g"))
        return [Note(kind="estimator", message=said)]

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        """Its line does not minimise these residuals, so it has no R²."""
        return [row for row in super().measures(fit, data) if not row.term.endswith("r2")]
