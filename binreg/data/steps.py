"""Carries out a `data` section on open files: join, derive, filter, and give the columns their types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from binreg.arrays import Bools
from binreg.data.derive import derive, follow_rule
from binreg.data.expressions import evaluate_condition
from binreg.data.frame import ALL, Column, Frame, JoinCount, Learnt, Loadings, Vector, unknown_column
from binreg.data.join import JoinedTable
from binreg.data.source import NamedTable
from binreg.data.store import LazyColumns, spilled
from binreg.data.variables import finished, with_levels_of, without_codes
from binreg.errors import KeyPath, Problems, UserError, blame, shorten
from binreg.language.nodes import variables_of
from binreg.language.parser import parse_expression
from binreg.spec.data import Preparation

MEMORY_CELLS = 5_000_000  # the columns of a larger table wait in temporary files


class Steps:
    """Problems are keyed within the `data` section. Those of one column are raised only when it is asked for."""

    def __init__(
        self,
        source: NamedTable,
        options: Preparation,
        folder: Path = Path(),
        scratch: Path | None = None,
        earlier: Frame | None = None,
    ) -> None:
        """Without `scratch` everything stays in memory. The rules of an `earlier` frame keep what they have learnt."""
        self.source, self.options, self.scratch, self.earlier = source, options, scratch, earlier
        self.joins: list[JoinedTable] = []
        for index, join in enumerate(options.join):
            with blame("join", index):
                self.joins.append(JoinedTable(join, folder))
        self.file_names = dict.fromkeys([*source.positions, *(name for join in self.joins for name in join.names)])
        self.read_once = LazyColumns(self.file_names, lambda name: self._put_by(self._read(name)))
        self.derived = LazyColumns(options.derive, self._derive)
        self.order = {name: position for position, name in enumerate(options.derive)}
        self.loadings: dict[str, Loadings] = {}
        self.learnt = Learnt()

    @property
    def selected(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.options.select or [*self.file_names, *self.options.derive]))

    def frame(self, needed: Sequence[str] | None, design: Sequence[str] = ()) -> Frame:
        """`design` names the columns that are also kept as they were before the filter."""
        if self.earlier is None:
            self._check_names()
        everything, selected = self.file_names | dict.fromkeys(self.options.derive), self.selected
        named = [name for name in (everything if needed is None else needed) if name in everything]
        design = [name for name in design if name in everything and self.options.filter]
        allowed = {*selected, *self.options.derive}
        steps = self._open([name for name in named if name in allowed], design)
        sources = [source for name in steps for source in _variables_in(self._lasting_rule(name))]
        self.allowed = allowed | set(sources)
        self.kept = self._filter()
        self.shape = self._shape()
        self.unfiltered = {name: self._typed(name, self._latest(name), self._whole()) for name in design}
        columns = LazyColumns([*named, *sources], self._final)
        return replace(self.shape, columns=columns, unfiltered=self.unfiltered or None, selected=selected)

    def _check_names(self) -> None:
        """Names cost nothing to check, so those of unused columns are checked too."""
        options, problems, known = self.options, Problems(), dict.fromkeys(self.source.positions)

        def check(key: KeyPath, names: Iterable[str]) -> None:
            for name in names:
                with problems.under(*key):
                    if name not in known:
                        raise _not_yet(name) if name in options.derive else unknown_column(name, known)

        for index, join in enumerate(options.join):
            check(("join", index, "by"), join.by)
            known |= dict.fromkeys(self.joins[index].names)
        for name, derived in options.derive.items():
            check(("derive", name), derived.sources())
            known[name] = None
        check(("filter",), _variables_in(options.filter))
        for index, name in enumerate(options.select):
            check(("select", index), [name])
        for name in options.variables:
            check(("variables", name), [name])
        problems.raise_any()

    def _open(self, wanted: list[str], design: list[str]) -> list[str]:
        """Work out what the wanted columns rest on, and join and derive just that. Returns what was derived."""
        filtered_on = _variables_in(self.options.filter)
        pending, steps = dict.fromkeys([*wanted, *filtered_on]), []
        self.reused = dict.fromkeys([*(name for join in self.options.join for name in join.by), *filtered_on, *design])
        for name, derived in reversed(self.options.derive.items()):
            if name in pending:
                steps.append(name)
                del pending[name]
                pending |= dict.fromkeys(derived.sources())
                self.reused |= dict.fromkeys(derived.sources())
        inputs = self.reused | pending
        self.source.plan(inputs)
        if not len(self.source.table):
            raise UserError(f"`{self.source.file}` has no rows of data.", "Check that it is complete.")
        self.is_large = len(self.source.table) * len(inputs) > MEMORY_CELLS
        for index, joined in enumerate(self.joins):
            keys = [self._file_column(name).take() for name in joined.join.by]
            with blame("join", index):
                joined.match(keys, self.options.variable, inputs)
        for name in reversed(steps):  # in order, so that a long chain needs no deep recursion
            with suppress(UserError):
                self.derived[name]
        return steps[::-1]

    def _read(self, name: str) -> Column:
        holders: list[NamedTable | JoinedTable] = [joined for joined in self.joins if name in joined.names]
        holders += [self.source] if name in self.source.positions else []
        with blame("variables", name):
            if len(holders) > 1:
                fix = "Give one of them another name with `rename`, or leave it out of the join's `select`."
                raise UserError(f"Two of the files have a column `{name}`.", fix)
            variable = self.options.variable(name)
            if name in self.order:  # these keys speak of the derived column that replaces this one
                kind = None if variable.type == "numeric" else variable.type
                variable = variable.model_copy(update={"type": kind, "levels": (), "reference": None})
            column = holders[0].read(name, variable)
        if column.coding:
            self.learnt.codings[name] = column.coding
        return with_levels_of(column, self.earlier.learnt.codings.get(name)) if self.earlier else column

    def _file_column(self, name: str) -> Column:
        if name not in self.file_names:
            raise unknown_column(name, self.file_names)
        return self.read_once[name] if name in self.reused else self._read(name)

    def _latest(self, name: str, before: float = np.inf) -> Column:
        """The column as it stands before the derived column at that position."""
        return self.derived[name] if self.order.get(name, np.inf) < before else self._file_column(name)

    def _whole(self, names: Iterable[str] = (), before: float = np.inf) -> Frame:
        """All rows of these columns."""
        columns = {name: self._latest(name, before) for name in names}
        return Frame(columns, len(self.source.table), self.source.table.file_rows)

    def _derive(self, name: str) -> Column:
        derived = self.options.derive[name]
        frame = self._whole(derived.sources(), before=self.order[name])
        with blame("derive", name):
            learnt = self.earlier and self.earlier.learnt.rules.get(name)
            column, loadings = (follow_rule(*learnt, frame), None) if learnt else derive(derived, frame)
        if loadings:
            self.loadings[name] = loadings
        if column.rule:
            self.learnt.rules[name] = column.rule, column.constants
        if name not in self.file_names and self.options.variable(name).missing:
            column = replace(without_codes(column, self.options.variable(name)), rule=None)
        return self._put_by(column)

    def _lasting_rule(self, name: str) -> str | None:
        """A rule stops holding once its column, or a later step, has replaced one of its sources."""
        with suppress(UserError):
            rule = self.derived[name].rule
            if all(self.order.get(source, -1) < self.order[name] for source in _variables_in(rule)):
                return rule
        return None

    def _filter(self) -> Bools | None:
        if not (condition := self.options.filter) or self.earlier:
            return None
        frame = self._whole(_variables_in(condition))
        with blame("filter"):
            if not (kept := evaluate_condition(condition, frame)).any():
                raise UserError(f"No row passes the filter `{shorten(condition)}`.", "Check its values and signs.")
        return None if kept.all() else kept

    def _shape(self) -> Frame:
        """The filtered frame, as yet without columns."""
        file_rows, rows = self.source.table.file_rows, ALL if self.kept is None else self.kept
        total = len(self.source.table)
        n_rows = total if self.kept is None else int(self.kept.sum())
        if self.kept is not None:
            file_rows = np.flatnonzero(self.kept) if file_rows is None else file_rows[self.kept]
        matched = [int((joined.rows[rows] >= 0).sum()) for joined in self.joins]
        joins = tuple(
            JoinCount(Path(j.path).name, n, n_rows - n) for j, n in zip(self.options.join, matched, strict=True)
        )
        vector = None if file_rows is None else self._stored(file_rows)
        return Frame({}, n_rows, vector, total - n_rows, loadings=self.loadings, joins=joins, learnt=self.learnt)

    def _final(self, name: str) -> Column:
        if name not in self.allowed:
            raise UserError(
                f"`select` leaves out `{name}`, which the spec uses.", "Add it to the list.", key=("select",)
            )
        column = self.unfiltered.get(name) or self._latest(name)
        if name in self.order and not self._lasting_rule(name):
            column = replace(column, rule=None, constants={})
        if self.kept is not None:
            column = replace(column, vector=column.vector[ALL][self.kept])
        return column if name in self.unfiltered else self._typed(name, column, self.shape)

    def _typed(self, name: str, column: Column, rows: Frame) -> Column:
        variable = self.options.variable(name)
        if self.earlier and variable.reference is not None:  # new rows need not have that level
            variable = variable.model_copy(update={"reference": None, "type": "categorical"})
        with blame("variables", name):
            return self._put_by(finished(name, column, variable, rows.rows_text))

    def _put_by(self, column: Column) -> Column:
        return replace(column, vector=self._stored(column.vector))

    def _stored(self, vector: Vector) -> Vector:
        spills = self.scratch and self.is_large and isinstance(vector, np.ndarray)
        return spilled(vector[ALL], self.scratch) if spills else vector


def _variables_in(expression: str | None) -> tuple[str, ...]:
    return variables_of(parse_expression(expression)) if expression else ()


def _not_yet(name: str) -> UserError:
    return UserError(f"`{name}` is used before it is derived.", "Move its definition further up.")
