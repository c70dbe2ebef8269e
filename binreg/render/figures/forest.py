"""Estimates with their intervals: a row each, or a line along a variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite, nan

from binreg.errors import UserError
from binreg.figure_results import Series
from binreg.language.nodes import as_number
from binreg.render import numbers
from binreg.render.contrasts import contrast_notes, qualified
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
from binreg.render.tables.columns import stated
from binreg.render.text import italic
from binreg.render.unbounded import outside_unit_note, unbounded_note
from binreg.render.wording import series
from binreg.results import Estimate
from binreg.spec.figure_keys import days_since_1970
from binreg.spec.figures import Forest

_PAGE_OF_ROWS = 64
_MOST_NOTES = 8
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
    x = figure.line_variable(scene.spec)
    chart = _lines(x, figure, scene, measure, estimates) if x else _rows(figure, scene, measure, estimates)
    notes = scenario_notes(figure, scene, [traits_of(estimate, scene) for estimate in estimates])
    if any(estimate.conf_low is not None for estimate in estimates):
        notes += scene.uncertainty("Bands" if x else "Lines", list(figure.effects(scene.spec)))
    notes += [*filter(None, [unbounded_note(estimates)]), *scene.separation(), *scene.mixed_scales(measure.name)]
    notes += [*_contrast_notes(estimates, scene, measure), *_range_notes(figure, scene)]
    notes += dict.fromkeys(scene.labels.worded(note) for result in scene.results.values() for note in result.bins)
    return replace(chart, notes=notes)


def _contrast_notes(estimates: Sequence[Estimate], scene: Scene, measure: Measure) -> list[str]:
    """A joint test has no place on the axis, so it is said here."""
    notes = contrast_notes((estimate, measure.unit == "log") for estimate in estimates)
    shown = {(e.model, e.block, term) for e in estimates for term in e.replaces}
    for model, block in dict.fromkeys((e.model, e.block) for e in estimates if e.spans):
        whose = f" ({scene.labels.model(model)})" * (len(scene.results) > 1)
        for test in scene.results[model].readable(block):
            if (
                test.is_joint_test
                and test.p_value is not None
                and any((model, block, t) in shown for t in test.replaces)
            ):
                p = stated(italic("p"), numbers.p_value(test.p_value))
                notes.append(f"Joint test of all terms in {scene.labels.term(test)}{whose}: {p}.")
    return notes


def _range_notes(figure: Forest, scene: Scene) -> list[str]:
    """Of fitted values and estimates beyond [0, 1], and whatever else the effects shown warn of."""
    notes, effects = [], [name for name, effect in figure.effects(scene.spec).items() if effect]
    for name, result in scene.results.items():
        whose = f"{scene.labels.model(name)}: " * (len(scene.results) > 1)
        notes += [whose + text for text in [outside_unit_note(result)] if text]
        notes += [
            scene.labels.worded(note.message)
            for note in result.notes
            if note.kind == "caution" and note.block in effects
        ]
    return list(dict.fromkeys(notes))[:_MOST_NOTES]


def _rows(figure: Forest, scene: Scene, measure: Measure, estimates: list[Estimate]) -> Chart:
    require_room(len(estimates), "Choose terms with `keep` or `drop`, or name fewer `models`.")
    if figure.sort:
        estimates = sorted(estimates, key=lambda estimate: inf if estimate.estimate is None else -estimate.estimate)
    elif any(estimate.replaces for estimate in estimates):  # beside the rows of models that need no contrast
        variables = [tuple(piece.expression for piece in estimate.pieces) for estimate in estimates]
        estimates = [estimates[i] for i in sorted(range(len(estimates)), key=lambda i: variables.index(variables[i]))]
    traits = [traits_of(estimate, scene, measure.unit == "log") for estimate in estimates]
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
        known = estimate.estimate is not None and estimate.status != "unselected"
        texts = measure.texts(estimate, figure.digits) if known else (_STATUS.get(estimate.status, "not estimable"),)
        value, low, high = values_of(estimate)
        entries.append(Entry(row, pens.index(identity_of(own, pen_kinds)), value, low, high, texts * with_text))
    if row_kinds in ([], ["term"]):
        entries = _with_references(entries, estimates, scene, measure, with_text)
    rows = list(dict.fromkeys(entry.row for entry in entries))
    entries.sort(key=lambda entry: (rows.index(entry.row), entry.series))
    has_intervals = any(estimate.conf_low is not None for estimate in estimates)
    header = (measure.name if measure.unit == "log" else "Estimate") + f" ({scene.level} CI)" * has_intervals
    must_print = with_text and (bool(figure.numbers) or figure.digits is not None)
    halves = [point_ranges(half, header, must_print=must_print) for half in _halves(entries, figure)]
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
        condition = next(own for own in estimate.conditions if last == f"at {own.variable}")
        return labels.variable(condition.variable), scene.condition_value(condition)
    if nested and not heading and last == "term" and len(estimate.pieces) == 1:
        piece = estimate.pieces[0]
        is_pair = len(scene.results[estimate.model].levels.get(piece.expression, ())) == 2
        if piece.level is not None and not labels.stands_alone(piece) and (headed_pairs or not is_pair):
            return labels.expression(piece.expression), qualified(
                labels, labels.piece_level(piece, piece.level), estimate
            )
    if not nested:
        return "", label_of(identity_of(traits, [*heading, last]))
    return label_of(identity_of(traits, heading)), traits[last][1]


def _with_references(
    entries: list[Entry], estimates: Sequence[Estimate], scene: Scene, measure: Measure, with_text: bool
) -> list[Entry]:
    """Each variable that heads its levels gets a row for its reference, in that level's own place."""
    headed: dict[str, list[int]] = {}
    for index, entry in enumerate(entries):
        headed.setdefault(entry.row[0], []).append(index)
    placed: list[tuple[float, Entry]] = list(enumerate(entries))
    for heading, members in headed.items():
        peers = [estimates[index] for index in members]
        if not heading or measure.null is None or (reference := _reference(peers, scene)) is None:
            continue
        piece = peers[0].pieces[0]
        levels = [count.level for count in scene.results[peers[0].model].levels.get(piece.expression, ())]
        earlier = levels[: levels.index(reference)] if reference in levels else []
        later = [index for index in members if estimates[index].pieces[0].level not in earlier]
        row = heading, scene.labels.piece_level(piece, reference)
        entry = Entry(row, estimate=measure.null, fields=("Reference",) * with_text, is_reference=True)
        placed.append((later[0] - 0.5 if later else members[-1] + 0.25, entry))
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]


