"""Tables that describe the data, from the statistics that the analysis made of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import floor, isfinite, log10

from binreg.errors import UserError
from binreg.render import numbers
from binreg.render.labels import is_no_yes, is_yes
from binreg.render.table import EMPTY, Cell, Row, Table, number_cell
from binreg.render.tables.context import Context
from binreg.render.tables.models import count_cell, share_cell
from binreg.render.text import italic, literal, series
from binreg.table_results import Statistics

_N = italic("N")
_HEADINGS = {
    **{"n": _N, "missing": "Missing", "distinct": "Distinct", "mean": "Mean", "sd": "SD", "se": "SE", "min": "Min"},
    **{"p25": "P25", "median": "Median", "p75": "P75", "max": "Max", "histogram": "", "difference": "Difference"},
    **{"smd": "SMD", "p": italic("p"), "odds": "Odds", "log_odds": "Log odds", "odds_ratio": "Odds ratio"},
    **{"count": "Count", "row": "Row %", "column": "Column %", "cell": "Total %"},
}
_SUMMARY = ("n", "missing", "distinct", "mean", "sd", "min", "median", "max", "histogram")
_CELLS = {"count": "counts", "row": "shares of the row", "column": "shares of the column", "cell": "shares of all"}
_ORDERED = ("min", "p25", "median", "p75", "max")
_WEIGHTING = {
    "frequency": "Each row stands for the number of observations in “{}”.",
    "trials": "Each row stands for the number of trials in “{}”.",
    "probability": "Weighted by {}; counts are of rows, unweighted.",
    "ignored": "Not weighted, unlike some of the models.",
}
_LOADINGS = {
    "Component": "A component’s loadings are the first eigenvector of the measures’ correlations.",
    "Factor": "A factor’s loadings are its correlations with the measures.",
}
Key = tuple[str | None, tuple[str, ...]]  # a level and a group


def _by_variable(context: Context) -> dict[str, dict[Key, Statistics]]:
    found: dict[str, dict[Key, Statistics]] = {}
    for statistics in context.data.statistics:
        found.setdefault(statistics.variable, {})[statistics.level, statistics.group] = statistics
    return found


def _levels(found: Mapping[Key, Statistics]) -> list[str]:
    return [level for level, group in found if level is not None and not group]


def _groups(context: Context) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(statistics.group for statistics in context.data.statistics if statistics.group))


def _notes(context: Context, *own: str) -> tuple[str, ...]:
    data, model = context.data, context.keys.model
    sample = f"The sample is that of the model {context.labels.model(model)}." if model else ""
    weights = _WEIGHTING[data.weighting].format(context.labels.variable(data.weights or "")) if data.weighting else ""
    return tuple(filter(None, (*own, sample, weights)))


def _has_errors(context: Context) -> bool:
    return not context.data.design or context.data.clusters is not None


def _design_note(context: Context, what: str, method: str = "") -> str:
    names = series([context.labels.variable(name) for name in context.data.design])
    if context.data.clusters is None:
        return f"{what} are left out: unlike the models’, they could not allow for dependence by {names}."
    return f"{what}{method} allow for clustering by {names} ({context.data.clusters:,} clusters)."


def _decimals(context: Context, values: Mapping[str, float | None]) -> int:
    """About three figures of the variable's spread."""
    size = values.get("sd") or abs(values.get("mean") or 0)
    usual = max(0, min(2 - floor(log10(size)), max(3, 1 - floor(log10(size))))) if size and isfinite(size) else 2
    return numbers.decimals_for(size, context.digits(usual))


def _value_cell(values: Mapping[str, float | None], name: str, decimals: int) -> Cell:
    if (value := values.get(name)) is None:
        return EMPTY
    is_whole = name in _ORDERED and all(float(values.get(other) or 0).is_integer() for other in ("min", "max", name))
    text = numbers.fixed(value, 0 if is_whole else decimals)
    is_year = (values.get("min") or 0) >= 1000 and (values.get("max") or 0) < 2200
    return number_cell(text.replace(",", "") if is_year else text, value)


def _level(context: Context, variable: str, level: str) -> str:
    return context.labels.heading(context.labels.level(variable, level))


def _level_rows(context: Context, variable: str, cells: Mapping[str, tuple[Cell, ...]]) -> Iterator[Row]:
    for level, own in cells.items():
        yield Row(_level(context, variable, level), own, indented=True)


def _is_plain_yes(context: Context, variable: str, levels: Sequence[str]) -> bool:
    """A no/yes variable needs one row, under its own name."""
    return is_no_yes(levels) and is_yes(context.labels.level(variable, levels[1]))


