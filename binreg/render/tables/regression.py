"""Tables with a column of estimates for each model: the regression table, and the table of effects."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from binreg.errors import UserError, blame
from binreg.render.selection import INTERCEPT, matches, require_matches, select
from binreg.render.table import Row, Table
from binreg.render.tables import foot, notes
from binreg.render.tables.columns import Format, Source, sources
from binreg.render.tables.context import Context
from binreg.render.tables.grid import Grid
from binreg.render.tables.headings import Headings, Panels
from binreg.render.tables.terms import Lines, in_order, unfactored
from binreg.render.text import authored, italic
from binreg.render.wording import caption, series
from binreg.results import Estimate
from binreg.spec.result_blocks import ResultBlock
from binreg.spec.table_plans import Shown, panels_of


def regression(context: Context) -> Table:
    panels = {authored(name): sources(context, shown) for name, shown in panels_of(context.spec, context.keys).items()}
    if not all(panels.values()):
        raise UserError("These models have no first stage to show.", "Remove `show`.", key=("show",))
    columns_of_all = [source for columns in panels.values() for source in columns]
    foot.require_rows(context, columns_of_all)
    grid = Grid(list(panels.values()), Format.of(context), context.keys.is_unasked)
    headings = Headings(context, grid)
    sections = tuple(filter(None, _sections(context, grid, headings, panels)))
    named = _with_effects(context, list(headings.named(panels)))
    said = [headings.note(), *_control_notes(context), _hidden_note(context, panels), *grid.notes()]
    return Table(
        _title(context, columns_of_all),
        headings.columns(),
        sections,
        notes.estimate_notes(context, named, grid.form, said),
        spanners=headings.spanners,
    )


def _sections(context: Context, grid: Grid, headings: Headings, panels: Panels) -> Iterator[tuple[Row, ...]]:
    """Rules part the panels; without panels, they part the estimates, the effects and tests, and the facts."""
    own = tuple(foot.own_rows(context, grid))
    for (name, columns), terms in zip(panels.items(), _term_rows(context, grid, panels), strict=True):
        found = (*foot.effect_rows(context, grid, columns), *foot.rows_of_tests(context, grid, columns))
        facts = (*headings.rows(name, columns), *foot.control_rows(context, grid, columns))
        measures = tuple(foot.measure_rows(context, grid, columns))
        yield from [terms + found + facts + measures] if name else [terms, found, facts + own + measures]
    if context.keys.panels:
        yield own


def _with_effects(context: Context, named: list[tuple[str, Source]]) -> list[tuple[str, Source]]:
    """The notes speak of the effects in the foot too."""
    names, columns = zip(*named, strict=True)
    in_foot = (
        zip(names, foot.effect_sources(context, effect, columns), strict=True) for effect in context.keys.effects
    )
    return named + [(name, source) for pairs in in_foot for name, source in pairs if source.estimates]


def effects(context: Context) -> Table:
    """A panel for each effect. A single model has room for its statistics beside the estimates."""
    names = context.keys.effects
    models = [result.name for result in context.chosen() if any(result.block(name) for name in names)]
    if not models:
        return Table(context.labels.effect(names[0]), (), ())
    own_labels = {column.model: column.label for column in context.keys.models}
    panels = {
        heading: sources(context, [Shown(model, name, own_labels.get(model)) for model in models])
        for name, heading in _effect_headings(context).items()
    }
    is_roomy = len(models) == 1 and context.style.statistics is None and context.keys.beside is not False
    usual = {"beside": True, "statistics": ("se", "ci", "p"), "stars": ()} if is_roomy else {}
    grid = Grid(list(panels.values()), Format.of(context, **usual), context.keys.is_unasked)
    headings = Headings(context, grid, numbered_as=list(context.spec.chosen(context.keys.model_names)))
    named = [(name, source) for name, source in headings.named(panels, by_panel=False) if source.estimates]
    return Table(
        _title(context, [source for _, source in named]) if len(names) == 1 else "Estimated effects",
        headings.columns(),
        tuple(filter(None, _term_rows(context, grid, panels))),
        notes.estimate_notes(context, named, grid.form, [headings.note(), *grid.notes()]),
        spanners=headings.spanners,
    )


def _effect_headings(context: Context) -> dict[str, str]:
    """A lone effect needs none, and two with the same label are told apart by their names."""
    labels = {name: context.labels.effect(name) for name in context.keys.effects}
    if len(labels) == 1:
        return dict.fromkeys(labels, "")
    uses = Counter(labels.values())
    return {name: label if uses[label] == 1 else f"{label} ({name})" for name, label in labels.items()}


def _term_rows(context: Context, grid: Grid, panels: Panels) -> Iterator[tuple[Row, ...]]:
    keys, is_clinical = context.keys, grid.form.style.clinical
    orders = [in_order(columns) for columns in panels.values()]
    every = {id(estimate): estimate for order in orders for estimate in order}  # panels may share a model
    chosen = select(list(every.values()), keys.keep, keys.drop, keys.order)
    controls = _controls(context, panels)

    def is_shown(estimate: Estimate) -> bool:
        if any(matches(estimate, name) for name in keys.keep):
            return True
        return not (is_clinical if estimate.term == INTERCEPT else _is_control(estimate, controls))

    references = is_clinical if keys.references is None else keys.references
    for (name, columns), order in zip(panels.items(), orders, strict=True):
        own = set(map(id, order))
        lines = list(Lines(columns, context.labels, references).of([e for e in chosen if id(e) in own and is_shown(e)]))
        is_headed = bool(name) and [line.label for line in lines] != [name]
        yield (*[Row(italic(name), kind="panel")] * is_headed, *grid.rows(lines, columns))


def _is_control(estimate: Estimate, controls: Sequence[str]) -> bool:
    """A control's interaction with a variable that is shown stays: that variable cannot be read without it."""
    if any(matches(estimate, name) for name in controls if ":" in name or "*" in name or name == estimate.term):
        return True
    if len(estimate.pieces) == 1:
        return any(matches(estimate, name) for name in controls)
    parts = [
        estimate.model_copy(update={"term": "", "pieces": (piece,), "replaces": ()})
        for piece in estimate.pieces
        if controls
    ]
    return bool(parts) and all(any(matches(part, name) for name in controls) for part in parts)


