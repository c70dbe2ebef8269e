"""Newey and West's errors for a time series. Where rows share a period they are Driscoll and Kraay's."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from binreg.analysis.standard_errors.base import StandardErrorMethod, kernel_width_notes
from binreg.arrays import Ints
from binreg.data.dates import as_periods
from binreg.data.expressions import Scope, numeric
from binreg.data.frame import Values
from binreg.errors import UserError, counted
from binreg.language.nodes import Name
from binreg.messages import Formatted, Labelled, Message, message
from binreg.results import Note
from binreg.stats.dependence import Dependence, Serial
from binreg.stats.groups import Groups
from binreg.stats.solution import Solution


class NeweyWest(StandardErrorMethod):
    @cached_property
    def _series(self) -> tuple[Serial, list[Note]]:
        se, sample = self.model.se, self.sample
        assert se.time
        times = sample.values(se.time)
        if not times.is_date:
            times = numeric(Name(se.time), Scope(sample.values))
        groups = Groups.of(times.array)
        if groups.count < 3:
            cause = f"`{se.time}` has only {counted(groups.count, 'period')}."
            raise UserError(cause, "Newey-West needs a long series.")
        numbers, period = _number_periods(Values(groups.label(times.array), is_date=times.is_date), se.time)
        lags = int(4 * (groups.count / 100) ** (2 / 9)) if se.lags is None else se.lags
        if lags > numbers[-1]:
            cause = f"{lags:,} lags are more than the {numbers[-1]:,} periods that the data span."
            raise UserError(cause, "Use fewer.")
        periods, time = numbers[groups.codes], Labelled(se.time)
        span = message("errors.lags_of", count=lags, period=period) if period else message("errors.lags", count=lags)
        if se.by:  # each unit's series is set far enough from the next that no lag joins them
            periods = periods + Groups.of(sample.values(se.by[0]).array).codes * (numbers[-1] + lags + 2)
            said = message("errors.newey_west_within", time=time, unit=Labelled(se.by[0]), lags=span)
        elif groups.count < len(sample):
            said = message("errors.driscoll_kraay", time=time, lags=span)
        else:
            said = message("errors.newey_west", time=time, lags=span)
        cautions = [] if se.by else kernel_width_notes(lags / (numbers[-1] + 1), "`lags`")
        return Serial(periods, lags), [Note(kind="errors", message=said), *cautions]

    @cached_property
    def dependence(self) -> Dependence:
        return self._series[0]

    def factor(self, solution: Solution) -> float:
        return solution.data.n / solution.residual_df

    def description(self, solution: Solution) -> list[Note]:
        return list(self._series[1])


def _number_periods(distinct: Values, name: str) -> tuple[Ints, Message | Formatted | None]:
    """Ascending times as whole periods from the first, and the period's length unless it is one."""
    times, unit = as_periods(distinct.array) if distinct.is_date else (distinct.array, "")
    gaps = np.diff(times)
    step = float(np.gcd.reduce(gaps.astype(np.int64)) if np.all(gaps == np.round(gaps)) else gaps.min())
    if np.abs(gaps / step - np.round(gaps / step)).max() > 0.2 or gaps.sum() / step > 2**40:
        cause = f"The values of `{name}` are not on a regular grid of periods."
        raise UserError(cause, "Derive a whole-number period.")
    length: Message | Formatted | None = None
    if unit:
        length = message(f"errors.period_{unit}", count=round(step))
    elif step != 1:
        length = Formatted(step, ".4g")
    return np.append(0, np.cumsum(np.round(gaps / step))).astype(np.int64), length
