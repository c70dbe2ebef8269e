"""Heteroskedasticity-consistent standard errors, HC0 to HC3, as MacKinnon and White (1985) define them."""

from __future__ import annotations

from binreg.analysis.standard_errors.base import Refitting, StandardErrorMethod
from binreg.messages import message
from binreg.results import Note
from binreg.stats.covariance import Covariance, sandwich
from binreg.stats.solution import Solution


class HC0(StandardErrorMethod):
    leverage_power = 0  # each squared residual is divided by this power of one less its leverage

    def estimate(self, solution: Solution, refitting: Refitting) -> Covariance:
        return sandwich(solution, self.dependence, self.factor(solution), self.leverage_power)

    def description(self, solution: Solution) -> list[Note]:
        return [Note(kind="errors", message=message("errors.robust", type=self.model.se.type))]


class HC1(HC0):
    def factor(self, solution: Solution) -> float:
        n = solution.data.n
        return n / (n - 1) if self.follows_stata else n / solution.residual_df


class HC2(HC0):
    leverage_power = 1


class HC3(HC0):
    leverage_power = 2
