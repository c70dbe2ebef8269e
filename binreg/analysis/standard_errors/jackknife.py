"""The jackknife, which leaves out each cluster or observation in turn (CR3)."""

from __future__ import annotations

from binreg.analysis.standard_errors.base import Refitting
from binreg.analysis.standard_errors.cluster import Cluster
from binreg.messages import Listed, Message, message
from binreg.stats.covariance import Covariance
from binreg.stats.resampling import jackknife
from binreg.stats.solution import Solution


class Jackknife(Cluster):
    suits_few_clusters = True

    def estimate(self, solution: Solution, refitting: Refitting) -> Covariance:
        return jackknife(refitting(), self.resampled_clusters(solution))

    def statement(self, clusters: Listed) -> Message:
        return message("errors.jackknife_clusters", clusters=clusters) if self.names else message("errors.jackknife")
