"""The exposure that a curve of counts is for, and the observed counts on that same footing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from binreg.analysis.effects.profiles import Profiles
from binreg.analysis.fit import Fit
from binreg.arrays import Floats
from binreg.data.expressions import evaluate
from binreg.data.frame import Values
from binreg.design.lineage import Scenario
from binreg.language.nodes import Call
from binreg.messages import Formatted, Labelled, Message, message
from binreg.spec.families import OutcomeType


@dataclass(frozen=True)
class Exposure:
    """exp(offset) in a model of counts, whose mean is in proportion to it."""

    fit: Fit
    at: str  # where the curve holds the variables that it does not set

    @classmethod
    def of(cls, fit: Fit, at: str) -> Exposure | None:
        """None for a model without one."""
        is_rate = fit.setup.outcome_type == OutcomeType.COUNT and fit.model.family_traits.link == "log"
        return cls(fit, at) if is_rate and fit.design.offsets else None

    def of_rows(self) -> Floats:
        """Each row's own."""
        return np.broadcast_to(np.exp(np.asarray(self.fit.setup.offset())), len(self.fit.sample))

    def moves_with(self, name: str | None) -> bool:
        """Whether it changes when this variable does."""
        moved = self.fit.lineage.terms_affected_by(frozenset([name])) if name else []
        return any(term in self.fit.design.offsets for term in moved)

    def under(self, setting: Mapping[str, Values]) -> float:
        """With these variables fixed, and the others typical or averaged over."""
        fit, profiles, is_averaged = self.fit, Profiles(self.fit.lineage), self.at == "observed"
        base = fit.sample.values if is_averaged else lambda name: profiles.typical(name, self.at)
        scope = fit.lineage.scope(base, Scenario(setting), follow=not is_averaged)
        exposure = np.exp(sum(evaluate(node, scope).array for node in fit.design.formula.offsets))
        return float(np.average(exposure, weights=fit.sample.weights if exposure.size > 1 else None))

    def along(self, name: str, places: Floats, setting: Mapping[str, Values]) -> Floats:
        """At each place of a curve along this variable."""
        if not self.moves_with(name):
            return np.full(len(places), self.under(setting))
        coding = self.fit.frame[name].coding
        values = (Values(np.array([place], int if coding else float), coding) for place in places)
        return np.array([self.under({**setting, name: value}) for value in values])

    def note(self, setting: Mapping[str, Values], *varied: str | None) -> Message:
        """What exposure the curves are for, or that it changes with one of the variables that they vary."""
        name = Labelled(self._expression())
        if any(map(self.moves_with, varied)):
            return message("curves.exposure_varies", exposure=name)
        value = Formatted(float(f"{self.under(setting):.4g}"), ",.12g")
        is_mean = self.at == "observed" and not any(map(self.moves_with, setting))
        return message("curves.exposure_averaged" if is_mean else "curves.exposure", exposure=name, value=value)

    def _expression(self) -> str:
        """`time`, for `offset(log(time))`."""
        match self.fit.design.formula.offsets:
            case (Call("offset", (Call("log", (exposure,)),)),):
                return str(exposure)
        parts = (str(node.arguments[0] if isinstance(node, Call) else node) for node in self.fit.design.formula.offsets)
        return f"exp({' + '.join(parts)})"
