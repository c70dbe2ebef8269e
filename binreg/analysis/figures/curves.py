"""Predictions and marginal effects along a variable, and the observed outcomes beneath them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from binreg import limits
from binreg.analysis.effects import estimate_effect
from binreg.analysis.figures.groups import MOST_POINTS, facts_of, numeric, rarer_count, read
from binreg.analysis.figures.observations import Observations
from binreg.analysis.figures.stops import Stops, named_values, stops_across, stops_along
from binreg.analysis.fit import Fit
from binreg.arrays import Floats
from binreg.data.frame import Values
from binreg.design.lineage import Lineage
from binreg.errors import UserError, blame, shorten, suggest
from binreg.figure_results import Dimension, Fact, FigureData, Series
from binreg.results import Estimate
from binreg.spec.document import Spec
from binreg.spec.effects import Effect
from binreg.spec.figures import Curve, Marginal, Overview

_LEAST_BIN = 5  # observations; a smaller bin would give single rows away
_AVERAGED_CELLS = 100_000  # rows times columns, up to which the default curve averages over the sample


def overview(figure: Overview, fits: Sequence[Fit], spec: Spec) -> FigureData:
    """The first curve that works. Without one the figure shows coefficients, so that it never fails."""
    fit, rows = fits[0], Observations.of(fits[0], spec.document.seed)
    is_small = len(fit.sample) * fit.design.width <= _AVERAGED_CELLS
    if fit.predicts and (x := _default_x(fit, rows)):
        for by in dict.fromkeys([_default_by(fit, x, rows), None]):
            with suppress(UserError):
                return curve(Curve(type="curve", x=x, by=by, at="observed" if is_small else "typical"), fits, spec)
    return FigureData()


def _estimated_variables(fit: Fit) -> list[str]:
    known = {name for e in fit.findings.estimates if e.status == "ok" for piece in e.pieces for name in piece.variables}
    return [name for name in fit.lineage.own_variables if name in known]


def _default_x(fit: Fit, rows: Observations, taken: Sequence[str | None] = ()) -> str | None:
    """The first regressor with many values, or else the first numeric one, or else the first."""
    merits: dict[str, int] = {}
    for name in (name for name in _estimated_variables(fit) if name not in taken):
        if fit.lineage.is_categorical(name):
            merits[name] = rows.few_values(fit.sample.values(name).array, limits.FIGURE_LEVELS) is not None
        elif (distinct := rows.few_values(fit.sample.values(name).array)) is None:
            return name
        else:
            merits[name] = 1 + (len(distinct) > 2)
    return max(merits, key=merits.__getitem__, default=None)


def _default_by(fit: Fit, x: str, rows: Observations) -> str | None:
    """What a formula names first is what its author cares about most."""
    name = next((name for name in _estimated_variables(fit) if name != x), None)
    return name if name and rows.few_values(fit.sample.values(name).array, 3) is not None else None


@dataclass
class _Curves:
    """One model's, with `x` and `group` still in the model's own terms."""

    along: Stops
    by: Stops | None
    dimension: Dimension
    series: list[Series]
    facts: list[Fact]


def curve(figure: Curve | Marginal, fits: Sequence[Fit], spec: Spec) -> FigureData:
    defaults = (_default_x(fit, Observations.of(fit, spec.document.seed), [figure.by, *figure.set]) for fit in fits)
    if not (x := figure.x or next(filter(None, defaults), None)):
        raise UserError("No regressor is left for the curve to run along.", "Name one as `x`, or show another model.")
    found: list[_Curves] = []
    usable = applicable(figure, x, {fit.name: fit.lineage for fit in fits})
    for fit in (fit for fit in fits if fit.name in usable):
        found.append(_curves_of(figure, x, fit, spec.document.seed, found[0].by if found else None))
    if not any(np.isfinite(one.y).any() for own in found for one in own.series if one.role == "fit"):
        raise UserError("Nothing on this curve can be estimated.", "Look for omitted or separated terms in the model.")
    return _in_common_terms(figure, x, fits[0], found)


def applicable(figure: Curve | Marginal, x: str | None, lineages: Mapping[str, Lineage]) -> list[str]:
    """The models that depend on the figure's variables. Those named outright must."""
    needed = {"x": x, "by": figure.by, "variable": figure.variable if isinstance(figure, Marginal) else None}
    usable = list(lineages)
    for key, name in ((key, name) for key, name in needed.items() if name):
        lacking = [model for model in usable if not lineages[model].depends_on(name)]
        if lacking and (figure.models or lacking == usable):
            fix = suggest(name, lineages[lacking[0]].design.variables, "model's variables")
            raise UserError(f"Model `{lacking[0]}` does not depend on `{shorten(name)}`.", fix, key=(key,))
        usable = [model for model in usable if model not in lacking]
    for name, texts in figure.set.items():
        with blame("set", name):
            if not (users := [lineages[model] for model in usable if lineages[model].depends_on(name)]):
                fix = suggest(name, lineages[usable[0]].design.variables, "model's variables")
                raise UserError(f"No model here depends on `{shorten(name)}`.", fix)
            named_values(texts, name, users[0])
    return usable