def _hidden_note(context: Context, panels: Panels) -> str:
    keys, controls = context.keys, _controls(context, panels)
    if not keys.keep and not keys.drop:
        return ""
    terms = [estimate for columns in panels.values() for estimate in in_order(columns)]
    shown = set(map(id, select(terms, keys.keep, keys.drop)))
    hidden = [e for e in terms if id(e) not in shown and e.pieces and not _is_control(e, controls)]
    names = dict.fromkeys(" × ".join(context.labels.expression(p.expression) for p in e.pieces) for e in hidden)
    return f"Not shown: {series(list(names), 8)}." if names else ""


def _controls(context: Context, panels: Panels) -> list[str]:
    results = [source.result for columns in panels.values() for source in columns]
    absorbed = {name for result in results for name in result.absorbed}
    for label, names in context.keys.controls.items():
        with blame("controls", label):
            terms = [term for result in results for term in result.block(ResultBlock.COEFFICIENTS)]
            require_matches(terms, [name for name in names if unfactored(name) not in absorbed])
    return [name for names in context.keys.controls.values() for name in names]


def _control_notes(context: Context) -> Iterator[str]:
    """A short list is spelt out; a long run of indicators goes by the variables behind it."""
    terms = [term for result in context.results.values() for term in result.block(ResultBlock.COEFFICIENTS)] * bool(
        context.keys.controls
    )
    for label, names in context.keys.controls.items():
        shown = list(map(context.labels.expression, names))
        behind = dict.fromkeys(v for t in terms for p in t.pieces if p.expression in names for v in p.variables)
        if 0 < 2 * len(behind) < len(names) and all(name.startswith("I(") for name in names):
            shown = [f"terms in {series(list(map(context.labels.variable, behind)))}"]
        if len(names) > 1:
            yield f"{authored(label)}: {series(shown, 20)}."


def _varied(columns: Sequence[Source]) -> list[str]:
    conditions = dict.fromkeys(own for e in columns[0].estimates if not e.replaces for own in e.conditions)
    return [name for name, count in Counter(own.variable for own in conditions).items() if count > 1]


def _title(context: Context, columns: Sequence[Source]) -> str:
    blocks = list(dict.fromkeys(source.shown.block for source in columns if not source.is_crude))
    effect = next((source.effect for source in columns if not source.is_crude), columns[0].effect)
    by = ""
    if blocks == [ResultBlock.FIRST_STAGE]:
        return "First-stage regressions"
    if len(blocks) > 1 or effect is None:
        what = "Regression results"
    elif effect.label or effect.type == "difference" or effect.compare:
        return authored(effect.label) if effect.label else context.labels.quantity(effect)
    else:
        what = re.sub("(effect|ratio|ficient|outcome)$", r"\1s", context.labels.quantity(effect))
        by = f", by {series(list(map(context.labels.variable, varied)))}" if (varied := _varied(columns)) else ""
    if blocks and any(source.is_crude for source in columns):
        what = f"Crude and adjusted {what.lower() if effect else 'coefficients'}"
    outcomes = list(dict.fromkeys(context.labels.event(source.result, brief=True) for source in columns))
    return caption(what, outcomes) + by
