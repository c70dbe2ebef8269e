"""Conley's errors, for rows that depend on those near them on the globe."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from binreg.analysis.standard_errors.base import StandardErrorMethod, kernel_width_notes
from binreg.arrays import Floats
from binreg.data.expressions import Scope, numeric
from binreg.errors import UserError
from binreg.language.nodes import Name
from binreg.messages import Formatted, message
from binreg.results import Note
from binreg.stats.dependence import Dependence, Spatial
from binreg.stats.solution import Solution


class Conley(StandardErrorMethod):
    @cached_property
    def _places(self) -> tuple[Spatial, list[Note]]:
        se = self.model.se
        assert se.lat and se.lon and se.cutoff_km
        places = Spatial(self._degrees(se.lat, 90), self._degrees(se.lon, 360), se.cutoff_km, se.kernel == "uniform")
        cutoff = Formatted(se.cutoff_km, ",g")
        said = message("errors.conley_uniform" if places.uniform else "errors.conley_bartlett", cutoff=cutoff)
        return places, [Note(kind="errors", message=said), *kernel_width_notes(places.mean_weight(), "`cutoff_km`")]

    def _degrees(self, name: str, most: int) -> Floats:
        values = numeric(Name(name), Scope(self.sample.values)).array
        if (outside := np.abs(values) > most).any():
            rows = self.sample.frame.rows_text(self.sample.frame_rows(outside))
            fix = "Give degrees, and check that `lat` and `lon` are not swapped."
            raise UserError(f"`{name}` is beyond ±{most} in {rows}.", fix)
        return values

    @cached_property
    def dependence(self) -> Dependence:
        return self._places[0]

    def description(self, solution: Solution) -> list[Note]:
        return list(self._places[1])
