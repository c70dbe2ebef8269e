"""Errors and tests for the means of groups, where the models say that rows come in clusters."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.data.frame import Values
from binreg.stats.groups import Groups, crossed
from binreg.stats.inference import chi2_tail, f_tail

_MOST_CELLS = 1 << 25  # clusters times means compared


@dataclass(frozen=True)
class Clustering:
    """Taylor linearisation, with clusters drawn independently within strata."""

    clusters: Groups
    strata: Groups  # of the clusters
    weights: Floats

    @classmethod
    def of(cls, clusters: Values | None, strata: Values | None, weights: Floats) -> Clustering | None:
        """None if a row's cluster is unknown, or a stratum has no second cluster to vary from."""
        if not len(weights) or any(values.gaps.any() for values in (clusters, strata) if values):
            return None
        outer = Groups.of(strata.array if strata else np.zeros(len(weights)))
        inner = Groups.of(clusters.array if clusters else np.arange(len(weights)))
        nested = crossed(outer, inner)
        outer = Groups.of(nested.label(outer.codes))
        return cls(nested, outer, weights) if outer.sizes().min() > 1 else None

    def error(self, x: Floats, part: Ints) -> float | None:
        if (known := self._known(x, part)) is None:
            return None
        return float(np.sqrt(self._covariance([self._influence(x, known, self._mean(x, known))])[0, 0]))

    def test_means(self, x: Floats, parts: Collection[Ints]) -> float | None:
        """Wald's F that they are equal, adjusted for the number of clusters as Korn and Graubard do."""
        df = self.clusters.count - self.strata.count
        if not (found := self._distance(x, [None], parts)):
            return None
        chi2, q = found
        return f_tail(chi2 * (df - q + 1) / (df * q), q, df - q + 1)

    def test_shares(self, codes: Ints, parts: Collection[Ints]) -> float | None:
        """A score test: Wald's would take a level that a small group lacks for one that is known to be absent."""
        x = np.where(codes < 0, np.nan, codes)
        present = np.unique(codes[np.concatenate(list(parts))])
        found = self._distance(x, present[present >= 0][1:].tolist(), parts)
        return chi2_tail(*found) if found else None

    def _distance(self, x: Floats, levels: Collection[int | None], parts: Collection[Ints]) -> tuple[float, int] | None:
        """χ² of every group against the first, in each level's share or (for None) in the mean; and its df."""
        found = [self._known(x, part) for part in parts if np.isfinite(x[part]).any()]
        known = [part for part in found if part is not None]
        q = len(levels) * (len(known) - 1)
        if len(known) < len(found) or not 0 < q <= self.clusters.count - self.strata.count:
            return None
        if q * self.clusters.count > _MOST_CELLS:
            return None
        gaps, influences = [], []
        for level in levels:
            own = x if level is None else (x == level).astype(float)
            means = [self._mean(own, part) for part in known]
            centres = means if level is None else [self._mean(own, np.concatenate(known))] * len(known)
            first, *others = (self._influence(own, *pair) for pair in zip(known, centres, strict=True))
            gaps += [mean - means[0] for mean in means[1:]]
            influences += [other - first for other in others]
        covariance = self._covariance(influences)
        if np.linalg.matrix_rank(covariance) < q:
            return None
        return float(np.array(gaps) @ np.linalg.solve(covariance, gaps)), q

    def _known(self, x: Floats, part: Ints) -> Ints | None:
        """The rows with a value; None if they lie in one cluster, which says nothing of their variance."""
        part = part[np.isfinite(x[part])]
        return part if len(part) and np.ptp(self.clusters.codes[part]) else None

    def _mean(self, x: Floats, part: Ints) -> float:
        return float(np.average(x[part], weights=self.weights[part]))

    def _influence(self, x: Floats, part: Ints, centre: float) -> Floats:
        shares = self.weights[part] / self.weights[part].sum()
        totals = np.bincount(self.clusters.codes[part], shares * (x[part] - centre), self.clusters.count)
        return np.asarray(totals, float)

    def _covariance(self, influences: Iterable[Floats]) -> Floats:
        sizes, stratum = self.strata.sizes(), self.strata.codes
        centred = np.array([own - (self.strata.sizes(own) / sizes)[stratum] for own in influences])
        return (centred * (sizes / (sizes - 1))[stratum]) @ centred.T
