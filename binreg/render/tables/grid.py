"""Columns of estimates laid out as rows of cells, with their statistics below or beside them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from binreg.render import numbers
from binreg.render.contrasts import contrast_notes
from binreg.render.table import EMPTY, Cell, Row
from binreg.render.tables.columns import Format, Source
from binreg.render.tables.small_groups import withheld_levels, withheld_note
from binreg.render.tables.terms import Line, level_counts
from binreg.render.text import italic
from binreg.results import Dropped
from binreg.spec.tables import Statistic

_SPELT = {"se": "standard error", "t": "test statistic", "p": "p-value", "ci": "confidence interval"}
_REFERENCE = Cell(italic("Ref."))


def _left_out(source: Source) -> list[Dropped]:
    """The rows of its sample that a fit dropped."""
    return [gone for gone in source.result.dropped if gone.cause in ("singleton", "constant", "separated")]


class Grid:
    """`panels` share the columns; one with fewer leaves the last empty."""

    def __init__(self, panels: Sequence[Sequence[Source]], form: Format, is_unasked: bool) -> None:
        self.form, self.is_unasked = form, is_unasked
        self._said: dict[str, None] = {}
        self.stacks = [[source for source in stack if source] for stack in zip_longest(*panels)]
        self.beside: list[tuple[Statistic, ...]] = [
            tuple(dict.fromkeys(name for source in stack for name in form.statistics(source) if form.style.beside))
            for stack in self.stacks
        ]
        self.counted = [form.style.clinical and self._has_new_counts(index) for index in range(len(self.stacks))]

    def _has_new_counts(self, index: int) -> bool:
        """Events by level stand before the first column of each sample."""

        def samples(stack: Sequence[Source]) -> list[object]:
            return [(s.result.sample_digest, s.result.outcome, _left_out(s)) for s in stack]

        stack = self.stacks[index]
        has_levels = any(s.result.event and s.result.levels and any(e.pieces for e in s.estimates) for s in stack)
        return has_levels and (index == 0 or samples(stack) != samples(self.stacks[index - 1]))

    def columns(
        self, headings: Sequence[tuple[str, ...]], estimates: Sequence[str], shared: int
    ) -> tuple[tuple[str, ...], ...]:
        """Each column's headings. `estimates` head the estimates themselves where other columns stand beside them.

        The top `shared` levels also span the counts of events.
        """
        if not any(self.beside) and not any(self.counted):
            return tuple(path or (name,) for path, name in zip(headings, estimates, strict=True))
        paths = []
        for path, name, stack, beside, counted in zip(
            headings, estimates, self.stacks, self.beside, self.counted, strict=True
        ):
            paths += [(*path[:shared], *("" for _ in path[shared:]), "Events/" + italic("N"))] * counted
            paths += [(*path, last) for last in (name, *(self.form.heading(s, stack[0]) for s in beside))]
        return tuple(paths)

    def row(self, label: str, cells: Iterable[Cell], kind: str = "plain", indented: bool = False) -> Row:
        """One cell for each column of estimates."""
        spread = self._spread([cell] for cell in cells)
        return Row(label, spread, "under" if kind == "under" else "plain", indented)

    def rows(self, lines: Iterable[Line], columns: Sequence[Source]) -> Iterator[Row]:
        statistics = [self.form.statistics(column) for column in columns]
        for line in lines:
            if not line.estimates:
                yield Row(line.label, kind="heading")
                continue
            groups, references = [], line.references or [False] * len(columns)
            for index, (estimate, column) in enumerate(zip(line.estimates, columns, strict=True)):
                first = _REFERENCE if references[index] else self.form.estimate(estimate, column)
                groups.append([first, *(self.form.statistic(name, estimate, column) for name in self.beside[index])])
            self._said |= dict.fromkeys(
                contrast_notes((e, column.is_ratio) for e, column in zip(line.estimates, columns, strict=True) if e)
            )
            counts = [self._events(line, self._sharing(index, columns)) for index in range(len(columns))]
            yield Row(line.label, self._spread(groups, counts), indented=line.indented)
            if not self.form.style.beside:
                yield from self._under(line, columns, statistics)

    def _under(self, line: Line, columns: Sequence[Source], statistics: Sequence[Sequence[Statistic]]) -> Iterator[Row]:
        for names in zip_longest(*statistics):
            cells = [
                self.form.statistic(name, estimate, column) if name else EMPTY
                for name, estimate, column in zip(names, line.estimates, columns, strict=True)
            ]
            if any(cell.text for cell in cells):
                spelt = " or ".join(_SPELT[name] for name in dict.fromkeys(names) if name)
                yield self.row(f"{line.label}, {spelt}", cells, "under", line.indented)

    def _sharing(self, index: int, columns: Sequence[Source]) -> Sequence[Source]:
        """The columns that the counts before this one speak for; none if it has no counts."""
        end = next((later for later in range(index + 1, len(columns)) if self.counted[later]), len(columns))
        return columns[index:end] if self.counted[index] else ()

    def _events(self, line: Line, columns: Sequence[Source]) -> Cell:
        counts = max((level_counts(column, line.piece) for column in columns if line.piece), key=len, default=())
        count = next((own for own in counts if line.piece and own.level == line.piece.level), None)
        if count is None or count.events is None:
            return EMPTY
        if count in withheld_levels(counts, self.is_unasked):
            return self.withheld()
        if count.n:
            return Cell(f"{numbers.count(count.events)}/{numbers.count(count.n)}", "pair")
        return Cell(numbers.NO_NUMBER)

    def withheld(self) -> Cell:
        """In the place of a count, with a note that says why."""
        self._said[withheld_note(self.is_unasked)] = None
        return Cell(numbers.NO_NUMBER)

    def notes(self) -> list[str]:
        """What the rows made so far need explained."""
        return list(self._said)

    def _spread(self, groups: Iterable[Sequence[Cell]], counts: Sequence[Cell] = ()) -> tuple[Cell, ...]:
        cells: list[Cell] = []
        given = iter(groups)
        for index, beside in enumerate(self.beside):
            group = next(given, ())
            cells += [counts[index] if index < len(counts) else EMPTY] * self.counted[index]
            cells += [*group, *[EMPTY] * (1 + len(beside) - len(group))]
        return tuple(cells)
