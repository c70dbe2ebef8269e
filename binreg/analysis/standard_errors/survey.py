"""Design-based errors by Taylor linearisation, for PSUs drawn with replacement within strata."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from binreg.analysis.standard_errors.base import StandardErrorMethod
from binreg.analysis.survey_design import Sampling, sampling_units
from binreg.errors import UserError
from binreg.messages import Labelled, Message, message
from binreg.results import Note
from binreg.stats.covariance import Covariance
from binreg.stats.dependence import Stratified
from binreg.stats.groups import Groups
from binreg.stats.solution import Solution


class Survey(StandardErrorMethod):
    @cached_property
    def dependence(self) -> Stratified:
        se = self.model.se
        if self.sample.counts is not None and not se.by:
            raise UserError("Rows that stand for several observations are not PSUs.", "Name the PSUs with `by`.")
        sampling = Sampling(se.by[0] if se.by else None, se.strata, is_survey=True)
        psus, strata, sizes = sampling_units(sampling, self.sample.frame, self.sample.rows, len(self.sample))
        if psus.count == strata.count:
            cause = "Every stratum has a single PSU in the model's sample, so nothing measures the variance."
            raise UserError(cause, "Merge strata in pairs.")
        return Stratified(psus, strata.codes, sizes)

    @property
    def sampling_units(self) -> tuple[Groups, ...]:
        return (self.dependence.units,)

    @property
    def _strata(self) -> int:
        return len(self.dependence.units_in_stratum)

    @property
    def design_df(self) -> int:
        """PSUs less strata, counting those with a row in the sample, as R's `degf`."""
        return self.dependence.units.count - self._strata

    def measures(self, solution: Solution, covariance: Covariance) -> dict[str, float]:
        psus: dict[str, float] = {"clusters": self.dependence.units.count} if self.model.se.by else {}
        return psus | {"strata": self._strata}

    def _statement(self) -> Message:
        se, design = self.model.se, []
        if se.by:
            design.append(message("errors.psus", count=self.dependence.units.count, variable=Labelled(se.by[0])))
        if se.strata:
            design.append(message("errors.strata", count=self._strata, variable=Labelled(se.strata)))
        if len(design) == 2:
            return message("errors.survey_psus_in_strata", psus=design[0], strata=design[1])
        return message("errors.survey_psus_or_strata", units=design[0]) if design else message("errors.survey")

    def description(self, solution: Solution) -> list[Note]:
        notes = [Note(kind="errors", message=self._statement())]
        if lonely := int(np.sum(self.dependence.units_in_stratum == 1)):
            notes.append(Note(kind="caution", message=message("errors.single_psu", count=lonely)))
        return notes
