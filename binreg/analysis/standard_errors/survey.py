"""Design-based errors by Taylor linearisation, for PSUs drawn with replacement within strata."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from binreg.analysis.standard_errors.base import StandardErrorMethod
from binreg.analysis.survey_design import Sampling, sampling_units
from binreg.errors import UserError, counted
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

    def description(self, solution: Solution) -> list[Note]:
        se, parts = self.model.se, []
        if se.by:
            parts.append(counted(self.dependence.units.count, "PSU") + " of {0}")
        if se.strata:
            parts.append(f"{counted(self._strata, 'stratum', 'strata')} of {{{len(se.by)}}}")
        source = f", from {' in '.join(parts)}" if parts else ""
        text = f"Design-based (linearised) standard errors{source}."
        notes = [Note(kind="errors", text=text, names=(*se.by, *filter(None, [se.strata])))]
        if lonely := int(np.sum(self.dependence.units_in_stratum == 1)):
            strata = counted(lonely, "stratum", "strata")
            text = f"In {strata} with a single PSU, that PSU is compared with the overall mean."
            notes.append(Note(kind="caution", text=text))
        return notes