def _curves_of(figure: Curve | Marginal, x: str, fit: Fit, seed: int, first_by: Stops | None) -> _Curves:
    curves = _from_data(figure, x, fit, seed, first_by)  # its columns are let go before the effects read theirs
    grid = {name: texts for name, texts in figure.set.items() if name not in (x, figure.by)}
    grid = {name: texts for name, texts in grid.items() if fit.lineage.depends_on(name)}
    grid |= {figure.by: _texts(curves.by.numbers, figure.by, fit)} if figure.by and curves.by else {}
    curves.series += _fitted(figure, fit, grid | {x: _texts(curves.along.numbers, x, fit)}, curves.along.numbers)
    return curves


def _from_data(figure: Curve | Marginal, x: str, fit: Fit, seed: int, by: Stops | None) -> _Curves:
    rows, columns = read(fit, Observations.of(fit, seed), x=x, by=figure.by)
    along = stops_along(figure, fit, x, columns["x"], rows)
    if figure.xscale == "log" and along.numbers[0] <= 0:
        cause = f"A logarithmic axis cannot reach {along.numbers[0]:g}, where `{x}` starts."
        raise UserError(cause, "Give a `from` above 0, or remove `xscale`.", key=("xscale",))
    if figure.by and (not by or by.are_levels):  # percentiles are the first model's, so that one legend serves all
        by = stops_across(figure, fit, figure.by, columns["by"], rows)
    curves = _Curves(along, by, numeric(x, columns["x"], rows), [], ["trimmed"] if along.is_trimmed else [])
    if not along.are_levels and (style := _data_style(figure, x, fit, by)) != "none":
        _add_observed(curves, style, fit, rows, columns, figure.xscale == "log")
    return curves


def _texts(numbers: Floats, name: str, fit: Fit) -> tuple[str, ...]:
    return tuple(map(fit.frame[name].take(slice(0)).text, numbers.tolist()))


def _fitted(figure: Curve | Marginal, fit: Fit, grid: dict[str, tuple[str, ...]], x: Floats) -> Iterator[Series]:
    kind = (
        {"type": "marginal", "variables": figure.variable} if isinstance(figure, Marginal) else {"type": "prediction"}
    )
    effect = Effect.model_validate({**kind, "at": figure.at, "scale": figure.scale, "set": grid})
    by_term: dict[str, list[Estimate]] = {}
    for estimate in estimate_effect(fit, "curve", effect):
        by_term.setdefault(estimate.term, []).append(estimate)
    for estimates in by_term.values():  # in the order of the grid, its last variable moving fastest
        table = np.array([(e.estimate, e.conf_low, e.conf_high) for e in estimates], dtype=float)
        named = {"estimate": estimates[0].model_copy(update={"draws": ()})} if isinstance(figure, Marginal) else {}
        for group, (y, low, high) in enumerate(table.reshape(-1, len(x), 3).transpose(0, 2, 1)):
            yield Series.of("fit", fit.name, group, x=x, y=y, low=low, high=high).model_copy(update=named)


def _data_style(figure: Curve | Marginal, x: str, fit: Fit, by: Stops | None) -> str:
    """Raw shares beside an adjusted curve would look like a bad fit, so by default only an unadjusted one has them."""
    if figure.data != "auto":
        return "histogram" if figure.scale == "link" and figure.data in ("bins", "jitter") else figure.data
    shown = fit.lineage.reached(frozenset(filter(None, [x, figure.by])))
    is_adjusted = not shown.issuperset(fit.lineage.own_variables) or fit.model.absorb or fit.model.iv
    return "histogram" if is_adjusted or figure.scale == "link" or (by and not by.are_levels) else "bins"


