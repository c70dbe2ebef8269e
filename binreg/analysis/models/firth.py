"""Firth's (1993) penalised logit, whose estimates are finite under separation and less biased for rare events."""

from __future__ import annotations

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.measures import likelihood_rows
from binreg.analysis.models.binary import Binary
from binreg.analysis.tests import restrictions_beyond
from binreg.errors import UserError
from binreg.messages import message
from binreg.results import Estimate, Note
from binreg.stats.blocks import Blocks
from binreg.stats.firth import fit_firth
from binreg.stats.glm import is_separated
from binreg.stats.profile import likelihood_ratio
from binreg.stats.resampling import Refitter
from binreg.stats.solution import Estimator, Solution


class Firth(Binary):
    @property
    def estimator(self) -> Estimator:
        return fit_firth

    def refitter(self, solution: Solution, data: Blocks) -> Refitter:
        if is_separated(data):
            cause = "Some rows are predicted perfectly in every resample, so resampling would find them almost certain."
            raise UserError(cause, "Use Firth's own profile intervals, or `inference: simulation`.")
        return super().refitter(solution, data)

    def estimator_notes(self) -> list[Note]:
        return [Note(kind="estimator", message=message("estimators.firth"))]

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        """The plain likelihood is not at its maximum, so it gives no test and no information criteria."""
        assert fit.findings.log_likelihood is not None
        return likelihood_rows(fit, data, fit.findings.log_likelihood, self.null_log_likelihood(data), None)

    def likelihood_ratio(self, fit: Fit, smaller: Fit) -> float:
        """Both fits bear the larger model's penalty."""
        count = fit.findings.rank - smaller.findings.rank
        return likelihood_ratio(fit.solution, restrictions_beyond(fit, smaller.setup, count), np.zeros(count))
