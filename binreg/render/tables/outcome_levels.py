"""Ordered and multinomial outcomes in a table of estimates: a column or a panel for each level, and the cutpoints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from binreg.messages import Message, message
from binreg.render.tables.columns import EstimateColumn, EstimateFormat, Panels
from binreg.render.tables.context import Context
from binreg.render.tables.terms import TermLine
from binreg.render.wording import say
from binreg.results import SMALL_GROUP, Category, Estimate
from binreg.spec.result_blocks import ResultBlock

_MOST_COLUMNS = 8  # that fit a page upright


def _categories(columns: Sequence[EstimateColumn]) -> list[Category | None]:
    """The levels that these columns have estimates for, in the outcome's order. None, for no level, comes first."""
    found = {estimate.category for column in columns for estimate in column.estimates}
    every = (Category(c.result.outcome.expression, level) for c in columns for level in c.result.categories)
    return [category for category in dict.fromkeys([None, *every]) if category in found]


def _withheld(context: Context, columns: Sequence[EstimateColumn]) -> set[Category]:
    """A rare level's own estimates describe its few rows, so a table added unasked leaves them out."""
    results = [column.result for column in columns if context.keys.is_unasked]
    return {Category(result.outcome.expression, level) for result in results for level in result.rare_categories}


def chosen_categories(context: Context, columns: Sequence[EstimateColumn]) -> list[Category | None]:
    """Those that the table's `levels` names, in that order. An outcome of which it names none keeps them all."""
    withheld, levels = _withheld(context, columns), context.keys.levels
    found = [category for category in _categories(columns) if category not in withheld]
    named = [own for level in dict.fromkeys(levels) for own in found if own and own.level == level]
    outcomes = {category.outcome for category in named}
    return [own for own in found if own is None or own.outcome not in outcomes] + [*named]


def of_category(column: EstimateColumn, category: Category | None) -> EstimateColumn:
    """The column with one level's estimates, which then match those of any other level or model."""
    if not column.result.categories:
        return replace(column, estimates=()) if category else column
    own = (e.model_copy(update={"category": None}) for e in column.estimates if e.category == category)
    return replace(column, estimates=tuple(own), category=category)


def spread_levels(context: Context, panels: Panels, form: EstimateFormat) -> Panels:
    """With a column for each level, unless the levels are to be panels. Stacked panels keep the same columns."""
    stacks = [[column for column in stack if column] for stack in zip_longest(*panels.values())]
    categories = [chosen_categories(context, stack) or [None] for stack in stacks]
    if (context.keys.levels_as or _usual_layout(categories, form)) == "panels":
        return panels
    return {
        heading: [
            replace(of_category(column, category), continues=category != own[0])
            for column, own in zip(columns, categories, strict=False)
            for category in own
        ]
        for heading, columns in panels.items()
    }


def _usual_layout(categories: Sequence[Sequence[Category | None]], form: EstimateFormat) -> str:
    """Columns, unless panels would narrow a wide table by a third, or spare it columns that are half empty."""
    count = sum(map(len, categories))
    if form.style.beside:
        is_too_wide = 3 * count > _MOST_COLUMNS
    else:
        is_too_wide = count > _MOST_COLUMNS and 1 < len(categories) <= 2 / 3 * count
    is_mixed = any(None in own and len(own) > 1 for own in categories)
    return "panels" if is_too_wide or is_mixed else "columns"


def level_notes(context: Context, columns: Sequence[EstimateColumn]) -> Iterator[Message]:
    """Names the levels that `levels` leaves out. One that the table could not show is an error."""
    found = [category for category in _categories(columns) if category]
    context.keys.require_levels([category.level for category in found])
    shown, withheld = chosen_categories(context, columns), _withheld(context, columns)
    if withheld.intersection(found):
        yield message("table_notes.rare_levels", count=SMALL_GROUP)
    hidden: dict[str, list[str]] = {}
    for category in found:
        if category not in shown and category not in withheld:
            hidden.setdefault(category.outcome, []).append(context.labels.category(category))
    for outcome, levels in hidden.items():
        yield message("table_notes.levels_not_shown", outcome=context.labels.expression(outcome), levels=levels)


def cutpoint_lines(context: Context, columns: Sequence[EstimateColumn]) -> list[TermLine]:
    """Under the coefficients of ordered models. That a cutpoint is not zero is no finding, so it has no p-value."""
    by_column = [_cutpoints(context, column) for column in columns]
    keys = dict.fromkeys(key for cutpoints in by_column for key in cutpoints)
    lines = [TermLine(key[1], tuple(own.get(key) for own in by_column), indented=True) for key in keys]
    return [TermLine(say("tables.cutpoints")), *lines] if lines else []


def _cutpoints(context: Context, column: EstimateColumn) -> dict[tuple[str, str], Estimate]:
    """By outcome and label."""
    result, labels = column.result, context.labels.cutpoints(column.result)
    if not labels or column.shown.block != ResultBlock.COEFFICIENTS or column.category:
        return {}
    return {
        (result.outcome.expression, labels[cutpoint.term]): cutpoint.model_copy(update={"p_value": None})
        for cutpoint in result.block(ResultBlock.CUTPOINTS)
    }
