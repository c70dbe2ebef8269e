"""What the generalised linear models share: Newton's method on one index, with or without absorbed effects."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from binreg.analysis.lone_levels import lone_rows
from binreg.analysis.setup import Setup
from binreg.arrays import Floats
from binreg.data.moments import mean, quantiles
from binreg.errors import UserError
from binreg.stats.absorbed import fit_absorbed_glm
from binreg.stats.blocks import Blocks
from binreg.stats.glm import fit_glm
from binreg.stats.solution import Estimator, Solution

SHORT_PANEL_ROWS = 10


class Glm(Setup):
    def check(self) -> None:
        """A probability model with an effect for each small group has the incidental-parameter bias."""
        if not self.family.is_probability or self.model.short_panels == "allow":
            return
        for name, groups in zip(self.model.absorb, self.fixed_effects.ways, strict=True):
            if (median := quantiles(groups.sizes(self.sample.counts), [0.5])[0]) < SHORT_PANEL_ROWS:
                raise UserError(
                    f"The median group of `{name}` has {median:g} rows. With fewer than {SHORT_PANEL_ROWS}, "
                    f"{self.model.family_phrase} with fixed effects is badly biased.",
                    "Use a logit with `estimator: conditional`, or `family: lpm`. To go on, set `short_panels: allow`.",
                    key=("absorb",),
                )

    def blocks(self) -> Blocks:
        """A count or share alone in its level would be dropped only if it were at the edge of its range, and the
        report would then tell. So there it is moved inside by far less than any estimate shows."""
        data = self.columns()
        if self.family.is_binary or not (lone := lone_rows(self.design, self.sample)).any():
            return data
        inwards = -self.family.open_side(data.y) * 1e-8 * min(data.y.mean(), data.y.max() - data.y.mean())
        return replace(data, y=data.y + lone * inwards)

    @property
    def estimator(self) -> Estimator:
        observed = self.model.follows_stata
        if self.model.absorb:
            return partial(fit_absorbed_glm, effects=self.fixed_effects, family=self.family, observed=observed)
        return partial(fit_glm, family=self.family, observed=observed)

    def solve(self, data: Blocks | None = None) -> Solution:
        solution = super().solve(data)
        if self.sample.event is not None:
            return solution
        # The links of counts and shares are canonical, so a row's curvature is its variance.
        (pearson,) = solution.data.sum(
            lambda block: (block.weighted(solution.residuals[block.span] ** 2 / solution.row_curvature(block)).sum(),)
        )
        if pearson < 1e-20 * solution.data.total_weight * mean(solution.data.y, solution.data.weights):
            raise exact_fit(self)
        return replace(solution, pearson_dispersion=pearson / solution.residual_df)

    def null_index(self, data: Blocks) -> Floats:
        """Each row's index in the model with only the intercept, if it has one, and its offset."""
        offset = np.zeros(1) if data.offset is None else data.offset
        if not (self.design.has_intercept or self.model.absorb):
            return offset
        if data.offset is None:
            return self.family.link(np.array([mean(data.y, data.weights)]))
        ones = data.transformed(lambda x, _: np.ones_like(x[:1]), 1)
        return offset + fit_glm(ones, self.family).original_coefficients

    def null_log_likelihood(self, data: Blocks) -> float | None:
        index = np.broadcast_to(self.null_index(data), len(data))
        return float(self.family.likelihood(index, data.y)[0] @ data.row_weights)


def exact_fit(setup: Setup) -> UserError:
    """Its residuals are rounding errors, from which every term would get stars."""
    return UserError(
        f"The regressors give `{setup.design.formula.outcome}` exactly, so there is no uncertainty to estimate.",
        "Leave out what the outcome was computed from.",
        key=("formula",),
    )