def summary(context: Context) -> Table:
    variables, shown = _by_variable(context), context.keys.show or _SUMMARY
    rows = [row for name, found in variables.items() for row in _summary_rows(context, name, found, shown)]
    has_levels = any(_levels(found) for found in variables.values())
    headings = tuple(("Mean or %" if name == "mean" and has_levels else _HEADINGS[name],) for name in shown)
    filled = [index for index in range(len(shown)) if any(row.cells[index] != EMPTY for row in rows)] or [0]
    rows = [Row(row.label, tuple(row.cells[index] for index in filled), indented=row.indented) for row in rows]
    read = (literal(re.sub("`([^`]*)`", r"“\1”", note)) for note in context.data.notes)
    return Table(
        "Summary statistics", tuple(headings[index] for index in filled), (tuple(rows),), _notes(context, *read)
    )


def _summary_rows(
    context: Context, variable: str, found: Mapping[Key, Statistics], shown: Sequence[str]
) -> Iterator[Row]:
    whole, levels, decimals = found[None, ()], _levels(found), _decimals(context, found[None, ()].values)
    shares = {level: share_cell(found[level, ()].values["share"]) for level in levels}
    cells = {name: _value_cell(whole.values, name, decimals) for name in shown}
    cells |= {name: count_cell(whole.values.get(name)) for name in ("n", "missing", "distinct")}
    cells |= dict(zip(("min", "median", "max"), map(Cell, whole.texts), strict=False))
    cells["histogram"] = Cell(bars=whole.histogram)
    if _is_plain_yes(context, variable, levels):
        cells["mean"], levels = shares[levels[1]], []
    yield Row(context.labels.variable(variable), tuple(cells[name] for name in shown))
    own = {level: {"n": count_cell(found[level, ()].values["n"]), "mean": shares[level]} for level in levels}
    if {"n", "mean"} & set(shown):
        yield from _level_rows(
            context, variable, {k: tuple(v.get(name, EMPTY) for name in shown) for k, v in own.items()}
        )


def balance(context: Context) -> Table:
    (by,), variables, groups = context.data.by, _by_variable(context), _groups(context)
    shown = context.keys.show or ("overall", "smd")
    compared = [name for name in ("difference", "smd", "p") if name in shown and (len(groups) == 2 or name == "p")]
    compared = [name for name in compared if name != "p" or _has_errors(context)]
    groups += [()] * ("overall" in shown)
    sizes = variables.pop(by)
    columns = [(context.labels.variable(by), _level(context, by, g[0])) if g else ("", "Overall") for g in groups]
    columns += [("", _HEADINGS[name]) for name in compared]
    size_row = Row(
        _N, (*(Cell(numbers.count(n := sizes[None, g].values["n"]), value=n) for g in groups), *[EMPTY] * len(compared))
    )
    centres = [name for name in ("mean", "median") if name in shown] or ["mean"]
    rows = [
        row
        for name, found in variables.items()
        for row in _balance_rows(context, name, found, groups, compared, centres)
    ]
    spelt = {"mean": "mean (SD)", "median": "median [quartiles]"}
    said = [
        f"Cells show {' and '.join(spelt[name] for name in centres)}, or count (share of the group’s known values)."
    ]
    if {"difference", "smd"} & set(compared):
        first, second = (f"“{_level(context, by, group[0])}”" for group in groups[:2])
        said.append(
            f"Differences are {second} minus {first}" + "; SMD divides by the pooled SD" * ("smd" in compared) + "."
        )
    if "p" in shown and context.data.design:
        said.append(
            _design_note(
                context, f"{italic('p')}-values", " are from Wald tests of means and score tests of shares, and"
            )
        )
    elif "p" in shown:
        kish = " on the effective sample size" * (context.data.weighting == "probability")
        said.append(
            f"{italic('p')}-values are from Welch’s test or Pearson’s χ²{kish}, with rows taken as independent."
        )
    title = f"Characteristics by {context.labels.variable(by)}"
    return Table(title, tuple(columns), ((size_row,), tuple(rows)), _notes(context, *said), spanners=1)


