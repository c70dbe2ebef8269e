"""Estimates with their intervals: a row each, or a line along a variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite, nan

from binreg.errors import UserError
from binreg.figure_results import Series
from binreg.language.nodes import as_number
from binreg.render import numbers
from binreg.render.figures.axes import Axis
from binreg.render.figures.chart import Chart, Plot
from binreg.render.figures.estimates import (
    RATIOS,
    Measure,
    chosen_estimates,
    exponentiated,
    measure_of,
    scenario_notes,
    subject,
    traits_of,
    values_of,
)
from binreg.render.figures.look import PENS, TEXT_WIDTH, WIDEST
from binreg.render.figures.rows import Entry, Row, point_ranges, require_room
from binreg.render.figures.scene import Scene
from binreg.render.figures.traces import (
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
from binreg.render.unbounded import unbounded_note
from binreg.render.wording import series
from binreg.results import Estimate
from binreg.spec.figure_keys import days_since_1970
from binreg.spec.figures import Forest

_PAGE_OF_ROWS = 64
_STATUS = {"omitted": "omitted", "separated": "not finite", "unselected": "not selected"}


def forest(figure: Forest, scene: Scene) -> Chart:
    families = [result.family for result in scene.results.values()]
    ratio_family = next((family for family in RATIOS if family in families), None)
    if figure.type != "forest" or figure.effect or (figure.models and len(set(families)) > 1):
        ratio_family = None
    if ratio_family:
        scene = replace(scene, results={name: r for name, r in scene.results.items() if r.family == ratio_family})
    estimates = chosen_estimates(figure, scene)
    scene = replace(scene, results={estimate.model: scene.results[estimate.model] for estimate in estimates})
    measure = Measure(RATIOS[ratio_family], "log", 1.0) if ratio_family else measure_of(figure, scene)
    estimates = list(map(exponentiated, estimates)) if ratio_family else estimates
    x = figure.x or _ranged_variable(figure, scene)
    chart = _lines(x, figure, scene, measure, estimates) if x else _rows(figure, scene, measure, estimates)
    notes = scenario_notes(figure, scene, [traits_of(estimate, scene) for estimate in estimates])
    if any(estimate.conf_low is not None for estimate in estimates):
        notes += scene.uncertainty("Bands" if x else "Lines", list(figure.effects(scene.spec)))
    notes += [*filter(None, [unbounded_note(estimates)]), *scene.separation(), *scene.mixed_scales(measure.name)]
    return replace(chart, notes=notes)


def _ranged_variable(figure: Forest, scene: Scene) -> str | None:
    """A variable that all the effects set to a range of values."""
    grids = [effect.set if effect and not effect.compare else {} for effect in figure.effects(scene.spec).values()]
    ranged = [{name for name, grid in own.items() if not grid.values and not grid.quantiles} for own in grids]
    return next((name for name in grids[0] if name != figure.by and all(name in own for own in ranged)), None)


def _rows(figure: Forest, scene: Scene, measure: Measure, estimates: list[Estimate]) -> Chart:
    require_room(len(estimates), "Choose terms with `keep` or `drop`, or name fewer `models`.")
    if figure.sort:
        estimates = sorted(estimates, key=lambda estimate: inf if estimate.estimate is None else -estimate.estimate)
    traits = [traits_of(estimate, scene) for estimate in estimates]
    kinds = list(varying(traits))
    pen_kinds = [kind for kind in kinds if kind in ([f"at {figure.by}"] if figure.by else ["model", "effect"])]
    in_order = sorted(range(len(traits)), key=lambda index: list(scene.results).index(estimates[index].model))
    pens = list(dict.fromkeys(identity_of(traits[index], pen_kinds) for index in in_order))
    if len(pens) > len(PENS) or pen_kinds == kinds:
        pen_kinds, pens = [], [()]
    row_kinds = sorted((kind for kind in kinds if kind not in pen_kinds), key=lambda kind: kind in ("model", "effect"))
    entries: list[Entry] = []
    with_text = figure.numbers is not False
    for estimate, own in zip(estimates, traits, strict=True):
        row = _row(estimate, own, row_kinds or ["term"], scene, not figure.sort, headed_pairs=measure.unit == "log")
        if row_kinds in ([], ["term"]) and row[0] and all(entry.row[0] != row[0] for entry in entries):
            entries += _reference(estimate, estimates, row[0], scene, measure, with_text)
        known = estimate.estimate is not None and estimate.status != "unselected"
        texts = measure.texts(estimate, figure.digits) if known else (_STATUS.get(estimate.status, "not estimable"),)
        value, low, high = values_of(estimate)
        entries.append(Entry(row, pens.index(identity_of(own, pen_kinds)), value, low, high, texts * with_text))
    rows = list(dict.fromkeys(entry.row for entry in entries))
    entries.sort(key=lambda entry: (rows.index(entry.row), entry.series))
    has_intervals = any(estimate.conf_low is not None for estimate in estimates)
    header = (measure.name if measure.unit == "log" else "Estimate") + f" ({scene.level} CI)" * has_intervals
    halves = [point_ranges(half, header, must_print=bool(figure.numbers)) for half in _halves(entries, figure)]
    plots = [Plot(measure.axis, axis, [*measure.guide("x"), *marks]) for axis, marks in halves]
    legend = legend_of([label_of(identity) for identity in pens if identity], "point")
    title = subject(figure, scene, measure, estimates, "term" not in [*kinds, *(row_kinds or ["term"])])
    spoken = [
        f"{label_of(identity_of(own, kinds or ['term']))} {measure.texts(estimate)[0]}"
        for estimate, own in zip(estimates, traits, strict=True)
        if estimate.estimate is not None
    ]
    alt = f"Dot plot with intervals. {title}. {series(spoken, 10) or 'None can be estimated'}."
    width = TEXT_WIDTH if len(plots) == 1 else WIDEST
    return Chart(plots, title, alt, measure.title, legend=legend, shared="x", across=2, width=width)


def _halves(entries: list[Entry], figure: Forest) -> list[list[Entry]]:
    """More rows than a page holds run on in a second column."""
    if len(entries) <= _PAGE_OF_ROWS or figure.width:
        return [entries]
    middle = next(index for index, entry in enumerate(entries) if entry.row == entries[len(entries) // 2].row)
    return [entries[:middle], entries[middle:]]


def _row(
    estimate: Estimate, traits: Traits, kinds: Sequence[str], scene: Scene, nested: bool, headed_pairs: bool
) -> Row:
    """The last trait names the row and the others head it. A lone variable heads its own levels."""
    *heading, last = [kind for kind in kinds if kind in traits] or ["term"]
    labels = scene.labels
    if nested and not heading and last.startswith("at "):
        return labels.variable(last[3:]), scene.value(last[3:], traits[last][0])
    if nested and not heading and last == "term" and len(estimate.pieces) == 1:
        piece = estimate.pieces[0]
        is_pair = len(scene.results[estimate.model].levels.get(piece.expression, ())) == 2
        if piece.level is not None and not labels.stands_alone(piece) and (headed_pairs or not is_pair):
            return labels.expression(piece.expression), labels.piece_level(piece, piece.level)
    if not nested:
        return "", label_of(identity_of(traits, [*heading, last]))
    return label_of(identity_of(traits, heading)), traits[last][1]


def _reference(
    estimate: Estimate, shown: Sequence[Estimate], heading: str, scene: Scene, measure: Measure, with_text: bool
) -> list[Entry]:
    """The row of the level that the others are measured from, if all models have the same and none estimates it."""
    piece = estimate.pieces[0]
    peers = [other for other in shown if len(other.pieces) == 1 and other.pieces[0].expression == piece.expression]
    levels = [scene.results[peer.model].levels.get(piece.expression, ()) for peer in peers]
    references = {peer.reference or (own[0].level if own else None) for peer, own in zip(peers, levels, strict=True)}
    if len(references) > 1 or (reference := references.pop()) is None or measure.null is None:
        return []
    own = [other for model in {peer.model for peer in peers} for other in scene.results[model].block(estimate.block)]
    if any(other.pieces == (piece.model_copy(update={"level": reference}),) for other in own):
        return []
    row = heading, scene.labels.piece_level(piece, reference)
    return [Entry(row, estimate=measure.null, fields=("Reference",) * with_text, is_reference=True)]


def _lines(x: str, figure: Forest, scene: Scene, measure: Measure, estimates: Sequence[Estimate]) -> Chart:
    grouped: dict[tuple[tuple[str, tuple[str, str]], ...], list[Estimate]] = {}
    for estimate in estimates:
        own = tuple((kind, trait) for kind, trait in traits_of(estimate, scene).items() if kind != f"at {x}")
        grouped.setdefault(own, []).append(estimate)
    traits, fits = [dict(own) for own in grouped], [_along(x, group) for group in grouped.values()]
    preferred = [f"at {figure.by}", *(kind for kind in traits[0] if kind.startswith("at ")), "effect", "model", "term"]
    sharing = share_out(traits, first_with_pens(traits, preferred))
    axis = Axis("plain" if as_number(dict(estimates[0].at)[x]) is not None else "date")
    plots = []
    for identity, members in sharing.panels.items():
        bands, lines = lines_and_bands([(fits[index], sharing.pen(index)) for index in members])
        plots.append(Plot(axis, measure.axis, [*bands, *measure.guide("y"), *lines], label_of(identity)))
    what = subject(figure, scene, measure, estimates[:1], "term" not in varying(traits))
    title = f"{what}, by {scene.labels.variable(x)}"
    names = [label_of(identity_of(own, varying(traits))) for own in traits]
    legend = legend_of(sharing.pen_names)
    alt = f"Line chart. {title}.{course(fits, names, numbers.number)}"
    shared = "x" if "term" in varying(traits) else "xy"
    return Chart(plots, title, alt, scene.labels.variable(x), measure.title, legend, shared=shared)


def _along(x: str, estimates: Sequence[Estimate]) -> Series:
    points = sorted((_position(x, dict(estimate.at)[x]), *values_of(estimate)) for estimate in estimates)
    at, y, low, high = zip(*points, strict=True)
    return Series(role="fit", model=estimates[0].model, x=at, y=y, low=_finite(low), high=_finite(high))


def _finite(limits: Sequence[float]) -> tuple[float, ...]:
    return tuple(limit if isfinite(limit) else nan for limit in limits)


def _position(variable: str, value: str) -> float:
    if (number := as_number(value)) is not None:
        return number
    try:
        return days_since_1970(value[:10])
    except ValueError:
        raise UserError(f"`{variable}` is not numeric, so no line runs along it.", "Remove `x`.", key=("x",)) from None
