"""The headings over columns of estimates."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from binreg.messages import Message, message
from binreg.render.labels import quantity_name
from binreg.render.punctuation import colons
from binreg.render.table import Cell, Row
from binreg.render.tables.columns import EstimateColumn, Panels
from binreg.render.tables.context import Context, by_term, one_for_each
from binreg.render.tables.grid import EstimateGrid
from binreg.render.tables.notes import ColumnName
from binreg.render.text import authored, capitalised
from binreg.render.wording import say, worded
from binreg.spec.result_blocks import ResultBlock

_MOST_ROWS = 3  # beyond them, the outcome moves to the stub and the families to the foot or a note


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
        self.owners = [owner for owner, length in enumerate(runs) for _ in range(length)]
        self.stub, self.demoted_family = "", False
        self.called: list[str] = []  # what the notes call the columns, if not by their numbers
        self.spanners, self.levels = self._levels(is_many=len(runs) > 1)

    def columns(self) -> tuple[tuple[str, ...], ...]:
        """Each column's headings, from the top down."""
        paths = [tuple(level[index] for level in self.levels) for index in range(len(self.numbers))]
        given = self.context.keys.headers.estimate
        quantities = self._set("estimate", self.quantities) if isinstance(given, tuple) else self.quantities
        columns = self.grid.columns(paths, quantities, self.spanners)
        if self._sets_last_row:
            texts = map(authored, self.context.keys.headers.columns)
            return tuple((*column[:-1], text) for column, text in zip(columns, texts, strict=True))
        return columns

    @property
    def _sets_last_row(self) -> bool:
        """Whether `columns` has a heading for each estimate and for each statistic beside it."""
        return self.has_beside and len(self.context.keys.headers.columns) == len(self.grid.row("", []).cells)

    def _levels(self, is_many: bool) -> tuple[int, list[list[str]]]:
        """The rows of headings, and how many of them are ruled."""
        headers, width = self.context.keys.headers, len(self.numbers)
        own, families = ([], []) if self.is_lone else self._models()
        # With one kind of estimate throughout, the title that binreg writes names it.
        is_plain = self.quantities[0] in (say("tables.estimate"), _coefficient())
        is_known = len(set(self.quantities)) == 1 and (not self.context.keys.title or is_plain)
        shown = [] if self.has_beside or is_known else self.quantities
        if headers.columns and not self._sets_last_row:
            self.demoted_family = headers.family is None and len(set(families)) == 1
            own, families, shown = self._texts(headers.columns, "columns"), [], []
        outcomes = self._level(self._outcome)
        groups = self._level(self._group)
        outcomes = self._set("outcome", [] if self.is_lone else outcomes, outcomes)
        numbers = self._set("numbers", [f"({number})" if number else "" for number in self.numbers])
        own = self._set("model", own, self._level(self._name))
        families = self._set("family", families, self._level(self._family))
        shown = [] if self.has_beside else self._set("estimate", shown, self.quantities)
        are_crude = [stack[0].is_crude for stack in self.grid.stacks]
        stages = [say("tables.crude" if is_crude else "tables.adjusted") for is_crude in are_crude if any(are_crude)]
        categories = self._level(self._category)
        common = []
        if is_many and all(own) and len(set(families)) == 1:
            common, families = families[:1], []
        if is_many and len(set(shown)) == 1:
            common, shown = [*common, shown[0]], []

        def depth() -> int:
            rows = (groups, outcomes, common, numbers, own, families, stages, shown, categories)
            return sum(map(any, rows)) + self.has_beside

        if depth() > _MOST_ROWS and headers.outcome is None and len(set(outcomes)) == 1 and not categories:
            self.stub, outcomes = say("tables.outcome_stub", outcome=outcomes[0]), []
        has_foot = self.context.keys.type == "regression"
        if depth() > _MOST_ROWS and headers.family is None:
            usual = self._level(self._family)
            if families and families == usual and (has_foot or len(set(usual)) == 1):
                self.demoted_family, families = True, []
            elif common and common == usual[:1]:
                self.demoted_family, common = True, []
        self.names_outcome = any(outcomes) or (bool(self.stub) and headers.stub is None)
        if headers.numbers is not None:
            self.called = next((row for row in (numbers, own, families) if all(row) and _tells(row, self.owners)), [])
        top = [level for level in (groups, outcomes, [colons(*common)] * width) if any(level)]
        return len(top), [*top, *filter(any, (numbers, own, families, stages, shown, categories))]

    def _set(self, row: str, usual: list[str], whole: Sequence[str] = ()) -> list[str]:
        """A row as the table's `headers` have it. `whole`: what it holds if it is asked for."""
        given = getattr(self.context.keys.headers, row)
        if isinstance(given, tuple):
            return self._texts(given, row)
        return usual if given is None else list(whole or usual) if given else []

    def _texts(self, given: Sequence[str], row: str) -> list[str]:
        """There is one for each model, or else for each of their columns of estimates."""
        if len(given) != len(self.owners):
            each = one_for_each(given, self.owners[-1] + 1, "headers", row)
            given = [each[owner] for owner in self.owners]
        return list(map(authored, given))

    def _models(self) -> tuple[list[str], list[str]]:
        """The columns' labels and their families, so that neither repeats the other."""
        own, families = self._level(self._label) or self._names(), self._level(self._family)
        if not own or not families or self.context.keys.headers.family is not None:
            return own, families
        pairs = [
            ("" if name.lower() in family.lower().split() else name, family)
            for name, family in zip(own, families, strict=True)
        ]
        if all(not name or family.lower() in name.lower() for name, family in pairs):
            return [], [name or family for name, family in pairs]
        return ["" if name == family else name for name, family in pairs], families

    def _names(self) -> list[str]:
        """Models without labels go by their names, where these say more than their numbers and families do.

        In the author's own table a name is only a key, so it appears just where nothing else would tell of subgroups.
        """
        models = {column.shown.model: self._family(column) for stack in self.grid.stacks for column in stack}
        is_bare = any(self.context.spec.models[name].choices for name in models) or all(
            re.fullmatch(rf"(m|mod|model|fit|spec|col|{re.escape(family)})?[ _.]*\d*", name, re.IGNORECASE)
            for name, family in models.items()
        )
        filters = {self.context.spec.models[name].filter for name in models}
        if (
            is_bare
            or len(set(models.values())) == len(models)
            or not (self.context.keys.is_unasked or len(filters) > 1)
        ):
            return []
        return self._level(self._name)

    def _name(self, column: EstimateColumn) -> str:
        return self._label(column) or self.labels.model(column.shown.model)

    def notes(self) -> Iterator[Message]:
        """Names the outcome and the model, if all columns share them and nothing else does."""
        columns, keys = [column for stack in self.grid.stacks for column in stack], self.context.keys
        outcome, *others = dict.fromkeys(map(self._outcome, columns))
        is_in_title = keys.title is None or re.search(rf"\b{re.escape(outcome)}\b", keys.title, re.IGNORECASE)
        if not others and not self.names_outcome and not is_in_title and keys.headers.outcome is None:
            yield message("table_notes.outcome", outcome=outcome)
        family, *others = dict.fromkeys(map(self._family, columns))
        if self.is_lone and len({column.shown.model for column in columns}) == 1:
            own = self._name(columns[0]) if keys.is_unasked else self._label(columns[0])
            name = max(own, family, key=len) if own in family or family in own else f"{family}, {own}"
            yield message("table_notes.model", model=name)
        elif self.demoted_family and not others:
            yield message("table_notes.model", model=family)

    def rows(self, heading: str, columns: Sequence[EstimateColumn]) -> Iterator[Row]:
        """For one panel, what the panels disagree on and its heading does not say, and the demoted families."""
        rows = {
            say("tables.outcome"): self._outcome,
            say("tables.model"): self._family,
            say("tables.estimate"): self._quantity,
        }
        for label, describe in rows.items():
            is_said = all(describe(column).lower() in heading.lower() for column in columns)
            is_left = any(len({describe(column) for column in stack}) > 1 for stack in self.grid.stacks)
            is_left |= self.demoted_family and describe == self._family and len(set(map(describe, columns))) > 1
            if is_left and not is_said:
                yield (self.grid.row if describe == self._quantity else self.grid.model_row)(
                    label, (Cell(describe(column)) for column in columns)
                )

    def named(self, panels: Panels, by_panel: bool = True) -> Iterator[tuple[ColumnName, EstimateColumn]]:
        """Each column with what a note calls it."""
        for index, (heading, columns) in enumerate(panels.items(), 1):
            letter = re.match(r"(?:Panel )?([A-Z])[.:)]", heading)
            panel = (
                say("table_notes.panel", letter=letter[1] if letter else index) if by_panel and len(panels) > 1 else ""
            )
            names = [ColumnName(panel, number) for number in self.numbers]
            yield from zip(map(ColumnName, self.called) if self.called and not panel else names, columns, strict=False)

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


def _tells(row: Sequence[str], owners: Sequence[int]) -> bool:
    """Whether a row of headings tells each model's columns from the others'."""
    return len(set(row)) == len(set(owners))


def _coefficient() -> str:
    return capitalised(say("labels.quantity_coefficient", count=1))
