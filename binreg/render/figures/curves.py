"""Predictions and marginal effects along a variable, over the observed outcomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from binreg.arrays import Floats
from binreg.figure_results import Series
from binreg.render import numbers
from binreg.render.figures.axes import Axis
from binreg.render.figures.chart import Chart, Key, Plot, Shape
from binreg.render.figures.forest import forest
from binreg.render.figures.look import MAIN, OBSERVED, PENS, Pen
from binreg.render.figures.marks import Intervals, MarginalHistogram, Mark, Points, Rug, cloud, jittered
from binreg.render.figures.remarks import Direction, Rule, TextMark
from binreg.render.figures.rows import Entry, arrange_entries, point_ranges, require_room
from binreg.render.figures.scene import HELD, Scene
from binreg.render.figures.traces import (
    Assignment,
    Identity,
    Traits,
    course,
    first_with_pens,
    identity_of,
    label_of,
    legend_of,
    lines_and_bands,
    share_out,
    varying,
)
from binreg.render.text import authored
from binreg.render.wording import series
from binreg.results import SMALL_GROUP, Estimate
from binreg.spec.figures import Curve, Forest, Marginal, Overview
from binreg.spec.result_blocks import ResultBlock

_OVERVIEW_TERMS = 30
_SHORT = 30  # characters of a label that an axis can repeat; the caption has it in any case


def overview(figure: Overview, scene: Scene) -> Chart:
    """The curve that the analysis chose, or else the coefficients that rest on enough observations."""
    if scene.data.series:
        return curve(Curve(type="curve"), scene)
    readable = scene.first.readable(ResultBlock.COEFFICIENTS)
    estimates = [estimate for estimate in readable if not _rests_on_few(estimate, scene)]
    withheld = len(estimates) < len(readable)
    if withheld and not any(estimate.pieces for estimate in estimates):  # the intercept may be a rare level's
        text, blank = "No term rests on five or more observations.", Axis(limits=(0, 1), ticks=())
        return Chart([Plot(blank, blank, [TextMark(0.5, 0.5, text)], height=40)], scene.titled("coefficients"), text)
    slopes = [estimate for estimate in estimates if estimate.pieces]
    shown = replace(
        scene,
        results={scene.first.name: scene.first.model_copy(update={"estimates": slopes[:_OVERVIEW_TERMS] or estimates})},
    )
    chart = forest(Forest(type="forest" if slopes else "coefficients"), shown)
    notes = []
    if len(slopes) > _OVERVIEW_TERMS:
        notes.append(f"The first {_OVERVIEW_TERMS} of {len(slopes):,} terms.")
    if withheld:
        notes.append("Terms that rest on fewer than five observations are not shown.")
    return replace(chart, notes=[*notes, *chart.notes])


def _rests_on_few(estimate: Estimate, scene: Scene) -> bool:
    """Whether it is a withheld term, or a contrast that involves one or is taken at a rare level."""
    if not {estimate.term, *estimate.replaces}.isdisjoint(scene.data.withheld):
        return True
    at_levels = (
        count
        for own in estimate.at
        for count in scene.first.levels.get(own.variable, ())
        if count.level in (own.value, own.baseline)
    )
    return any(count.n < SMALL_GROUP for count in at_levels)


def curve(figure: Curve | Marginal, scene: Scene) -> Chart:
    """Lines with bands along a numeric variable, or a dot plot of a categorical one."""
    fits = scene.data.having("fit")
    scene = replace(scene, results={fit.model: scene.results[fit.model] for fit in fits})
    traits = [_traits(fit, scene) for fit in fits]
    assignment = share_out(traits, _pen_kinds(figure, traits, scene))
    is_change, is_index = figure.type == "marginal", figure.scale == "link"
    values = Axis("plain" if is_index else scene.share_unit(is_change), grid=True)
    draw = _levels_plot if scene.data.x.levels else _lines_plot
    plots = [
        replace(draw(figure, scene, assignment, members, values), heading=_heading(identity, scene))
        for identity, members in assignment.panels.items()
    ]
    what, axis_title = _quantity(figure, scene)
    along = [scene.name(dimension) for dimension in (scene.data.x, scene.data.by) if dimension]
    title = f"{scene.titled(what)}, by {series(along)}"
    names = [label_of(identity_of(own, varying(traits))) for own in traits]
    text = numbers.number if is_index else partial(scene.amount, is_difference=is_change)
    if scene.data.x.levels:
        xlabel, ylabel = axis_title, along[0]
        alt = f"Dot plot with intervals. {title}."
    else:
        xlabel, ylabel = f"{along[0]} (log scale)" if figure.xscale == "log" else along[0], axis_title
        alt = f"Line chart. {title}.{course(fits, names, text)}"
    families = {result.family for result in scene.results.values()}
    is_mixed = len(families) > 1 if is_index else len(scene.outcomes) > 1 and not scene.is_binary
    shared = "x" if is_mixed and not scene.data.x.levels else "xy"
    legend, notes = _legend(scene, assignment), _notes(figure, scene, fits)
    return Chart(plots, title, alt, xlabel, ylabel, legend, notes, shared)


def _traits(fit: Series, scene: Scene) -> Traits:
    traits = {"model": (fit.model, scene.labels.model(fit.model))}
    if by := scene.data.by:
        traits["by"] = str(fit.group), f"{scene.name(by)}: {scene.levels(by)[fit.group]}"
    if fit.estimate:
        traits["term"] = fit.estimate.term, scene.labels.term(fit.estimate)
    return traits


def _heading(identity: Identity, scene: Scene) -> str:
    name = scene.name(scene.data.by) if scene.data.by else ""
    too_long = f"{name}: " if len(name) > _SHORT else ""
    return ", ".join(label.removeprefix(too_long) for _, label in identity)


def _pen_kinds(figure: Curve | Marginal, traits: Sequence[Traits], scene: Scene) -> list[str]:
    if figure.split == "none":
        return ["model", "by", "term"]
    preferred = ["term"] if figure.split == "by" else ["by", "term"]
    if figure.split != "models" and len(scene.outcomes) == 1:
        preferred.append("model")
    return first_with_pens(traits, preferred, has_bands=figure.band and not scene.data.x.levels)


def _guides(figure: Curve | Marginal, scene: Scene, axis: Direction) -> list[Mark]:
    """No effect; or the bounds of a probability, to which the axis reaches unless that would flatten the curves."""
    if figure.type == "marginal":
        return [Rule(axis, 0)]
    if figure.scale == "link" or not scene.is_binary:
        return []
    values = np.concatenate([fit.y for fit in scene.data.having("fit")])
    low, high = np.nanmin(values), np.nanmax(values)
    return [Rule(axis, 0, spanned=bool(low < 0.6 * high)), Rule(axis, 1, spanned=bool(1 - high < 0.2 * (1 - low)))]


def _observed(scene: Scene, assignment: Assignment, members: Sequence[int]) -> list[tuple[Series, Pen]]:
    """The data under these curves. Models that share their rows share one copy, in grey."""
    fits, found = scene.data.having("fit"), dict[tuple[object, ...], list[tuple[Series, Pen]]]()
    for index in members:
        for data in scene.data.series:
            if (
                data.role != "fit"
                and data.model == fits[index].model
                and (data.is_pooled or data.group == fits[index].group)
            ):
                found.setdefault((data.group, data.x, data.y, data.left), []).append((data, assignment.pen(index)))
    is_plain = len(assignment.pens) == 1
    return [
        (copies[0][0], OBSERVED) if len(copies) > 1 or is_plain or copies[0][0].is_pooled else copies[0]
        for copies in found.values()
    ]


def _lines_plot(
    figure: Curve | Marginal, scene: Scene, assignment: Assignment, members: list[int], values: Axis
) -> Plot:
    fits = scene.data.having("fit")
    bands, lines = lines_and_bands([(fits[index], assignment.pen(index)) for index in members], figure.band)
    data, random = list[Mark](), np.random.default_rng(scene.spec.document.seed)
    for lane, (seen, pen) in enumerate(_observed(scene, assignment, members)):
        x, y = np.array(seen.x), np.array(seen.y)
        if seen.role == "counts":
            if not any(isinstance(mark, MarginalHistogram) for mark in data):
                data.append(MarginalHistogram(seen.left, seen.right, seen.y))
        elif seen.role == "bins":
            if seen.left:
                data.append(Intervals(y, seen.left, seen.right, pen.colour, width=0.4))
            data.append(Points(x, y, pen, 4.2, hollow=True))
        elif isinstance(figure, Curve) and figure.data == "jitter":
            x = np.exp(jittered(np.log(x), random)) if figure.xscale == "log" else jittered(x, random)
            data.append(cloud(x, _jittered_outcomes(y, scene, random), pen))
        else:
            on_top = (y == 1) & scene.is_binary
            data += [Rug(x[own], pen.colour, own is on_top, lane) for own in (on_top, ~on_top) if own.any()]
    marks = [*bands, *_guides(figure, scene, "y"), *data, *lines]
    return Plot(Axis("log" if figure.xscale == "log" else scene.position_unit(scene.data.x)), values, marks)


def _jittered_outcomes(y: Floats, scene: Scene, random: np.random.Generator) -> Floats:
    return y + random.uniform(-0.04, 0.04, len(y)) if scene.is_binary else y


def _levels_plot(
    figure: Curve | Marginal, scene: Scene, assignment: Assignment, members: list[int], values: Axis
) -> Plot:
    fits, levels = scene.data.having("fit"), scene.levels(scene.data.x)
    require_room(len(levels) * len(assignment.pens), "Choose some of the levels with `set`.")
    entries = {
        (x, pen): Entry(("", level), pen) for x, level in enumerate(levels) for pen in range(len(assignment.pens))
    }
    for index in members:
        fit = fits[index]
        for x, y, low, high in zip(fit.x, fit.y, fit.low, fit.high, strict=True):
            key = int(x), assignment.pen_of[index]
            entry = replace(entries[key], estimate=y)
            entries[key] = replace(entry, low=low, high=high) if figure.band else entry
    rows, marks = point_ranges(list(entries.values()))
    places = np.reshape(arrange_entries(list(entries.values()))[1], (len(levels), len(assignment.pens)))
    data = _observed_in_rows(scene, assignment, members, places)
    if data:
        rows = replace(rows, names=[replace(name, least=1.8 * name.least) for name in rows.names])
    return Plot(values, rows, [*_guides(figure, scene, "x"), *data, *marks])


def _observed_in_rows(scene: Scene, assignment: Assignment, members: list[int], places: Floats) -> list[Mark]:
    """Single outcomes around each estimate, or their mean just above it. `places` has a column for each pen."""
    marks, random = list[Mark](), np.random.default_rng(scene.spec.document.seed)
    reach = 0.3 / len(assignment.pens)
    for seen, pen in _observed(scene, assignment, members):
        levels, y = np.array(seen.x, int), np.array(seen.y)
        at = levels + 1.0 if pen is OBSERVED else places[levels, PENS.index(pen)]
        if seen.role == "bins":
            marks.append(Points(y, at - 0.5 * reach, pen, 4.2, hollow=True))
        else:
            y = _jittered_outcomes(y, scene, random)
            marks.append(cloud(y, at + random.uniform(-reach, reach, len(y)), pen))
    return marks


def _quantity(figure: Curve | Marginal, scene: Scene) -> tuple[str, str]:
    """What is shown, for the caption and for the axis."""
    outcome = scene.outcomes[0] if len(scene.outcomes) == 1 else ""
    if isinstance(figure, Marginal):
        terms = {scene.labels.term(fit.estimate) for fit in scene.data.having("fit") if fit.estimate}
        what = f"marginal effect of {terms.pop() if len(terms) == 1 else scene.labels.variable(figure.variable)}"
        if figure.scale == "link":
            unit = " on the index"
        else:
            unit = " (percentage points)" if scene.share_unit(True) == "points" else ""
        return what, (f"M{what[1:]}" if len(what) < 2 * _SHORT else "Marginal effect") + unit
    if figure.scale == "link":
        is_logit = all(result.family == "logit" for result in scene.results.values())
        return ("predicted log-odds", "Log-odds") if is_logit else ("predicted index", "Index")
    if scene.is_binary:
        return "predicted probability", f"Pr({outcome})" if 0 < len(outcome) <= _SHORT else "Predicted probability"
    return "predicted value", outcome or "Predicted value"


def _legend(scene: Scene, assignment: Assignment) -> list[Key]:
    pens = [
        pen
        for members in assignment.panels.values()
        for seen, pen in _observed(scene, assignment, members)
        if seen.role == "bins"
    ]
    shape: Shape = "point" if scene.data.x.levels else "line and hollow" if set(pens) - {OBSERVED} else "line"
    keys = legend_of(assignment.pen_names, shape)
    if OBSERVED in pens:
        return [*(keys or [Key("Predicted", MAIN, shape)]), Key("Observed", OBSERVED, "hollow")]
    return keys


def _notes(figure: Curve | Marginal, scene: Scene, fits: Sequence[Series]) -> list[str]:
    notes = scene.lone_model()
    fixed = {name: values[0] for name, values in figure.set.items() if name not in (figure.x, figure.by)}
    if fixed:
        notes.append(f"With {scene.labels.at((name, authored(value)) for name, value in fixed.items())}.")
    if scene.has_others([*fixed, scene.data.x.name, scene.data.by.name if scene.data.by else None]):
        notes.append(HELD[scene.data.at])
    if figure.band and any(np.isfinite(fit.low).any() for fit in fits):
        notes += scene.uncertainty("Lines" if scene.data.x.levels else "Bands")
    if scene.data.having("bins"):
        what = "shares" if scene.is_binary else "means"
        notes.append(f"Open markers are the observed {what} in {scene.bin_sizes()}, adjusted for nothing.")
        if any(bins.left for bins in scene.data.having("bins")):
            notes.append("The thin line through each spans its group.")
    if figure.type == "curve" and figure.scale == "response" and scene.is_binary:
        predicted = np.concatenate([fit.y for fit in fits])
        if np.any((predicted < 0) | (predicted > 1 + 1e-9)):
            notes.append("Some predictions lie outside 0 to 1, as no probability can.")
    if scene.data.having("counts"):
        notes.append("The histogram shows where the observations lie.")
    if scene.data.having("points") and isinstance(figure, Curve):
        if figure.data == "jitter":
            notes.append("Dots are the observations, jittered.")
        elif scene.is_binary:
            notes.append("Ticks mark the observations: events at the top, the others at the bottom.")
        else:
            notes.append("Ticks mark the observations.")
    return notes + scene.facts()
