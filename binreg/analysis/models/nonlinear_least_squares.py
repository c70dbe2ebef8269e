"""A logit, probit or cloglog curve fitted by minimising its squared errors."""

from __future__ import annotations

from functools import partial

from binreg.analysis.fit import Fit
from binreg.analysis.measures import least_squares_measures
from binreg.analysis.rows import measure_rows
from binreg.analysis.setup import Setup
from binreg.messages import message
from binreg.results import Estimate, Note
from binreg.stats.blocks import Blocks
from binreg.stats.glm import fit_nonlinear_least_squares
from binreg.stats.solution import Estimator


class NonlinearLeastSquares(Setup):
    @property
    def estimator(self) -> Estimator:
        return partial(fit_nonlinear_least_squares, family=self.family)

    def estimator_notes(self) -> list[Note]:
        return [Note(kind="estimator", message=message("estimators.nonlinear_least_squares"))]

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        return measure_rows(self.name, least_squares_measures(fit, data))
