"""Poisson regression: rate ratios for counts and other amounts, and Zou's (2004) risk ratios for a yes/no outcome."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln, xlogy

from binreg.analysis.fit import Fit
from binreg.analysis.models.glm import Glm
from binreg.analysis.rows import measure_rows
from binreg.data.moments import mean
from binreg.results import Estimate
from binreg.stats.blocks import Blocks
from binreg.stats.measures import information_criteria


class Poisson(Glm):
    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        """Only whole counts have a Poisson likelihood. The deviance needs none."""
        if self.sample.event is not None:
            return []
        y, weights, fitted = data.y, data.row_weights, data.of_sample(fit.predictions())
        kernel, null_kernel = fit.findings.log_likelihood, self.null_log_likelihood(data)
        assert kernel is not None and null_kernel is not None
        saturated = float((xlogy(y, y) - y) @ weights)
        values = {
            "deviance": 2 * (saturated - kernel),
            "null_deviance": 2 * (saturated - null_kernel),
            "deviance_r2": 1 - (saturated - kernel) / (saturated - null_kernel),
            "dispersion": float((y - fitted) ** 2 / fitted @ weights) / (data.n - fit.findings.estimated),
            "rmse": mean((y - fitted) ** 2, data.weights) ** 0.5,
        }
        if np.array_equal(y, np.round(y)):
            constant = float(gammaln(y + 1) @ weights)
            loglik, null = kernel - constant, null_kernel - constant
            values |= {"loglik": loglik, "null_loglik": null, "mcfadden_r2": 1 - loglik / null}
            if self.sample.weight_type != "probability":
                values |= {"events": float(y @ weights), **information_criteria(loglik, fit.findings.estimated, data.n)}
        return measure_rows(self.name, values)

    @property
    def headline_measures(self) -> tuple[str, ...]:
        return ("loglik", "deviance_r2")
