"""Logit, probit and cloglog models of a yes/no outcome, by maximum likelihood."""

from __future__ import annotations

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.measures import has_constant, likelihood_rows
from binreg.analysis.models.glm import Glm
from binreg.data.moments import mean
from binreg.results import Estimate
from binreg.stats.blocks import Blocks


class Binary(Glm):
    def null_log_likelihood(self, data: Blocks) -> float | None:
        """In closed form where there is no offset."""
        if data.offset is not None:
            return super().null_log_likelihood(data)
        share = mean(data.y, data.weights)
        fitted = share if has_constant(self) else float(self.family.mean(np.zeros(1))[0])
        return float(data.total_weight * (share * np.log(fitted) + (1 - share) * np.log1p(-fitted)))

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        if fit.findings.log_likelihood is None:
            return []
        constants = int(has_constant(self) and self.model.has_predictions)
        return likelihood_rows(fit, data, fit.findings.log_likelihood, self.null_log_likelihood(data), constants)
