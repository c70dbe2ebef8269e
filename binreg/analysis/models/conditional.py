"""Chamberlain's (1980) conditional logit, which conditions each group's fixed effect away."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.special import gammaln

from binreg.analysis.models.binary import Binary
from binreg.errors import UserError
from binreg.messages import Labelled, message
from binreg.results import Note
from binreg.stats.blocks import Blocks
from binreg.stats.conditional import fit_conditional
from binreg.stats.solution import Estimator


class ConditionalLogit(Binary):
    def check(self) -> None:
        if self.sample.weight_type == "probability":
            groups, weights = self.fixed_effects.ways[0], np.asarray(self.sample.fit_weights)
            if not np.allclose(groups.label(weights)[groups.codes], weights, rtol=1e-9, atol=0):
                cause = f"The weights vary within `{self.model.absorb[0]}`, whose rows share one likelihood."
                raise UserError(cause, "Give each group one weight.", key=("weights",))

    @property
    def estimator(self) -> Estimator:
        return partial(fit_conditional, effects=self.fixed_effects, counts=self.sample.counts)

    def estimator_notes(self) -> list[Note]:
        said = message("estimators.conditional", groups=Labelled(self.model.absorb[0]))
        return [Note(kind="estimator", message=said)]

    def null_log_likelihood(self, data: Blocks) -> float | None:
        """Every choice of a group's events is equally likely, unless there is an offset."""
        if data.offset is not None:
            return None
        groups = self.fixed_effects.ways[0].within(data)
        copies = data.weights if data.frequency_weighted and data.weights is not None else np.ones(len(data))
        sizes, events = groups.sizes(copies), groups.sizes(data.y * copies)
        shares = groups.sizes(data.weights) / sizes
        return float(shares @ (gammaln(events + 1) + gammaln(sizes - events + 1) - gammaln(sizes + 1)))
