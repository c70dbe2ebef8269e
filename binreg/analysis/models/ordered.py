"""The ordered logit (McCullagh's proportional odds) and the ordered probit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.models.categories import CategoryModel
from binreg.analysis.proportional_odds import proportional_odds_measure
from binreg.analysis.setup import Equation
from binreg.errors import UserError
from binreg.results import Estimate
from binreg.spec.result_blocks import ResultBlock
from binreg.stats.blocks import Blocks
from binreg.stats.ordered import OrderedLikelihood
from binreg.stats.predictor import Predictor


class Ordered(CategoryModel):
    def check(self) -> None:
        if not self.design.has_intercept:
            cause = "In an ordered model the cutpoints take the intercept's place, so it cannot be removed."
            raise UserError(cause, "Take `0` or `- 1` out of the formula.", key=("formula",))
        super().check()

    @property
    def likelihood(self) -> OrderedLikelihood:
        assert np.isclose(self.family.mean(np.array([-1.0, 1.0])).sum(), 1), "the likelihood needs a symmetric link"
        return OrderedLikelihood(self.family, len(self.levels) - 1)

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        slopes = self.likelihood.cutpoints + np.arange(self.design.width - 1)
        return (Equation(np.append(-1, slopes)),)

    def other_parameters(self) -> dict[int, Estimate]:
        names = (f"{below}|{above}" for below, above in pairwise(self.levels))
        return {
            position: Estimate(model=self.name, block=ResultBlock.CUTPOINTS, term=name)
            for position, name in enumerate(names)
        }

    def predicted_categories(self, on_link: bool) -> Sequence[int | None]:
        """All levels share one index."""
        return [None] if on_link else super().predicted_categories(on_link)

    def predictor(self, category: int | None, on_link: bool) -> Predictor:
        columns, offsets = self.design.width, len(self.design.offsets)
        if on_link:
            return self.likelihood.latent_index(columns, offsets)
        assert category is not None
        return self.likelihood.probability(category, columns, offsets)

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        return super().measures(fit, data) + proportional_odds_measure(fit)

    @property
    def headline_measures(self) -> tuple[str, ...]:
        return (*super().headline_measures, "proportional_odds")