def _balance_rows(
    context: Context,
    variable: str,
    found: Mapping[Key, Statistics],
    groups: Sequence[tuple[str, ...]],
    compared: Sequence[str],
    centres: Sequence[str],
) -> Iterator[Row]:
    label, levels, whole = context.labels.variable(variable), _levels(found), found[None, ()].values
    decimals = _decimals(context, whole)

    def cells(level: str | None, centre: str, against: Mapping[str, float | None]) -> tuple[Cell, ...]:
        own = (_group_cell(found[level, group].values, centre, decimals) for group in groups)
        return (*own, *(_compared_cell(against, name, decimals, level is not None) for name in compared))

    if not levels:
        for centre in centres:
            is_first = centre == centres[0]
            own = cells(None, centre, whole if is_first else {})
            yield Row(label, own) if is_first else Row(f"{label}, {centre}", own, "under")
    elif _is_plain_yes(context, variable, levels):
        yield Row(label, cells(levels[1], "share", {**whole, **found[levels[1], ()].values}))
    else:
        yield Row(label, cells(None, "", whole))
        yield from _level_rows(context, variable, {k: cells(k, "share", found[k, ()].values) for k in levels})
    if whole["missing"]:
        missing = (Cell(numbers.count(n := found[None, group].values["missing"]), "pair", n) for group in groups)
        yield Row(italic("Missing"), (*missing, *[EMPTY] * len(compared)), indented=True)


def _group_cell(values: Mapping[str, float | None], centre: str, decimals: int) -> Cell:
    if values.get(centre) is None:
        return Cell(numbers.NO_NUMBER * bool(centre))
    if centre == "share":
        return Cell(f"{numbers.count(values['n'])} ({numbers.percent(values['share'])})", "pair")
    middle, sd, low, high = (_value_cell(values, name, decimals).text for name in (centre, "sd", "p25", "p75"))
    return Cell(f"{middle} ({sd or numbers.NO_NUMBER})" if centre == "mean" else f"{middle} [{low}, {high}]", "pair")


def _compared_cell(values: Mapping[str, float | None], name: str, decimals: int, is_share: bool) -> Cell:
    if (value := values.get(name)) is None:
        return EMPTY
    if name == "difference" and is_share:
        return number_cell(numbers.fixed(100 * value, 1) + " pp", 100 * value)
    return number_cell(
        numbers.p_value(value) if name == "p" else numbers.fixed(value, 2 if name == "smd" else decimals), value
    )


def crosstab(context: Context) -> Table:
    (by,), groups, shown = context.data.by, _groups(context), context.keys.show or ("count", "row")
    within = [name for name in shown if name in ("count", "row", "column", "cell")]
    odds = [name for name in shown if name not in within]
    if odds and len(groups) != 2:
        raise UserError(
            f"Odds need two columns, and `{by}` has {len(groups)}.", "Remove them from `show`.", key=("show",)
        )
    event, groups = context.data.event or "", [*groups, ()] * bool(within)
    levels = {group: _level(context, by, group[0]) if group else "Total" for group in groups}
    cells = [(group, name) for group in groups for name in within if group or name != "row"]
    name_of_by = context.labels.variable(by)
    columns: list[tuple[str, ...]] = [
        (name_of_by * bool(group), levels[group], _HEADINGS[name]) for group, name in cells
    ]
    columns += [("", "", _HEADINGS[name]) for name in odds]
    if len(within) < 2:
        columns = [(top, level or last) for top, level, last in columns]
    columns = columns if within else [column[1:] for column in columns]
    sections = tuple(
        tuple(_crosstab_rows(context, name, found, [*cells, *(((), name) for name in odds)]))
        for name, found in _by_variable(context).items()
    )
    said = [f"Cells show {_CELLS[within[0]]}."] if len(within) == 1 else []
    against = "; ratios are against each variable’s first level" * ("odds_ratio" in odds)
    said += [f"Odds are of {name_of_by} = {context.labels.level(by, event)}{against}."] * bool(odds)
    said += ["Rows with a missing value are left out."] * any(
        s.values.get("missing", 0) != 0 for s in context.data.statistics
    )
    title = f"{name_of_by} by {series([context.labels.variable(name) for name in _by_variable(context)])}"
    stub = ""
    if len(sections) == 1:  # a lone variable heads the stub
        heading, *rows, total = (replace(row, indented=False) for row in sections[0])
        stub, sections = heading.label, (tuple(rows), (total,))
    return Table(title, tuple(columns), sections, _notes(context, *said), stub, spanners=1)


def _crosstab_rows(
    context: Context, variable: str, found: Mapping[Key, Statistics], cells: Sequence[tuple[tuple[str, ...], str]]
) -> Iterator[Row]:
    def cell(level: str | None, group: tuple[str, ...], name: str) -> Cell:
        values = found[level, group].values
        if name == "count" or name not in values:
            return count_cell(values.get(name))
        if name in ("row", "column", "cell"):
            return share_cell(values[name], context.digits(1))
        return number_cell(numbers.number(values[name], context.digits(2 if name == "odds_ratio" else 3)), values[name])

    yield Row(context.labels.variable(variable), kind="heading")
    yield from _level_rows(context, variable, {k: tuple(cell(k, *own) for own in cells) for k in _levels(found)})
    yield Row(italic("Total"), tuple(cell(None, *own) for own in cells), indented=True)


