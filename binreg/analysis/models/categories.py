"""What ordered and multinomial models share: a probability for each level of the outcome."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import xlogy

from binreg import limits
from binreg.analysis.fit import Fit
from binreg.analysis.measures import likelihood_rows
from binreg.analysis.notes import MOST_NAMES
from binreg.analysis.rows import measure_rows
from binreg.analysis.setup import Setup
from binreg.design.sample import Categories
from binreg.errors import UserError
from binreg.messages import Labelled, Listed, message
from binreg.results import Estimate, Note
from binreg.stats.blocks import Block, Blocks
from binreg.stats.categories import CategoryLikelihood, fit_categories
from binreg.stats.solution import Estimator


class CategoryModel(Setup):
    @property
    def categories(self) -> Categories:
        assert self.sample.categories
        return self.sample.categories

    @property
    def levels(self) -> tuple[str, ...]:
        return self.categories.levels

    @property
    def likelihood(self) -> CategoryLikelihood:
        raise NotImplementedError

    def check(self) -> None:
        if (count := len(self.parameters_of(np.ones(self.design.width, bool)))) > limits.DESIGN_COLUMNS:
            cause = f"With {len(self.levels)} levels of the outcome the model has {count:,} parameters; "
            cause += f"the limit is {limits.DESIGN_COLUMNS:,}."
            raise UserError(cause, "Merge levels, or use fewer terms.", key=("formula",))

    @property
    def estimator(self) -> Estimator:
        return partial(fit_categories, likelihood=self.likelihood, categories=len(self.levels))

    def predicted_categories(self, on_link: bool) -> Sequence[int | None]:
        return range(len(self.levels))

    def estimator_notes(self) -> list[Note]:
        if not self.categories.empty:
            return []
        levels = tuple(Labelled(self.categories.outcome, level=level) for level in self.categories.empty)
        said = message("estimators.empty_levels", levels=Listed(levels, "or", MOST_NAMES))
        return [Note(kind="omitted", message=said)]

    def null_log_likelihood(self, data: Blocks) -> float | None:
        """With only the intercepts or cutpoints, and any offset."""
        totals = np.bincount(data.y.astype(np.intp), data.weights, len(self.levels))
        if not self.design.has_intercept:
            return float(-totals.sum() * np.log(len(self.levels)))
        if data.offset is None:
            return float(xlogy(totals, totals / totals.sum()).sum())
        return self.estimator(data.transformed(lambda x, _: x[:1], 1)).log_likelihood if totals.all() else None

    def measures(self, fit: Fit, data: Blocks) -> list[Estimate]:
        assert fit.findings.log_likelihood is not None
        constants = len(self.levels) - 1 if self.design.has_intercept else 0
        rows = likelihood_rows(fit, data, fit.findings.log_likelihood, self.null_log_likelihood(data), constants)
        return rows + measure_rows(self.name, self._predictive_measures(fit, data))

    def _predictive_measures(self, fit: Fit, data: Blocks) -> dict[str, float]:
        """The share whose likeliest level is their own, and Brier's original score, summed over the levels."""
        predictors = [view.predictor() for view in fit.by_category()]
        coefficients = [predictor.coefficients(fit.coefficients) for predictor in predictors]
        rows = np.arange(len(self.sample)) if data.positions is None else data.positions

        def of_block(block: Block) -> tuple[float, float]:
            x = self.matrix(rows[block.span], design=self.design.with_offsets) if self.design.offsets else block.x
            p = np.array([each.response.mean(own @ x) for each, own in zip(predictors, coefficients, strict=True)])
            chosen = np.arange(len(p))[:, None] == block.y
            return (p.argmax(axis=0) == block.y) @ block.row_weights, np.sum(
                (chosen - p) ** 2, axis=0
            ) @ block.row_weights

        correct, squares = data.sum(of_block)
        return {"correct": correct / data.total_weight, "brier": squares / data.total_weight}
