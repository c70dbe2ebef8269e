"""The pairs or cluster bootstrap, with percentile intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING

from binreg.analysis.standard_errors.base import Refitting
from binreg.analysis.standard_errors.cluster import Cluster
from binreg.arrays import Floats
from binreg.messages import Listed, Message, message
from binreg.results import Note
from binreg.stats.covariance import Covariance
from binreg.stats.inference import Inference, from_draws
from binreg.stats.resampling import bootstrap
from binreg.stats.solution import Solution

if TYPE_CHECKING:
    from binreg.analysis.fit import Fit

DEFAULT_REPLICATES = 2000


class Bootstrap(Cluster):
    @property
    def reps(self) -> int:
        return self.model.se.reps or DEFAULT_REPLICATES

    def estimate(self, solution: Solution, refitting: Refitting) -> Covariance:
        return bootstrap(refitting(), self.resampled_clusters(solution), self.reps, self.seed)

    def infer(self, fit: Fit, estimates: Floats, errors: Floats, jacobian: Floats, linear: bool) -> Inference:
        assert fit.covariance
        if not linear and fit.absorbed_effects is not None:  # the replicates keep none of those
            return super().infer(fit, estimates, errors, jacobian, linear)
        draws = estimates + fit.covariance.linear_draws(jacobian, fit.coefficients)
        return from_draws(estimates, errors, draws, fit.setup.level)

    def _left_out(self, covariance: Covariance) -> int:
        assert covariance.draws is not None
        return self.reps - len(covariance.draws)

    def measures(self, solution: Solution, covariance: Covariance) -> dict[str, float]:
        failed = self._left_out(covariance) + covariance.separated_draws
        return super().measures(solution, covariance) | {"replicates": self.reps, "failed_replicates": failed}

    def statement(self, clusters: Listed) -> Message:
        if self.names:
            return message("errors.bootstrap_clusters", count=self.reps, clusters=clusters)
        return message("errors.bootstrap", count=self.reps)

    def method_notes(self, solution: Solution, covariance: Covariance) -> list[Note]:
        notes = [Note(kind="inference", message=message("errors.percentile_intervals"))]
        if left_out := self._left_out(covariance):
            said = message("errors.failed_replicates", count=left_out, total=self.reps)
            notes.append(Note(kind="caution", message=said))
        if separated := covariance.separated_draws:
            said = message("errors.separated_replicates", count=separated, total=self.reps)
            notes.append(Note(kind="caution", message=said))
        return notes
