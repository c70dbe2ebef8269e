"""Predictions against outcomes: ROC, ranks, calibration and residuals."""

from __future__ import annotations

import numpy as np

from binreg.render import numbers
from binreg.render.figures.axes import Axis
from binreg.render.figures.chart import Chart, Key, Plot
from binreg.render.figures.look import GUIDE, INCH, MAIN, OBSERVED, PENS, RULE, SOFT_INK, TEXT_WIDTH, Pen
from binreg.render.figures.marks import Band, Intervals, Line, Mark, Points, Rug, cloud
from binreg.render.figures.remarks import Rule
from binreg.render.figures.rows import arrange
from binreg.render.figures.scene import Scene
from binreg.render.figures.traces import LIMIT_TICKS, label_of, limit_ticks, share_out
from binreg.render.text import uncapitalised
from binreg.render.wording import series
from binreg.spec.figures import Calibration, Classification, Residuals
from binreg.spec.result_blocks import ResultBlock

_SQUARE_WIDTH = 3.7 * INCH
_IN_SAMPLE = "In sample: each model is judged on the rows that it was fitted on, which flatters it."
_EVENT, _NON_EVENT = Pen(PENS[0].colour, marker="^"), Pen("#f0b469")


def _rows_shown(scene: Scene) -> list[str]:
    return scene.separation() + scene.facts()


def _design_notes(scene: Scene, subject: str) -> list[str]:
    """What the intervals or ranges assume of the rows, and where the groups' limits are drawn."""
    if "dependent" in scene.data.facts:
        notes = [f"{subject} allow for dependence among the rows as the model’s standard errors do."]
    else:
        notes = [f"{subject} treat the rows as independent."]
    if any(np.isnan(bins.low).any() for bins in scene.data.having("bins")):
        notes.append("A group within a single cluster has none.")
    return [*notes, LIMIT_TICKS] if scene.has_bin_limits() else notes


def roc(figure: Classification, scene: Scene) -> Chart:
    """Sensitivity against the false positive rate, with the area under each curve in the legend."""
    curves = scene.data.having("fit")
    areas = [
        next((e.estimate for e in scene.results[c.model].block(ResultBlock.FIT) if e.term == "auc"), None)
        for c in curves
    ]
    areas = [float(np.trapezoid(c.y, c.x)) if area is None else area for c, area in zip(curves, areas, strict=True)]
    names = [
        f"{scene.labels.model(c.model)} (in-sample AUC {numbers.fixed(a, 3)})"
        for c, a in zip(curves, areas, strict=True)
    ]
    traits = [{"model": (curve.model, name)} for curve, name in zip(curves, names, strict=True)]
    assignment = share_out(traits, ["model"] if len(curves) <= len(PENS) else [])
    axis = Axis(scene.share_unit(), limits=(-0.01, 1.01), grid=True)
    plots = []
    for identity, members in assignment.panels.items():
        lines = [Line(curves[index].x, curves[index].y, assignment.pen(index), 1.3) for index in members]
        plots.append(Plot(axis, axis, [Line([0, 1], [0, 1], GUIDE, 0.7), *lines], label_of(identity), aspect=1))
    legend = [Key(name, pen) for name, pen in zip(names, PENS, strict=False) if len(plots) == 1]
    title = scene.titled("in-sample ROC curve")
    labels = "False positive rate (1 − specificity)", "True positive rate (sensitivity)"
    notes = ["The diagonal is a guess by chance.", _IN_SAMPLE, *_rows_shown(scene)]
    width = _SQUARE_WIDTH if len(plots) == 1 else TEXT_WIDTH
    return Chart(plots, title, f"Line chart. {title}: {series(names)}.", *labels, legend, notes, width=width)


def ranked(figure: Classification, scene: Scene) -> Chart:
    """Predictions against their ranks, marked by outcome."""
    plots = []
    for points in scene.data.having("points"):
        x, y, is_event = np.array(points.x), np.array(points.y), np.array(points.n) == 1
        size = 4.6 if len(x) < 300 else 3.6
        marks: list[Mark] = [Rule("y", 0), Rule("y", 1, spanned=False)]
        sides = sorted([(~is_event, _NON_EVENT), (is_event, _EVENT)], key=lambda side: -side[0].sum())
        for (own, pen), grown in zip(sides, (1.5, 0), strict=True):  # the rarer lie on top, and are smaller
            marks += [Points(x[own], y[own], pen, size + grown), Rug(x[own], pen.colour, pen is _EVENT)]
        plots.append(
            Plot(Axis("percent"), Axis(scene.share_unit(), grid=True), marks, scene.panel_heading(points.model))
        )
    title = f"Observations ranked by their {uncapitalised(scene.titled('predicted probability'))}"
    legend = [Key(scene.outcomes[0] if len(scene.outcomes) == 1 else "Event")]
    legend += [Key("No", _NON_EVENT, "point"), Key("Yes", _EVENT, "point")]
    notes = [*scene.lone_model(), "Ticks repeat the outcomes: events at the top, the others at the bottom.", _IN_SAMPLE]
    shared = "xy" if len(scene.outcomes) == 1 else "x"
    alt = f"Scatter plot. {title}, with events and non-events marked."
    return Chart(
        plots, title, alt, "Rank, as a percentile", "Predicted probability", legend, notes + _rows_shown(scene), shared
    )


