"""A fitted model: its numbers, and the one way in which any quantity gets its uncertainty from them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from binreg.analysis.setup import Setup
from binreg.analysis.uncertainty import Uncertainty
from binreg.arrays import Bools, Floats, Ints, Rows
from binreg.data.frame import Frame
from binreg.design.design import Design
from binreg.design.lineage import Lineage
from binreg.design.sample import Sample
from binreg.errors import UserError
from binreg.results import Dropped, Estimate, Note, PenaltyPath, Record
from binreg.spec.models import Model
from binreg.stats.blocks import spans_of
from binreg.stats.covariance import Covariance
from binreg.stats.fixed_effects import FixedEffects
from binreg.stats.groups import Groups
from binreg.stats.inference import Inference, from_draws, wald
from binreg.stats.parallel import map_ordered
from binreg.stats.profile import profile
from binreg.stats.solution import Solution
from binreg.stats.wild import Wild


class Findings(Record):
    """What fitting found, beside arrays."""

    estimates: tuple[Estimate, ...] = ()  # the coefficients first, one for each column of the design
    notes: tuple[Note, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    path: PenaltyPath | None = None
    parameters: int = 0  # those estimated on the rows left, absorbed levels included
    rank: int = 0  # of the design on the whole sample, infinite terms included
    log_likelihood: float | None = None
    squared_error: float | None = None
    within_squares: float | None = None


@dataclass(frozen=True)
class Fit:
    setup: Setup
    coefficients: Floats  # zero for a column that was not estimated
    covariance: Covariance | None  # penalised estimates have none
    unknown: Floats  # directions of the coefficients that the data leave open, one in each row
    aliases: Floats | None = None  # the same for terms omitted whole, which matter only if a scenario moves them
    left: Ints | None = None  # the rows of the sample that were not predicted perfectly, unless all
    levels: Floats | None = None  # of absorbed effects
    lone: Floats | None = None  # the directions that only an observation alone in its level determines
    findings: Findings = field(default_factory=Findings)
    index: Floats | None = None  # the matrix times the coefficients, if that was at hand; it is not stored

    @property
    def name(self) -> str:
        return self.setup.name

    @property
    def model(self) -> Model:
        return self.setup.model

    @property
    def sample(self) -> Sample:
        return self.setup.sample

    @property
    def frame(self) -> Frame:
        return self.setup.sample.frame

    @property
    def design(self) -> Design:
        return self.setup.design

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.design, self.sample)

    @cached_property
    def solution(self) -> Solution:
        """Scores are too large to store, so the few methods that need them later solve the model again."""
        return self.setup.solve()

    @cached_property
    def wild(self) -> Wild:
        return Uncertainty(self.setup, self.solution).wild()

    @cached_property
    def at_limit(self) -> Bools:
        """The rows whose fitted probability is exactly 0 or 1."""
        at_limit = np.full(len(self.sample), self.left is not None)
        if self.left is not None:
            at_limit[self.left] = False
        return at_limit

    @cached_property
    def fixed_effects(self) -> FixedEffects:
        """The groups of `levels`, for every row of the sample. A row at its limit gets any group's."""
        ways = []
        for way in self.setup.fixed_effects.ways:
            present = np.bincount(way.codes[~self.at_limit], minlength=way.count) > 0
            ways.append(Groups(np.maximum(np.cumsum(present) - 1, 0)[way.codes], int(present.sum())))
        return FixedEffects(tuple(ways))

    def offset(self, positions: Rows) -> Floats | float:
        return 0.0 if self.levels is None else self.fixed_effects.expand(self.levels, positions)

    @property
    def predicts(self) -> bool:
        return self.model.estimator != "conditional"

    def predictions(self, scale: str = "response") -> Floats:
        """One for each row of the sample. A row predicted perfectly has probability 0 or 1, and an infinite index."""
        if not self.predicts:
            raise UserError(
                f"`{self.name}` is a conditional logit, which estimates no probabilities.", "Use another model."
            )

        def of_span(span: slice) -> Floats:
            index = self.coefficients @ self.setup.matrix(span) if self.index is None else self.index[span]
            index = index + self.offset(span)
            values, y = index if scale == "link" else self.setup.family.mean(index), self.sample.outcome[span]
            if self.left is None:
                return values
            return np.where(self.at_limit[span], np.where(y == 1, np.inf, -np.inf) if scale == "link" else y, values)

        result, spans = np.empty(len(self.sample)), spans_of(len(self.sample), self.design.width)
        for span, values in zip(spans, map_ordered(of_span, spans), strict=True):
            result[span] = values
        return result

    def infer(
        self, estimates: Floats, jacobian: Floats, linear: bool = False, errors: Floats | None = None
    ) -> Inference:
        """By the model's own method. `linear` says that the quantities are exactly `jacobian @ coefficients`."""
        covariance, level = self.covariance, self.setup.level
        if covariance is None:
            return wald(estimates, np.full(len(estimates), np.nan), np.inf, level)
        # A billionth of the classical error is rounding in the fit, not a tiny estimate.
        rounding = 1e-9 * np.linalg.norm(jacobian @ covariance.classical_root, axis=1)
        estimates = np.where(np.abs(estimates) < rounding, 0.0, estimates)
        errors = covariance.standard_errors(jacobian) if errors is None else errors
        if covariance.draws is not None and (linear or self.levels is None):  # replicates keep no absorbed levels
            return from_draws(
                estimates, errors, estimates + covariance.linear_draws(jacobian, self.coefficients), level
            )
        by_wald = wald(estimates, errors, covariance.df, level)
        if self.model.se.type == "wild":
            return self.wild.infer(jacobian, by_wald, level, linear, covariance.is_imputed(jacobian))
        if self.model.interval == "profile" and linear:
            return profile(self.solution, jacobian, by_wald, level)
        return by_wald
