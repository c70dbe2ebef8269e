"""The notes beneath a table of estimates, written from what its columns hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from binreg.messages import Labelled, Listed, Message, message
from binreg.render import numbers
from binreg.render.labels import scale_of
from binreg.render.tables.columns import EstimateColumn, EstimateFormat
from binreg.render.tables.context import Context
from binreg.render.tables.notes import ColumnName, TableNotes, absent_measures, different_rows, event_notes
from binreg.render.text import italic, styled
from binreg.render.unbounded import outside_unit_messages, unbounded_messages
from binreg.results import Estimate
from binreg.spec.families import OutcomeType

_SHORT_ERRORS = ("errors.classical", "errors.robust", "errors.clustered")


def estimate_notes(
    context: Context, named: Sequence[tuple[ColumnName, EstimateColumn]], form: EstimateFormat, own: Iterable[Message]
) -> tuple[str, ...]:
    """`named`: each column, with what the reader calls it. `own`: what the table has to say of its rows."""
    notes, columns = TableNotes(context), [column for _, column in named]
    of_outcomes = [(name, column) for name, column in named if not column.endogenous]
    notes.of_each((name, _outcome_notes(context, column)) for name, column in of_outcomes)
    notes.of_all([*own, *(note for column in columns for note in column.result.bins)])
    units = _units(e for c in columns if c.effect and c.effect.type == "marginal" for e in c.estimates)
    for block in dict.fromkeys(column.shown.block for column in columns):
        notes.of_each((name, _meaning(context, c, units)) for name, c in named if c.effect and c.shown.block == block)
    notes.of_models([(name, column.result, column.shown.block) for name, column in named])
    if not form.style.beside:
        _explain_brackets(notes, columns, form)
    notes.of_all(unbounded_messages(e for c in columns if "ci" in form.statistics(c) for e in c.estimates))
    notes.of_each((name, outside_unit_messages(column.result)) for name, column in of_outcomes)
    notes.of_all(absent_measures(context, [column.result for column in columns]))
    notes.of_all(different_rows([(name, column.result) for name, column in named]))
    return notes.written(*_stars(columns, form))


def _outcome_notes(context: Context, column: EstimateColumn) -> Iterator[Message]:
    """The event, the order of the levels or their reference, and any offset."""
    result, effect = column.result, column.effect
    outcome = result.outcome.expression
    is_of_index = effect is None or effect.reads_coefficients or effect.scale == "link"
    yield from event_notes(context, result)
    if result.outcome_type == OutcomeType.ORDERED and is_of_index:
        levels = Listed(tuple(Labelled(outcome, level=level) for level in result.categories), most=25)
        yield message("table_notes.ordered_levels", outcome=Labelled(outcome), levels=levels)
        if effect is None or effect.reads_coefficients:
            yield message("table_notes.ordered_ratios" if column.is_ratio else "table_notes.ordered_coefficients")
    if result.outcome_type == OutcomeType.NOMINAL and is_of_index:
        reference = Labelled(outcome, level=result.reference_category)
        yield message("table_notes.reference_level", outcome=Labelled(outcome), level=reference)
    if result.offsets:
        yield message("table_notes.offset", count=len(result.offsets), offsets=list(map(Labelled, result.offsets)))


def _meaning(context: Context, column: EstimateColumn, units: Listed) -> list[Message]:
    """What a prediction, difference or marginal effect is of, and where the other variables are held."""
    effect = column.effect
    if effect is None or effect.reads_coefficients:
        return []
    is_by_level = column.result.categories and effect.scale != "link"
    scale = message(f"table_notes.scale_{'levels' if is_by_level else scale_of(effect, [column.result.outcome_type])}")
    held = message(f"table_notes.held_{'groups' if effect.by and effect.at == 'observed' else effect.at}")
    if effect.compare:
        held = message("table_notes.compared", held=held, variable=context.labels.variable(effect.compare))
    if effect.type == "prediction":
        said = message("table_notes.prediction", scale=scale, held=held)
    elif effect.type == "difference":
        contrast = context.labels.contrast(effect)
        said = message(f"table_notes.contrast_{effect.measure}", scale=scale, contrast=contrast, held=held)
    else:
        said = message("table_notes.marginal", scale=scale, units=units, held=held)
    if effect.label:
        said = message("table_notes.labelled", label=context.labels.effect(column.shown.block), meaning=said)
    if column.result.outcome_type == OutcomeType.SHARE and effect.scale != "link" and not effect.is_ratio:
        return [said, message("table_notes.share_units")]
    return [said]


def _units(marginal: Iterable[Estimate]) -> Listed:
    found = {"level" if e.reference or e.is_zero_to_one else "step" if e.steps else "unit" for e in marginal}
    changes = [change for change in ("unit", "step", "level") if change in found] or ["unit"]
    return Listed(tuple(message(f"table_notes.change_{change}") for change in changes), "or")


def _explain_brackets(notes: TableNotes, columns: Sequence[EstimateColumn], form: EstimateFormat) -> None:
    inside = {
        message(f"table_notes.inside_{name}", symbol=form.heading(name, column)): name
        for column in columns
        if (name := form.in_parentheses(column))
    }
    clauses = [message("table_notes.in_parentheses", statistics=Listed(tuple(inside), "or"))] if inside else []
    if any("ci" in form.statistics(column) for column in columns):
        marks = "brackets" if form.style.brackets == "[]" else "parentheses"
        clauses.append(message(f"table_notes.intervals_in_{marks}", level=numbers.level_text(form.level)))
    # Where one sentence already names the kind of errors, it can say where they stand.
    errors = next((note for note in notes.general if note.identifier in _SHORT_ERRORS), None)
    if errors and list(inside.values()) == ["se"]:
        clause = message(f"errors.in_parentheses_{errors.identifier.removeprefix('errors.')}", **dict(errors.arguments))
        notes.replace(errors, _sentence(clause, *clauses[1:]))
    elif clauses:
        notes.of_all([_sentence(*clauses)])


def _sentence(first: Message, second: Message | None = None) -> Message:
    if second:
        return message("table_notes.two_clauses", first=first, second=second)
    return message("table_notes.one_clause", first=first)


def _stars(columns: Sequence[EstimateColumn], form: EstimateFormat) -> list[Message]:
    if not form.style.stars or all(e.p_value is None for column in columns for e in column.estimates):
        return []
    keys = []
    for count, threshold in enumerate(sorted(form.style.stars, reverse=True), 1):
        level = f"{threshold:.12f}".rstrip("0")
        level = level if form.style.leading_zero else level.removeprefix("0")
        keys.append(numbers.unbroken(f"{styled('*' * count, 'sup')}{italic('p')} < {level}"))
    return [message("table_notes.stars", keys="; ".join(keys))]