def _numeric_label(context: Context, statistics: Statistics) -> str:
    """A variable with two levels enters as 1 for one of them."""
    name, level = statistics.variable, statistics.level
    if level is None or is_yes(context.labels.level(name, level)):
        return context.labels.variable(name)
    return f"{context.labels.variable(name)}: {context.labels.level(name, level)}"


def means(context: Context) -> Table:
    by = context.data.by
    variables = [{group: own for (_, group), own in found.items()} for found in _by_variable(context).values()]
    shown = ("n", "mean", "sd", "se") if len(variables) < 3 and _has_errors(context) else ("n", "mean", "sd")
    names = [_numeric_label(context, found[()]) for found in variables]
    columns = tuple((name, _HEADINGS[statistic]) for name in names for statistic in shown)

    def cells(group: tuple[str, ...]) -> tuple[Cell, ...]:
        return tuple(
            count_cell(found[group].values["n"])
            if name == "n"
            else _value_cell(found[group].values, name, _decimals(context, found[()].values))
            for found in variables
            for name in shown
        )

    rows, heading = [], None
    for group in _groups(context):
        if group[:-1] and group[:-1] != heading:
            rows.append(Row(context.labels.at(zip(by, heading := group[:-1], strict=False)), kind="heading"))
        rows.append(Row(_level(context, by[-1], group[-1]), cells(group), indented=len(by) > 1))
    title = f"Means by {series([context.labels.variable(name) for name in by])}"
    said = "Standard errors take the rows as independent."
    said = (_design_note(context, "Standard errors") if context.data.design else said) * (len(variables) < 3)
    sections = (tuple(rows), (Row("All", cells(())),))
    return Table(title, columns, sections, _notes(context, said), stub=context.labels.variable(by[-1]), spanners=1)


def correlation(context: Context) -> Table:
    """The lower triangle, with the variables numbered so that the headings stay short."""
    found = context.data.statistics
    rows = []
    for index, statistics in enumerate(found):
        values = [statistics.values[other.variable] for other in found[:index]]
        cells = [number_cell(numbers.fixed(value, context.digits(2)), value) for value in values]
        cells += [number_cell("1", 1), *[EMPTY] * (len(found) - index - 1)]
        rows.append(Row(f"({index + 1}) {_numeric_label(context, statistics)}", tuple(cells)))
    said = f"{context.keys.method.title()} correlations, on the {context.data.rows:,} rows with all of these values."
    columns = tuple((f"({index + 1})",) for index in range(len(found)))
    return Table("Correlations", columns, (tuple(rows),), _notes(context, said))


def preview(context: Context) -> Table:
    row_numbers, *found = context.data.statistics
    cells = zip(*(_preview_cells(context, statistics) for statistics in found), strict=True)
    rows = tuple(map(Row, row_numbers.texts, cells))
    title = f"The first {len(rows):,} of {context.data.rows:,} rows"
    return Table(title, tuple((context.labels.variable(s.variable),) for s in found), (rows,), stub="Row")


def _preview_cells(context: Context, column: Statistics) -> Iterator[Cell]:
    is_numeric = "numeric" in column.values
    decimals = max((len(numbers.value_text(text).partition(".")[2]) for text in column.texts), default=0)
    for text in column.texts:
        if text and is_numeric:
            shown = numbers.number(float(text), context.digits(min(decimals, 4)))
            yield number_cell(shown.replace(",", ""), float(text))  # it may be a year or a code
        else:
            yield Cell(context.labels.level(column.variable, text) or numbers.NO_NUMBER)


def loadings(context: Context) -> Table:
    """A column for each component or factor."""
    variables = _by_variable(context)

    def cells(source: str | None, name: str) -> Iterator[float | None]:
        return (found[source, ()].values[name] if (source, ()) in found else None for found in variables.values())

    rows = tuple(
        Row(
            context.labels.variable(source),
            tuple(
                EMPTY if v is None else number_cell(numbers.fixed(v, context.digits(3)), v)
                for v in cells(source, "loading")
            ),
        )
        for source in dict.fromkeys(level for found in variables.values() for level in _levels(found))
    )
    explained = Row("Share of variance", tuple(map(share_cell, cells(None, "share"))))
    methods = ["Component" if context.spec.document.data.derive[name].pca else "Factor" for name in variables]
    columns = tuple((context.labels.variable(name), method) for name, method in zip(variables, methods, strict=True))
    return Table(
        "Loadings", columns, (rows, (explained,)), tuple(_LOADINGS[method] for method in dict.fromkeys(methods))
    )
