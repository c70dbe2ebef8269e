"""The headings over columns of estimates."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from binreg.messages import Message, message
from binreg.render.labels import quantity_name
from binreg.render.table import Cell, Row
from binreg.render.tables.columns import EstimateColumn, Panels
from binreg.render.tables.context import Context, by_term
from binreg.render.tables.grid import EstimateGrid
from binreg.render.tables.notes import ColumnName
from binreg.render.text import authored, capitalised
from binreg.render.wording import say, worded
from binreg.spec.result_blocks import ResultBlock


class Headings:
    """From the top: group, outcome, what all columns share, number, label, family, what the column shows, and the
    level of the outcome.

    A level that the panels disagree on becomes a row in each of them.
    """

    def __init__(self, context: Context, grid: EstimateGrid, numbered_as: Sequence[str] = ()) -> None:
        self.context, self.labels, self.grid = context, context.labels, grid
        firsts = [stack[0] for stack in grid.stacks]
        runs = [len(list(run)) for _, run in groupby(firsts, lambda s: (s.shown.model, s.shown.label, s.endogenous))]
        self.numbers: list[int | None] = [number for number, length in enumerate(runs, 1) for _ in range(length)]
        if len(runs) == 1:
            self.numbers = [None] * len(firsts)
        elif numbered_as:  # as in the regression table, though some models lack the effect
            self.numbers = [numbered_as.index(column.shown.model) + 1 for column in firsts]
        self.has_beside = any(grid.beside) or any(grid.counted)
        self.is_lone = self.has_beside and len(runs) == 1  # one model over several columns: a note names it instead
        self.quantities = self._level(self._quantity) or [say("tables.estimate")] * len(firsts)
        common, particular = self._descriptions(is_many=len(runs) > 1)
        outcomes = [] if self.is_lone else self._level(self._outcome)
        top = [level for level in (self._level(self._group), outcomes, [common] * len(firsts)) if any(level)]
        self.spanners = len(top)
        numbers = [f"({number})" if number else "" for number in self.numbers]
        self.levels = [*top, *(level for level in (numbers, *particular, self._level(self._category)) if any(level))]

    def columns(self) -> tuple[tuple[str, ...], ...]:
        paths = [tuple(level[index] for level in self.levels) for index in range(len(self.numbers))]
        return self.grid.columns(paths, self.quantities, self.spanners)

    def _descriptions(self, is_many: bool) -> tuple[str, list[list[str]]]:
        """What is said once over all the columns, and the levels that are said of each."""
        own, families = ([], []) if self.is_lone else self._models()
        are_crude = [stack[0].is_crude for stack in self.grid.stacks]
        stages = [say("tables.crude" if is_crude else "tables.adjusted") for is_crude in are_crude if any(are_crude)]
        is_uniform = len(set(self.quantities)) == 1
        # With one kind of estimate throughout, the title that binreg writes names it.
        is_plain = self.quantities[0] in (say("tables.estimate"), _coefficient())
        is_known = is_uniform and (not self.context.keys.title or is_plain)
        shown = [] if self.has_beside or is_known else self.quantities
        common = []
        if is_many and own and all(own) and len(set(families)) == 1:
            common, families = [families[0]], []
        if is_many and shown and is_uniform:
            common, shown = [*common, shown[0]], []
        return ": ".join(common), [own, families, stages, shown]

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
        models = {column.shown.model: self._family(column) for stack in self.grid.stacks for column in stack}
        is_bare = any(self.context.spec.models[name].choices for name in models) or all(
            re.fullmatch(rf"(m|mod|model|fit|spec|col|{re.escape(family)})?[ _.]*\d*", name, re.IGNORECASE)
            for name, family in models.items()
        )
        if is_bare or len(set(models.values())) == len(models):
            return []
        return self._level(lambda column: self.labels.model(column.shown.model))

    def notes(self) -> list[Message]:
        """Names a lone model that no heading names."""
        stacks = self.grid.stacks
        if not self.is_lone or len({column.shown.model for stack in stacks for column in stack}) > 1:
            return []
        column = stacks[0][0]
        own, family = self._label(column) or self.labels.model(column.shown.model), self._family(column)
        name = max(own, family, key=len) if own in family or family in own else f"{family}, {own}"
        return [message("table_notes.model", model=name)]

    def rows(self, heading: str, columns: Sequence[EstimateColumn]) -> Iterator[Row]:
        """For one panel, what the panels disagree on and its heading does not say."""
        rows = {
            say("tables.outcome"): self._outcome,
            say("tables.model"): self._family,
            say("tables.estimate"): self._quantity,
        }
        for label, describe in rows.items():
            is_said = all(describe(column).lower() in heading.lower() for column in columns)
            if not is_said and any(len({describe(column) for column in stack}) > 1 for stack in self.grid.stacks):
                yield self.grid.row(label, (Cell(describe(column)) for column in columns))

    def named(self, panels: Panels, by_panel: bool = True) -> Iterator[tuple[ColumnName, EstimateColumn]]:
        """Each column with what a note calls it."""
        for index, (heading, columns) in enumerate(panels.items(), 1):
            letter = re.match(r"(?:Panel )?([A-Z])[.:)]", heading)
            panel = (
                say("table_notes.panel", letter=letter[1] if letter else index) if by_panel and len(panels) > 1 else ""
            )
            for number, column in zip(self.numbers, columns, strict=False):
                yield ColumnName(panel, number), column

    def _level(self, describe: Callable[[EstimateColumn], str]) -> list[str]:
        """A heading for each column, or none at all if the panels disagree."""
        texts = [{describe(column) for column in stack} for stack in self.grid.stacks]
        level = [text for (text,) in texts] if all(len(own) == 1 for own in texts) else []
        return level if any(level) else []

    def _group(self, column: EstimateColumn) -> str:
        groups, spec = self.context.keys.groups, self.context.spec
        return next((authored(name) for name in groups if column.shown.model in spec.chosen(groups[name])), "")

    def _outcome(self, column: EstimateColumn) -> str:
        if column.endogenous is None:
            return self.labels.outcome(column.result)
        term = by_term(column.result.block(ResultBlock.COEFFICIENTS)).get(column.endogenous)
        return self.labels.term(term) if term else self.labels.expression(column.endogenous)

    def _category(self, column: EstimateColumn) -> str:
        return self.labels.heading(self.labels.category(column.category)) if column.category else ""

    def _label(self, column: EstimateColumn) -> str:
        own = column.shown.label
        return authored(own) if own else self.labels.own_model(column.shown.model, without=("outcome", "family")) or ""

    def _family(self, column: EstimateColumn) -> str:
        if column.shown.block == ResultBlock.FIRST_STAGE:
            return say("tables.first_stage")
        return self.labels.family(column.shown.model)

    def _quantity(self, column: EstimateColumn) -> str:
        effect = column.effect
        if effect is None:
            return _coefficient()
        if effect.is_ratio or effect.reads_coefficients:
            return capitalised(worded(quantity_name(effect, [column.result.outcome_type])))
        if self.context.keys.type == "effects":
            return say("tables.estimate")
        return authored(effect.label) if effect.label else self.labels.quantity(effect, [column.result])


def _coefficient() -> str:
    return capitalised(say("labels.quantity_coefficient", count=1))