def calibration(figure: Calibration, scene: Scene) -> Chart:
    """Observed against predicted outcomes in bins, a panel for each model."""
    plots, gaps = [], []
    for bins in scene.data.having("bins"):
        values = np.concatenate([bins.x, bins.y, bins.low, bins.high, [0.0] if scene.is_binary else []])
        ends = np.nanmin(values), np.nanmax(values)
        marks = [
            Line(ends, ends, GUIDE, 0.7),
            Intervals(bins.x, bins.low, bins.high, upright=True, width=0.9),
            Points(bins.x, bins.y),
            *limit_ticks(bins, SOFT_INK),
        ]
        axis = Axis(scene.share_unit(), grid=True)
        plots.append(Plot(axis, axis, marks, scene.panel_heading(bins.model), aspect=1))
        gap = np.abs(np.subtract(bins.x, bins.y)).max()
        gaps.append(gap if gap > 1e-7 * np.abs(ends).max() else 0.0)  # a saturated model leaves only rounding error
    labels = ("Predicted probability", "Observed share") if scene.is_binary else ("Predicted value", "Observed mean")
    title = scene.titled("observed against predicted outcomes") + ", in sample"
    notes = [
        *scene.lone_model(),
        f"Dots are {scene.bin_sizes()}; on the diagonal, prediction and outcome agree.",
        *_design_notes(scene, f"Lines are {scene.level} intervals that"),
        _IN_SAMPLE,
    ]
    alt = f"Scatter plot. {title}. The largest gap in a group is {numbers.number(max(gaps))}."
    width = _SQUARE_WIDTH if len(plots) == 1 else TEXT_WIDTH
    shared = "xy" if len(scene.outcomes) == 1 else ""
    return Chart(plots, title, alt, *labels, notes=notes + _rows_shown(scene), shared=shared, width=width)


def residuals(figure: Residuals, scene: Scene) -> Chart:
    """Binned residuals within the range expected by chance, a panel for each model."""
    x, values = scene.data.x, Axis(scene.share_unit(True), grid=True)
    plots, outside, groups = [], 0, 0
    for bins in scene.data.having("bins"):
        at, mean = np.array(bins.x), np.array(bins.y)
        is_out = (mean < bins.low) | (mean > bins.high)
        outside, groups = outside + int(is_out.sum()), groups + len(at)
        if x.levels:
            rows, _ = arrange([("", level) for level in scene.levels(x)])
            marks: list[Mark] = [Intervals(at + 1, bins.low, bins.high, "#dfe3e8", width=8), Rule("x", 0)]
            marks += [Points(mean[own], at[own] + 1, pen) for own, pen in ((~is_out, MAIN), (is_out, PENS[1]))]
            plots.append(Plot(values, rows, marks, scene.panel_heading(bins.model)))
            continue
        marks = [cloud(points.x, points.y, OBSERVED) for points in scene.data.having("points", bins.model)]
        marks += [Band(at, bins.low, bins.high, RULE, 0.2), Rule("y", 0), *limit_ticks(bins, SOFT_INK)]
        marks += [Points(at[own], mean[own], pen) for own, pen in ((~is_out, MAIN), (is_out, PENS[1]))]
        along = Axis(scene.position_unit(x) if figure.x else scene.share_unit())
        plots.append(Plot(along, values, marks, scene.panel_heading(bins.model)))
    name = scene.name(x) if figure.x else "Predicted probability" if scene.is_binary else "Predicted value"
    title = f"{scene.titled('residuals')}, by {name if figure.x else name.lower()}"
    has_points = bool(scene.data.having("points"))
    what = "Residual" if has_points else "Mean residual"
    if values.unit == "points":
        what += " (percentage points)"
    notes = [
        *scene.lone_model(),
        f"{'Large markers' if has_points else 'Markers'} are the means of outcome minus prediction "
        f"in {scene.bin_sizes()}.",
        f"If the model is right, about {scene.level} lie in the grey ranges; squares do not.",
        *_design_notes(scene, "The ranges"),
    ]
    alt = f"Scatter plot. {title}. Of {groups:,} groups, {outside:,} lie outside the range expected by chance."
    xlabel, ylabel = (what, name) if x.levels else (name, what)
    shared = "xy" if len(scene.outcomes) == 1 or x.levels else ""
    return Chart(plots, title, alt, xlabel, ylabel, notes=notes + _rows_shown(scene), shared=shared)
