"""What a table is built from, and the conventions of each journal style."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from binreg.errors import UserError, counted
from binreg.render import numbers
from binreg.render.labels import Labels
from binreg.render.text import authored
from binreg.results import Estimate, ModelResult
from binreg.spec.document import Spec
from binreg.spec.tables import Statistic, TableSpec
from binreg.table_results import TableData

LiveText = Callable[..., str]  # as `LiveProse.table_text`, for this table


@dataclass(frozen=True)
class Style:
    statistics: tuple[Statistic, ...] | None = None  # None: standard errors, but intervals for ratios
    beside: bool = False
    stars: tuple[float, ...] = ()
    digits: int = 3
    brackets: str = "[]"  # of intervals
    leading_zero: bool = True  # in p-values
    clinical: bool = False  # reference rows, events by level and no constant


STYLES = {
    "stargazer": Style(stars=(0.1, 0.05, 0.01)),
    "aea": Style(),
    "apa": Style(("se", "ci", "p"), beside=True, digits=2, leading_zero=False),
    "clinical": Style(("ci", "p"), beside=True, digits=2, brackets="()", clinical=True),
}


@dataclass(frozen=True)
class Context:
    spec: Spec
    keys: TableSpec
    labels: Labels
    results: Mapping[str, ModelResult]
    data: TableData  # empty for a table that is drawn from results alone
    live: LiveText  # fills in the live numbers of the table's own texts

    def written(self, text: str, *key: str | int, **names: str) -> str:
        """A title, note or cell that the author wrote under this key of the table."""
        return self.live(key, text, **names)

    @property
    def style(self) -> Style:
        return STYLES[self.keys.style or self.spec.document.style]

    def digits(self, usual: int) -> int:
        return usual if self.keys.decimals is None else self.keys.decimals

    def number(self, value: float | None, usual: int) -> str:
        """With exactly the table's `digits`; without them, a small number gets more decimals than `usual`."""
        return numbers.in_table(value, self.keys.digits, usual)

    def chosen(self) -> list[ModelResult]:
        return [self.results[name] for name in self.spec.chosen(self.keys.model_names)]

    def model_heading(self, name: str) -> str:
        own = next((column.label for column in self.keys.models if column.model == name), None)
        return authored(own) if own else self.labels.model(name)


def one_for_each(values: Sequence[str], columns: int, *key: str) -> Sequence[str]:
    """The author's texts for a row, of which a single one stands for all the columns."""
    if len(values) not in (1, columns):
        cause = f"The row has {counted(len(values), 'value')}, but the table has {counted(columns, 'column')}."
        raise UserError(cause, 'Give one for each column (`""` for none), or one for all.', key=key)
    return [*values] * (columns // len(values))


def by_term(estimates: Sequence[Estimate]) -> dict[str, Estimate]:
    """For estimates that differ in nothing but their term; else the last of each term stands."""
    return {estimate.term: estimate for estimate in estimates}
