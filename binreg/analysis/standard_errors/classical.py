"""Classical standard errors: the inverse of the information, which trusts the model's own variance."""

from __future__ import annotations

from binreg.analysis.standard_errors.base import Refitting, StandardErrorMethod
from binreg.messages import message
from binreg.results import Note
from binreg.stats.covariance import Covariance, classical
from binreg.stats.solution import Solution


class Classical(StandardErrorMethod):
    @property
    def moment_dependence(self) -> None:
        return None

    def estimate(self, solution: Solution, refitting: Refitting) -> Covariance:
        return classical(solution)

    def description(self, solution: Solution) -> list[Note]:
        return [Note(kind="errors", message=message("errors.classical"))]
