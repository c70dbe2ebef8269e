"""The multinomial logit: a logit of each level of the outcome against its reference."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from binreg.analysis.models.categories import CategoryModel
from binreg.analysis.setup import Equation
from binreg.errors import UserError
from binreg.stats.blocks import Blocks
from binreg.stats.multinomial import MultinomialLikelihood
from binreg.stats.predictor import Predictor
from binreg.stats.resampling import Refitter
from binreg.stats.solution import Solution


class Multinomial(CategoryModel):
    @cached_property
    def likelihood(self) -> MultinomialLikelihood:
        return MultinomialLikelihood(len(self.levels), self.categories.reference)

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        width, others = self.design.width, enumerate(self.likelihood.others.tolist())
        return tuple(Equation(i * width + np.arange(width), self.categories.category(level)) for i, level in others)

    def refitter(self, solution: Solution, data: Blocks) -> Refitter:
        if self.errors.confined_rows is not None:
            cause = "A level of the outcome occurs in one cluster alone, so resampling cannot measure its errors."
            raise UserError(cause, "Merge it with another level, or use `cluster` errors, which allow for this.")
        return super().refitter(solution, data)

    def predicted_categories(self, on_link: bool) -> Sequence[int | None]:
        """The reference's index is zero by definition."""
        return self.likelihood.others.tolist() if on_link else super().predicted_categories(on_link)

    def predictor(self, category: int | None, on_link: bool) -> Predictor:
        assert category is not None
        make = self.likelihood.log_odds if on_link else self.likelihood.probability
        return make(category, self.design.width)