def _add_observed(
    curves: _Curves, style: str, fit: Fit, rows: Observations, columns: dict[str, Values], is_log: bool
) -> None:
    """The data of each group. Curves at percentiles of `by` have no rows of their own, so they share all."""
    x, by, (start, end) = columns["x"].array, curves.by, curves.along.numbers[[0, -1]]
    rows = rows.where((x >= start) & (x <= end))
    is_split = by is not None and by.are_levels and style != "histogram"
    for group, number in enumerate(by.numbers if by and is_split else [None]):
        if not (members := rows.where(columns["by"].array == number) if is_split else rows).rows:
            continue
        facts = facts_of(members, members)
        if style == "histogram" and is_log:
            series = _log_histogram(fit, members, x, start, end)
        elif style == "histogram":
            series = _histogram(fit, members, x, end - start, curves.dimension)
        elif style == "bins":
            series = _bins(fit, members, x, 8 if is_split else 14)
        else:
            series, facts = _points(fit, members, x, max(50, round(MOST_POINTS * members.n / rows.n)))
        if series.x:
            curves.series.append(series.model_copy(update={"group": group, "is_pooled": bool(by) and not is_split}))
            curves.facts += facts


def _histogram(fit: Fit, rows: Observations, x: Floats, span: float, dimension: Dimension) -> Series:
    bars = int(np.clip(2 * np.sqrt(rows.n), 15, 50))
    step, first = dimension.bar_width(span / bars), rows.extent(x)[0] - dimension.spacing / 2
    weight = rows.totals(lambda chunk: ((x[chunk] - first) / step * (1 - 1e-9)).astype(np.intp), bars + 2).weight
    middles, half = first + (np.flatnonzero(weight) + 0.5) * step, min(step, span / 15) / 2
    return Series.of("counts", fit.name, x=middles, low=middles - half, high=middles + half, n=weight[weight > 0])


def _log_histogram(fit: Fit, rows: Observations, x: Floats, start: float, end: float) -> Series:
    edges = np.geomspace(start, end, 16)
    weight = rows.totals(lambda chunk: np.searchsorted(edges[1:-1], x[chunk]), len(edges) - 1).weight
    low, high = edges[:-1][weight > 0], edges[1:][weight > 0]
    return Series.of("counts", fit.name, x=np.sqrt(low * high), low=low, high=high, n=weight[weight > 0])


def _bins(fit: Fit, rows: Observations, x: Floats, most: int) -> Series:
    """As many as leave each some of the rarer outcome."""
    totals = rows.binned(x, int(np.clip(rarer_count(fit, rows) / 12, 3, most)), fit.sample.outcome.take)
    shown = totals.n >= _LEAST_BIN
    return Series.of("bins", fit.name, x=totals.means[0][shown], y=totals.means[1][shown], n=totals.n[shown])


def _points(fit: Fit, rows: Observations, x: Floats, most: int) -> tuple[Series, tuple[Fact, ...]]:
    y = fit.sample.outcome
    if fit.model.family == "ols":
        shown, rebalanced = rows.thinned(most, x, y), False
    else:
        sides, _, rebalanced = rows.thinned_by_outcome(most, y == 1, x)
        shown = np.concatenate(sides)
    facts = facts_of(rows, rows, thinned=rows.n > most or rows.is_weighted, rebalanced=rebalanced)
    return Series.of("points", fit.name, x=x[shown], y=y[shown]), facts


def _in_common_terms(figure: Curve | Marginal, x: str, fit: Fit, found: Sequence[_Curves]) -> FigureData:
    """Models with different rows may have different levels; the figure has them all."""

    def levels(name: str, numbers: Sequence[float]) -> Dimension:
        return Dimension(name=name, levels=_texts(np.array(numbers), name, fit))

    groups = list(dict.fromkeys(number for own in found if own.by for number in own.by.numbers.tolist()))
    groups = groups if figure.by in figure.set else sorted(groups)
    places = sorted({number for own in found for number in own.along.numbers.tolist()})
    as_levels = all(own.along.are_levels for own in found)
    series = []
    for own in found:
        for one in own.series:
            group = groups.index(own.by.numbers[one.group]) if own.by else 0
            at = tuple(float(places.index(number)) for number in one.x) if as_levels else one.x
            series.append(one.model_copy(update={"group": group, "x": at}))
    return FigureData(
        x=levels(x, places) if as_levels else found[0].dimension,
        by=levels(figure.by, groups) if figure.by else None,
        series=series,
        at=figure.at,
        facts=tuple(dict.fromkeys(fact for own in found for fact in own.facts)),
    )
