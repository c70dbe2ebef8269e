"""The jackknife, which leaves out each cluster or observation in turn (CR3)."""

from __future__ import annotations

from binreg.analysis.standard_errors.base import Refitting
from binreg.analysis.standard_errors.cluster import Cluster
from binreg.results import Note
from binreg.stats.covariance import Covariance
from binreg.stats.resampling import jackknife
from binreg.stats.solution import Solution


class Jackknife(Cluster):
    suits_few_clusters = True

    def estimate(self, solution: Solution, refitting: Refitting) -> Covariance:
        return jackknife(refitting(), self.resampled_clusters(solution))

    def description(self, solution: Solution) -> list[Note]:
        unit = f"cluster of {self.counted_clusters(solution)}" if self.clusters else "observation"
        text = f"Jackknife standard errors, leaving out each {unit} in turn."
        return [Note(kind="errors", text=text, names=self.names)]
