"""The values that a variable takes along a curve, or from one curve to the next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binreg import limits
from binreg.analysis.figures.groups import rounded
from binreg.analysis.figures.observations import FEW_VALUES, Observations
from binreg.analysis.fit import Fit
from binreg.analysis.profiles import Profiles
from binreg.arrays import Floats
from binreg.data.frame import Values
from binreg.design.lineage import Lineage
from binreg.errors import UserError, blame
from binreg.spec.figures import AlongFigure

_STEEP = 20  # the ratio of a range's ends from which even steps would show as corners


@dataclass(frozen=True)
class Stops:
    numbers: Floats  # as in the column's array
    are_levels: bool = False  # rather than samples of a continuum
    is_trimmed: bool = False  # whether some of the data lie beyond them


def named_values(texts: Sequence[str], name: str, lineage: Lineage) -> Floats:
    profiles = Profiles(lineage)
    return np.array(list(dict.fromkeys(profiles.value(name, text).array[0] for text in texts)), dtype=float)


def _levels(name: str, values: Values, rows: Observations, most: int) -> Stops:
    if (present := rows.few_values(values.array, most)) is None:
        raise UserError(f"`{name}` has more than {most} levels.", f"Choose some, as in `set: {{{name}: [a, b]}}`.")
    return Stops(present, are_levels=True)


def stops_along(figure: AlongFigure, fit: Fit, name: str, values: Values, rows: Observations) -> Stops:
    is_categorical, has_range = fit.lineage.is_categorical(name), bool(figure.start or figure.to)
    if has_range and (is_categorical or name in figure.set):
        cause = f"`{name}` has levels or `set` values, so it takes no range."
        raise UserError(cause, "Remove `from` and `to`.", key=("from" if figure.start else "to",))
    if figure.xscale == "log" and (is_categorical or values.is_date):
        raise UserError(f"`{name}` is not an amount, so it has no logarithm.", "Remove `xscale`.", key=("xscale",))
    if name in figure.set:
        with blame("set", name):
            numbers = np.sort(named_values(figure.set[name], name, fit.lineage))
        return Stops(numbers, is_categorical or len(numbers) < 3)
    if is_categorical:
        with blame("x"):
            return _levels(name, values, rows, limits.FIGURE_LEVELS)
    few = None if has_range else rows.few_values(values.array, FEW_VALUES)
    if few is not None and (len(few) < 3 or fit.lineage.is_stepped(name)):
        return Stops(few, are_levels=len(few) < 3)
    return _range(figure, fit, name, values, rows)


def _range(figure: AlongFigure, fit: Fit, name: str, values: Values, rows: Observations) -> Stops:
    (least, most), (low, high) = rows.extent(values.array), rows.quantiles(values.array, [0.005, 0.995])
    reach = (high - low) / 4 or np.inf  # a few far values must not squeeze all the others into a corner
    reach = np.inf if figure.xscale == "log" else reach
    ends = [least if least >= low - reach else low, most if most <= high + reach else high]
    for index, (key, text) in enumerate((("from", figure.start), ("to", figure.to))):
        with blame(key):
            ends[index] = named_values([text], name, fit.lineage)[0] if text else ends[index]
    start, end = ends
    if start >= end:
        key = "from" if figure.start else "to"
        raise UserError(f"The range of `{name}` does not ascend.", "Give a `from` below `to`.", key=(key,))
    count = 25 if figure.at == "observed" else 61
    even = np.linspace(start, end, count)
    if start > 0 and (figure.xscale == "log" or end > _STEEP * start):  # a logarithm bends most near its low end
        ratios = np.geomspace(start, end, count)
        even = ratios if figure.xscale == "log" else np.append(even, ratios[ratios < even[count // 6]])
    dense = rows.quantiles(values.array, np.linspace(0.02, 0.98, count // 4))  # where a skewed variable bends
    numbers = np.union1d(even, dense[(dense > start) & (dense < end)])
    is_trimmed = (not figure.start and start > least) or (not figure.to and end < most)
    return Stops(np.unique(np.round(numbers * 86_400)) / 86_400 if values.is_date else numbers, False, bool(is_trimmed))


def stops_across(figure: AlongFigure, fit: Fit, name: str, values: Values, rows: Observations) -> Stops:
    has_levels = fit.lineage.is_categorical(name) or rows.few_values(values.array, 5) is not None
    if name in figure.set:
        with blame("set", name):
            return Stops(named_values(figure.set[name], name, fit.lineage), has_levels)
    if has_levels:
        with blame("by"):
            return _levels(name, values, rows, limits.FIGURE_PANELS)
    percentiles = rows.quantiles(values.array, [0.1, 0.5, 0.9])
    short = rounded(percentiles, values)
    least, most = rows.extent(values.array)
    return Stops(np.unique(np.where((least <= short) & (short <= most), short, percentiles)))
