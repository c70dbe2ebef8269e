"""Tables with a column of estimates for each model: the regression table, and the table of effects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from binreg.errors import UserError, blame
from binreg.render.selection import INTERCEPT, matches, require_matches, select
from binreg.render.table import Cell, Row, Table
from binreg.render.tables import foot, notes
from binreg.render.tables.columns import Format, Source, sources
from binreg.render.tables.context import Context, by_term
from binreg.render.tables.grid import Grid
from binreg.render.tables.terms import Lines, in_order
from binreg.render.text import authored, italic, series
from binreg.results import Estimate
from binreg.spec.table_plans import Shown, panels_of

Panels = Mapping[str, Sequence[Source]]


def regression(context: Context) -> Table:
    panels = {authored(name): sources(context, shown) for name, shown in panels_of(context.spec, context.keys).items()}
    if not all(panels.values()):
        raise UserError("These models have no first stage to show.", "Remove `show`.", key=("show",))
    grid = Grid(list(panels.values()), Format.of(context))
    headings = _Headings(context, grid)
    sections: list[tuple[Row, ...]] = []
    for (name, columns), terms in zip(panels.items(), _term_rows(context, grid, panels), strict=True):
        facts = [*headings.rows(columns), *foot.control_rows(context, grid, columns)]
        facts += foot.own_rows(context, grid) if len(panels) == 1 else ()
        found = (*foot.effect_rows(context, grid, columns), *foot.rows_of_tests(context, grid, columns))
        measures = tuple(foot.measure_rows(context, grid, columns))
        sections += [(*terms, *found, *facts, *measures)] if name else [terms, found, (*facts, *measures)]
    sections += [tuple(foot.own_rows(context, grid))] * (len(panels) > 1)
    named = list(headings.named(panels))
    for effect in context.keys.effects:
        rows = foot.effect_sources(context, effect, [source for _, source in named[: sum(map(len, panels.values()))]])
        named += [(name, source) for (name, _), source in zip(named, rows, strict=False) if source.estimates]
    return Table(
        _title(context, [source for columns in panels.values() for source in columns]),
        headings.columns(),
        tuple(filter(None, sections)),
        (*_control_notes(context), *notes.estimate_notes(context, named, grid.form)),
        spanners=headings.spanners,
    )


def effects(context: Context) -> Table:
    """A panel for each effect. A single model has room for its statistics beside the estimates."""
    names = context.keys.effects or tuple(context.spec.document.effects)
    models = [result.name for result in context.chosen() if any(result.block(name) for name in names)]
    if not models:
        return Table(context.labels.effect(names[0]), (("",),), ((Row("None to estimate.", kind="heading"),),))
    own_labels = {column.model: column.label for column in context.keys.models}
    panels = {
        f"{context.labels.effect(name)}{' ' * index}" * (len(names) > 1): sources(
            context, [Shown(model, name, own_labels.get(model)) for model in models]
        )
        for index, name in enumerate(names)
    }
    is_roomy = len(models) == 1 and context.style.statistics is None and context.keys.beside is not False
    usual = {"beside": True, "statistics": ("se", "ci", "p"), "stars": ()} if is_roomy else {}
    grid = Grid(list(panels.values()), Format.of(context, **usual))
    headings = _Headings(context, grid, numbered_as=list(context.spec.chosen(context.keys.model_names)))
    named = [(name, source) for name, source in headings.named(panels, by_panel=False) if source.estimates]
    return Table(
        _title(context, [source for _, source in named]) if len(names) == 1 else "Estimated effects",
        headings.columns(),
        tuple(_term_rows(context, grid, panels)),
        tuple(notes.estimate_notes(context, named, grid.form)),
        spanners=headings.spanners,
    )


def _term_rows(context: Context, grid: Grid, panels: Panels) -> Iterator[tuple[Row, ...]]:
    keys, is_clinical = context.keys, grid.form.style.clinical
    orders = [in_order(columns) for columns in panels.values()]
    chosen = select([estimate for order in orders for estimate in order], keys.keep, keys.drop, keys.order)
    controls = _controls(context, panels)

    def is_shown(estimate: Estimate) -> bool:
        if any(matches(estimate, name) for name in keys.keep):
            return True
        return not (is_clinical if estimate.term == INTERCEPT else any(matches(estimate, name) for name in controls))

    references = is_clinical if keys.references is None else keys.references
    for (name, columns), order in zip(panels.items(), orders, strict=True):
        own = set(map(id, order))
        lines = Lines(columns, context.labels, references).of([e for e in chosen if id(e) in own and is_shown(e)])
        yield (*[Row(italic(name.strip()), kind="panel")] * bool(name), *grid.rows(lines, columns))


def _controls(context: Context, panels: Panels) -> list[str]:
    results = [source.result for columns in panels.values() for source in columns]
    absorbed = {name for result in results for name in result.absorbed}
    for label, names in context.keys.controls.items():
        with blame("controls", label):
            terms = [term for result in results for term in result.block("coef")]
            require_matches(terms, [name for name in names if name not in absorbed])
    return [name for names in context.keys.controls.values() for name in names]


def _control_notes(context: Context) -> Iterator[str]:
    for label, names in context.keys.controls.items():
        if len(names) > 1:
            yield f"{authored(label)}: {'; '.join(map(context.labels.expression, names))}."


def _title(context: Context, columns: Sequence[Source]) -> str:
    blocks = list(dict.fromkeys(source.shown.block for source in columns if not source.is_crude))
    effect = next((source.effect for source in columns if not source.is_crude), columns[0].effect)
    if blocks == ["first_stage"]:
        return "First-stage regressions"
    if len(blocks) > 1 or effect is None:
        what = "Regression results"
    elif effect.label or effect.type == "difference" or effect.compare:
        return authored(effect.label) if effect.label else context.labels.quantity(effect)
    else:
        what = f"{context.labels.quantity(effect)}s".replace("tys", "ties").replace("indexs", "index")
    if blocks and any(source.is_crude for source in columns):
        what = f"Crude and adjusted {what.lower() if effect else 'coefficients'}"
    outcomes = list(dict.fromkeys(context.labels.outcome(source.result) for source in columns))
    return f"{what}: {series(outcomes)}" if len(outcomes) == 1 else what


class _Headings:
    """From the top: group, outcome, number, the model's label, its family, and what the column shows.

    A level that the panels disagree on becomes a row in each of them.
    """

    def __init__(self, context: Context, grid: Grid, numbered_as: Sequence[str] = ()) -> None:
        self.context, self.labels, self.grid = context, context.labels, grid
        firsts = [stack[0] for stack in grid.stacks]
        runs = [len(list(run)) for _, run in groupby(firsts, lambda s: (s.shown.model, s.shown.label, s.endogenous))]
        self.numbers = [f"({n})" * (len(runs) > 1) for n, length in enumerate(runs, 1) for _ in range(length)]
        if numbered_as and len(runs) > 1:  # as in the regression table, though some models lack the effect
            self.numbers = [f"({numbered_as.index(source.shown.model) + 1})" for source in firsts]
        self.groups = self._level(self._group)
        self.outcomes = self._level(self._outcome)
        self.families = self._level(self._family)
        self.has_beside = any(grid.beside) or any(grid.counted)
        if self.has_beside and len(runs) == 1:
            self.outcomes, self.families = [], []  # the title and the notes have them
        self.spanners = bool(self.groups) + bool(self.outcomes)

    def columns(self) -> tuple[tuple[str, ...], ...]:
        quantities = self._level(self._quantity) or ["Estimate"] * len(self.numbers)
        is_plain = set(quantities) in ({"Coefficient"}, {"Estimate"})
        is_crude = any(stack[0].is_crude for stack in self.grid.stacks)
        stages = ["Crude" if stack[0].is_crude else "Adjusted" for stack in self.grid.stacks] * is_crude
        own = self._level(self._label)
        families = self.families if [name.lower() for name in own] != [name.lower() for name in self.families] else []
        # With one kind of effect throughout, the title names it.
        shown = [] if self.has_beside or is_plain or self._is_titled(quantities) else quantities
        levels = [self.groups, self.outcomes, self.numbers, own, families, stages, shown]
        levels = [level for level in levels if any(level)]
        paths = [tuple(level[index] for level in levels) for index in range(len(self.numbers))]
        return self.grid.columns(paths, quantities)

    def _is_titled(self, quantities: Sequence[str]) -> bool:
        return len(set(quantities)) == 1 and (not self.context.keys.title or self.context.keys.type == "effects")

    def rows(self, columns: Sequence[Source]) -> Iterator[Row]:
        for label, describe in (("Outcome", self._outcome), ("Model", self._family), ("Estimate", self._quantity)):
            if any(len({describe(source) for source in stack}) > 1 for stack in self.grid.stacks):
                yield self.grid.row(label, (Cell(describe(source)) for source in columns))

    def named(self, panels: Panels, by_panel: bool = True) -> Iterator[tuple[str, Source]]:
        """Each column with what a note calls it."""
        for index, columns in enumerate(panels.values()):
            panel = f"panel {index + 1} " * (by_panel and len(panels) > 1)
            for number, source in zip(self.numbers, columns, strict=False):
                yield (panel + number).strip(), source

    def _level(self, describe: Callable[[Source], str]) -> list[str]:
        """A heading for each column, or none at all if the panels disagree."""
        texts = [{describe(source) for source in stack} for stack in self.grid.stacks]
        level = [text for (text,) in texts] if all(len(own) == 1 for own in texts) else []
        return level if any(level) else []

    def _group(self, source: Source) -> str:
        groups, spec = self.context.keys.groups, self.context.spec
        return next((authored(name) for name in groups if source.shown.model in spec.chosen(groups[name])), "")

    def _outcome(self, source: Source) -> str:
        if source.endogenous is None:
            return self.labels.outcome(source.result)
        term = by_term(source.result.block("coef")).get(source.endogenous)
        return self.labels.term(term) if term else self.labels.expression(source.endogenous)

    def _label(self, source: Source) -> str:
        own = source.shown.label
        return authored(own) if own else self.labels.own_model(source.shown.model, without=("outcome", "family")) or ""

    def _family(self, source: Source) -> str:
        return "First stage" if source.shown.block == "first_stage" else self.labels.family(source.shown.model)

    def _quantity(self, source: Source) -> str:
        effect = source.effect
        if effect is None or effect.type == "coefficient":
            return "Coefficient"
        if effect.is_ratio:
            return {"risk_ratio": "Risk ratio", "ratio": "Ratio"}.get(effect.measure, "") or (
                "Risk ratio" if effect.type == "risk_ratio" else "Odds ratio"
            )
        if self.context.keys.type == "effects":
            return "Estimate"
        return authored(effect.label) if effect.label else self.labels.quantity(effect)