def _reference(peers: Sequence[Estimate], scene: Scene) -> str | None:
    """The level that the others are measured from, if all models have the same and none estimates it."""
    piece = peers[0].pieces[0]
    references = {peer.reference or scene.results[peer.model].references.get(piece.expression) for peer in peers}
    if len(references) > 1 or (reference := references.pop()) is None:
        return None
    own = [other for model in {peer.model for peer in peers} for other in scene.results[model].block(peers[0].block)]
    is_estimated = any(other.pieces == (piece.model_copy(update={"level": reference}),) for other in own)
    return None if is_estimated else reference


def _lines(x: str, figure: Forest, scene: Scene, measure: Measure, estimates: Sequence[Estimate]) -> Chart:
    grouped: dict[tuple[tuple[str, tuple[str, str]], ...], list[Estimate]] = {}
    for estimate in estimates:
        own = tuple((kind, trait) for kind, trait in traits_of(estimate, scene).items() if kind != f"at {x}")
        grouped.setdefault(own, []).append(estimate)
    traits, fits = [dict(own) for own in grouped], [_along(x, group) for group in grouped.values()]
    preferred = [f"at {figure.by}", *(kind for kind in traits[0] if kind.startswith("at ")), "effect", "model", "term"]
    sharing = share_out(traits, first_with_pens(traits, preferred))
    axis = Axis("plain" if as_number(dict(estimates[0].written_at)[x]) is not None else "date")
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
    points = sorted((_position(x, dict(estimate.written_at)[x]), *values_of(estimate)) for estimate in estimates)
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
