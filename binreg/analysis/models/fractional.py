"""Papke and Wooldridge's (1996) fractional logit: a logit mean for a share, by Bernoulli quasi-likelihood."""

from __future__ import annotations

from binreg.analysis.fit import Fit
from binreg.analysis.models.glm import Glm
from binreg.analysis.rows import measure_rows
from binreg.data.moments import mean
from binreg.results import Estimate
from binreg.stats.blocks import Blocks
from binreg.stats.families import FRACTIONAL, Family


class Fractional(Glm):
    @property
    def family(self) -> Family:
        return FRACTIONAL

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        """Their R² of the shares themselves, and the quasi-likelihood that Stata's fracreg prints."""
        loglik, null = fit.findings.log_likelihood, self.null_log_likelihood(data)
        assert loglik is not None and null is not None
        error = mean((data.y - data.of_sample(fit.predictions())) ** 2, data.weights)
        variance = mean((data.y - mean(data.y, data.weights)) ** 2, data.weights)
        values = {"loglik": loglik, "null_loglik": null, "mcfadden_r2": 1 - loglik / null}
        return measure_rows(self.name, values | {"r2": 1 - error / variance, "rmse": error**0.5})

    @property
    def headline_measures(self) -> tuple[str, ...]:
        return ("r2",)
