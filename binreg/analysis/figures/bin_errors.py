"""The variance of a mean in each bin, under the weights and the dependence that a model's `se` describes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from binreg.analysis.figures.observations import Observations
from binreg.analysis.fit import Fit
from binreg.arrays import Floats, Ints
from binreg.stats.blocks import Blocks
from binreg.stats.dependence import Independent
from binreg.stats.inference import critical_value
from binreg.stats.scores import Scores


@dataclass(frozen=True)
class BinErrors:
    """Of some of a model's rows, each in one of `count` bins."""

    fit: Fit
    rows: Observations
    bin_of: Callable[[Ints], Ints]
    count: int

    def independent_variance(self, row_variance: Callable[[Ints], Floats]) -> Floats:
        """Of the weighted mean of independent rows, each of which has the variance given."""
        rows = self.rows

        def scaled(chunk: Ints) -> Floats:
            return row_variance(chunk) if rows.are_counts else row_variance(chunk) * rows.weights_of(chunk)

        totals = rows.totals(self.bin_of, self.count, scaled)
        with np.errstate(invalid="ignore", divide="ignore"):
            return totals.means[0] / totals.weight

    def variance(self, value: Callable[[Ints], Floats]) -> Floats:
        """By Taylor linearisation, each bin a subpopulation of the whole design, as in R's `survey::svyby`."""
        totals = self.rows.totals(self.bin_of, self.count, value)

        def deviation(chunk: Ints) -> Floats:
            return value(chunk) - totals.means[0][self.bin_of(chunk)]

        dependence = self.fit.setup.errors.dependence
        if isinstance(dependence, Independent):
            return self.independent_variance(lambda chunk: deviation(chunk) ** 2)
        bins, deviations = np.full(len(self.rows.keep), -1, np.int16), np.zeros(len(self.rows.keep))
        for chunk in self.rows.chunks():
            bins[chunk], deviations[chunk] = self.bin_of(chunk), deviation(chunk)
        indicators = Blocks(
            lambda span: (bins[span] == np.arange(self.count)[:, None]).astype(float),
            self.count,
            deviations,
            self.rows.weights,
            self.rows.are_counts,
            keep=False,
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.maximum(np.diag(dependence.meat(Scores(indicators, deviations))), 0) / totals.weight**2

    def critical_values(self) -> Floats:
        """Normal, or Student's on one less than the clusters or PSUs in the bin. NaN where it has only one."""
        errors = self.fit.setup.errors
        df = np.full(self.count, float(errors.design_df or np.inf))
        for clusters in errors.sampling_units:
            seen = [np.unique(clusters.codes[r].astype(int) * self.count + self.bin_of(r)) for r in self.rows.chunks()]
            df = np.minimum(df, np.bincount(np.unique(np.concatenate(seen)) % self.count, minlength=self.count) - 1)
        return np.array([critical_value(self.fit.setup.level, own) if own >= 1 else np.nan for own in df])

    @property
    def are_rows_dependent(self) -> bool:
        """Whether the model's errors allow for clusters, a survey design, time or space."""
        return not isinstance(self.fit.setup.errors.dependence, Independent)
