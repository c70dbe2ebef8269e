"""The headings over columns of estimates."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from binreg.render.table import Cell, Row
from binreg.render.tables.columns import Source
from binreg.render.tables.context import Context, by_term
from binreg.render.tables.grid import Grid
from binreg.render.text import authored
from binreg.spec.result_blocks import ResultBlock

Panels = Mapping[str, Sequence[Source]]


class Headings:
    """From the top: group, outcome, what all columns share, number, label, family, and what the column shows.

    A level that the panels disagree on becomes a row in each of them.
    """

    def __init__(self, context: Context, grid: Grid, numbered_as: Sequence[str] = ()) -> None:
        self.context, self.labels, self.grid = context, context.labels, grid
        firsts = [stack[0] for stack in grid.stacks]
        runs = [len(list(run)) for _, run in groupby(firsts, lambda s: (s.shown.model, s.shown.label, s.endogenous))]
        self.numbers = [f"({n})" * (len(runs) > 1) for n, length in enumerate(runs, 1) for _ in range(length)]
        if numbered_as and len(runs) > 1:  # as in the regression table, though some models lack the effect
            self.numbers = [f"({numbered_as.index(source.shown.model) + 1})" for source in firsts]
        self.has_beside = any(grid.beside) or any(grid.counted)
        self.is_lone = self.has_beside and len(runs) == 1  # one model over several columns: a note names it instead
        self.quantities = self._level(self._quantity) or ["Estimate"] * len(firsts)
        common, particular = self._descriptions(is_many=len(runs) > 1)
        outcomes = [] if self.is_lone else self._level(self._outcome)
        top = [level for level in (self._level(self._group), outcomes, [common] * len(firsts)) if any(level)]
        self.spanners = len(top)
        self.levels = [*top, *(level for level in (self.numbers, *particular) if any(level))]

    def columns(self) -> tuple[tuple[str, ...], ...]:
        paths = [tuple(level[index] for level in self.levels) for index in range(len(self.numbers))]
        return self.grid.columns(paths, self.quantities, self.spanners)

    def _descriptions(self, is_many: bool) -> tuple[str, list[list[str]]]:
        """What is said once over all the columns, and the levels that are said of each."""
        own, families = ([], []) if self.is_lone else self._models()
        stages = ["Crude" if stack[0].is_crude else "Adjusted" for stack in self.grid.stacks]
        is_uniform = len(set(self.quantities)) == 1
        # With one kind of estimate throughout, the title that binreg writes names it.
        is_known = is_uniform and (not self.context.keys.title or self.quantities[0] in ("Coefficient", "Estimate"))
        shown = [] if self.has_beside or is_known else self.quantities
        common = []
        if is_many and own and all(own) and len(set(families)) == 1:
            common, families = [families[0]], []
        if is_many and shown and is_uniform:
            common, shown = [*common, shown[0]], []
        return ": ".join(common), [own, families, stages * ("Crude" in stages), shown]

    def _models(self) -> tuple[list[str], list[str]]:
        """The columns' labels and their families, so that neither repeats the other."""
        own, families = self._level(self._label) or self._names(), self._level(self._family)
        if not own or not families:
            return own, families
        pairs = [
            ("" if name.lower() in family.lower().split() else name, family)
            for name, family in zip(own, families, strict=True)
        ]
        if all(not name or family.lower() in name.lower() for name, family in pairs):
            return [], [name or family for name, family in pairs]
        return ["" if name == family else name for name, family in pairs], families

    def _names(self) -> list[str]:
        """Models without labels go by their names, where these say more than their numbers and families do."""
        models = {source.shown.model: self._family(source) for stack in self.grid.stacks for source in stack}
        is_bare = any(self.context.spec.models[name].choices for name in models) or all(
            re.fullmatch(rf"(m|mod|model|fit|spec|col|{re.escape(family)})?[ _.]*\d*", name, re.IGNORECASE)
            for name, family in models.items()
        )
        if is_bare or len(set(models.values())) == len(models):
            return []
        return self._level(lambda source: self.labels.model(source.shown.model))

    def note(self) -> str:
        stacks = self.grid.stacks
        if not self.is_lone or len({source.shown.model for stack in stacks for source in stack}) > 1:
            return ""
        source = stacks[0][0]
        own, family = self._label(source) or self.labels.model(source.shown.model), self._family(source)
        return f"Model: {max(own, family, key=len)}." if own in family or family in own else f"Model: {family}, {own}."

    def rows(self, heading: str, columns: Sequence[Source]) -> Iterator[Row]:
        for label, describe in (("Outcome", self._outcome), ("Model", self._family), ("Estimate", self._quantity)):
            is_said = all(describe(source).lower() in heading.lower() for source in columns)
            if not is_said and any(len({describe(source) for source in stack}) > 1 for stack in self.grid.stacks):
                yield self.grid.row(label, (Cell(describe(source)) for source in columns))

    def named(self, panels: Panels, by_panel: bool = True) -> Iterator[tuple[str, Source]]:
        """Each column with what a note calls it."""
        for index, (heading, columns) in enumerate(panels.items(), 1):
            letter = re.match(r"(?:Panel )?([A-Z])[.:)]", heading)
            panel = f"Panel {letter[1] if letter else index} " * (by_panel and len(panels) > 1)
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
        term = by_term(source.result.block(ResultBlock.COEFFICIENTS)).get(source.endogenous)
        return self.labels.term(term) if term else self.labels.expression(source.endogenous)

    def _label(self, source: Source) -> str:
        own = source.shown.label
        return authored(own) if own else self.labels.own_model(source.shown.model, without=("outcome", "family")) or ""

    def _family(self, source: Source) -> str:
        return (
            "First stage" if source.shown.block == ResultBlock.FIRST_STAGE else self.labels.family(source.shown.model)
        )

    def _quantity(self, source: Source) -> str:
        effect = source.effect
        if effect is None or effect.type == "coefficient":
            return "Coefficient"
        if effect.is_ratio:
            return (effect.type if effect.reads_coefficients else effect.measure).replace("_", " ").capitalize()
        if self.context.keys.type == "effects":
            return "Estimate"
        return authored(effect.label) if effect.label else self.labels.quantity(effect)
