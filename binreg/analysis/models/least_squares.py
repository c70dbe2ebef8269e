"""The linear probability model and ordinary least squares."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.measures import least_squares_measures, overall_f
from binreg.analysis.models.glm import exact_fit
from binreg.analysis.rows import measure_rows
from binreg.analysis.setup import Setup
from binreg.results import Estimate
from binreg.stats.absorbed import fit_absorbed_linear
from binreg.stats.blocks import Blocks
from binreg.stats.glm import fit_linear
from binreg.stats.solution import Estimator, Solution


class LeastSquares(Setup):
    def columns(self) -> Blocks:
        """A linear model's offset is simply taken from its outcome."""
        data = super().columns()
        return data if data.offset is None else replace(data, y=data.y - data.offset, offset=None)

    @property
    def estimator(self) -> Estimator:
        return self.absorbing(fit_linear)

    def absorbing(self, linear: Estimator) -> Estimator:
        """Any linear estimator, after the model's fixed effects are swept out."""
        if not self.model.absorb:
            return linear
        return partial(fit_absorbed_linear, effects=self.fixed_effects, estimator=linear)

    def solve(self, data: Blocks | None = None) -> Solution:
        solution = super().solve(data)
        if np.linalg.norm(solution.residuals) <= 1e-11 * np.linalg.norm(self.sample.outcome):
            raise exact_fit(self)
        return solution

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        return [*measure_rows(self.name, least_squares_measures(fit, data)), *overall_f(fit)]

    @property
    def headline_measures(self) -> tuple[str, ...]:
        return ("r2", "within_r2")

    def likelihood_ratio(self, fit: Fit, smaller: Fit) -> float:
        assert fit.findings.squared_error and smaller.findings.squared_error
        return float(self.sample.n * np.log(smaller.findings.squared_error / fit.findings.squared_error))
