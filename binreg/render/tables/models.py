"""Tables about whole models: their samples, tests, fit and collinearity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from binreg.errors import UserError
from binreg.render import numbers
from binreg.render.table import EMPTY, Cell, Row, Table, number_cell
from binreg.render.tables import foot, notes
from binreg.render.tables.columns import Format
from binreg.render.tables.context import Context, by_term
from binreg.render.tables.small_groups import withheld_note, withholds_events
from binreg.render.tables.statistics import count_cell, share_cell
from binreg.render.text import italic, literal, styled
from binreg.render.wording import series
from binreg.results import VIF_FLAG, Estimate, ModelResult
from binreg.spec.result_blocks import ResultBlock

_CAUSES = {
    "data_filter": "Outside the data’s filter",
    "filter": "Outside the model’s filter",
    "missing": "Missing",
    "common": "Incomplete for another model",
    "zero_weight": "Weight of zero",
    "singleton": "Alone in their group",
    "constant": "No variation in their group’s outcome",
    "separated": "Predicted perfectly",
}
_COMPARED = ("n", "loglik", "aic", "bic", "mcfadden_r2", "tjur_r2", "r2", "adj_r2", "auc", "brier", "correct")


def _measure(result: ModelResult, term: str) -> float | None:
    return next((estimate.estimate for estimate in result.block(ResultBlock.FIT) if estimate.term == term), None)


def sample(context: Context) -> Table:
    """From the rows read to the rows used. Models with the same sample share a column."""
    alike: dict[object, list[ModelResult]] = {}
    for result in context.chosen():
        sizes = (_measure(result, "n"), _measure(result, "events"))
        alike.setdefault((result.sample_digest, result.outcome, result.dropped, sizes), []).append(result)
    results = [group[0] for group in alike.values()]
    headings = [series([context.model_heading(result.name) for result in group], 4) for group in alike.values()]
    read = Row("Rows in the data", tuple(count_cell(result.rows_read) for result in results))
    dropped = list(_dropped_rows(context, results))
    gone = (
        [Row("Rows dropped", kind="heading"), *dropped]
        if dropped
        else [Row("Rows dropped", (count_cell(0),) * len(results))]
    )
    said = notes.Notes()
    said.add((name, notes.event_note(context.labels, r)) for name, r in zip(headings, results, strict=True) if r.event)
    said.say("A dropped row is counted under the first cause that applies." * (len(dropped) > 1), *_joins(context))
    withheld = [withholds_events(result, context.keys.is_unasked) for result in results]
    said.say(withheld_note(context.keys.is_unasked) * any(withheld))
    columns = tuple((name if len(results) > 1 or _has_labels(context) else "Count",) for name in headings)
    return Table("Sample", columns, ((read, *gone), tuple(_used_rows(results, withheld))), said.written())


def _has_labels(context: Context) -> bool:
    return any(column.label for column in context.keys.models)


def _joins(context: Context) -> Iterator[str]:
    for join in context.data.statistics:
        matched, unmatched = (numbers.count(join.values[key]) for key in ("matched", "unmatched"))
        yield f"Joined to {literal(PurePath(join.variable).name)}: {matched} rows matched and {unmatched} did not."


def _used_rows(results: Sequence[ModelResult], withheld: Sequence[bool]) -> Iterator[Row]:
    used = [result.rows_read - sum(dropped.rows for dropped in result.dropped) for result in results]
    sizes, events = ([_measure(result, term) for result in results] for term in ("n", "events"))
    yield Row("Rows used", tuple(map(count_cell, used)))
    if sizes != used:
        yield Row("Observations that they stand for", tuple(map(count_cell, sizes)))
    if any(count is not None for count in events):
        pairs = zip(events, withheld, strict=True)
        yield Row("Events", tuple(Cell(numbers.NO_NUMBER) if hidden else count_cell(count) for count, hidden in pairs))


def _dropped_rows(context: Context, results: Sequence[ModelResult]) -> Iterator[Row]:
    counts = [{(gone.cause, gone.variable): gone.rows for gone in r.dropped if gone.rows} for r in results]
    causes = sorted(dict.fromkeys(key for own in counts for key in own), key=lambda key: list(_CAUSES).index(key[0]))
    for cause, variable in causes:
        label = _CAUSES[cause] + (f": {context.labels.expression(variable)}" if variable else "")
        yield Row(label, tuple(count_cell(own.get((cause, variable), 0)) for own in counts), indented=True)


def joint_tests(context: Context) -> Table:
    form, rows, named = Format.of(context), [], []
    for name in context.keys.tests or context.spec.document.tests:
        found = [(result, test) for result in context.chosen() if (test := foot.headline(result, name))]
        for result, test in found:
            model = context.model_heading(result.name)
            degrees = ", ".join(numbers.fixed(df, 0).replace(",", "") for df in (test.df, test.df2) if df is not None)
            cells = (
                Cell(model),
                Cell(f"{foot.symbol(test)}({degrees})" if degrees else foot.symbol(test)),
                number_cell(numbers.fixed(test.estimate, context.digits(2)), test.estimate),
                number_cell(form.p_value(test.p_value), test.p_value),
            )
            rows.append(Row(context.labels.test(name) * (test is found[0][1]), cells))
            named += [(model, result, name)] * (context.spec.document.tests[name].type == "wald")
        if not found and context.keys.tests:
            raise UserError(f"No model in this table has `{name}`.", "Remove it, or add its model.", key=("tests",))
    columns = (("Model",), ("Statistic",), ("Value",), (italic("p"),))
    said = notes.Notes()
    said.say("Wald tests use each model’s own covariance." * bool(named))
    notes.add_model_notes(said, context, named, ("errors", "inference", "caution"))
    return Table("Joint tests", columns, (tuple(rows),), said.written(), stub="Hypothesis")


def fit(context: Context) -> Table:
    results = context.chosen()
    fits = [by_term(result.block(ResultBlock.FIT)) for result in results]
    rows, terms = [], _COMPARED if context.keys.measures is None else context.keys.measures
    for term in terms:
        found = (foot.measure_cell(own.get(term), 3, context.keys.digits) for own in fits)
        cells = tuple(number_cell(cell.text, cell.value) for cell in found)
        rows += [Row(context.labels.measure(term), cells)] * any(cell.text for cell in cells)
    named = [(context.model_heading(result.name), result) for result in results]
    said = notes.Notes()
    said.say(notes.different_rows(named), notes.absent_measures(context, results))
    notes.add_model_notes(
        said, context, [(name, result, ResultBlock.FIT) for name, result in named], ("weights", "separated")
    )
    has_likelihood = {"loglik", "aic", "bic"} & set(terms)
    if has_likelihood and len({context.spec.models[result.name].is_linear for result in results}) > 1:
        said.say("A linear model’s likelihood, AIC and BIC cannot be compared with those of the other families.")
    return Table("Model fit", tuple((name,) for name, _ in named), (tuple(rows),), said.written())


def vif(context: Context) -> Table:
    results = [result for result in context.chosen() if context.spec.models[result.name].diagnostics]
    factors = [by_term(result.block(ResultBlock.VIF)) for result in results]
    terms = {term: own for result in results for term, own in by_term(result.block(ResultBlock.COEFFICIENTS)).items()}
    rows = [
        Row(context.labels.term(terms.get(term, first)), tuple(_vif_cell(own.get(term), context) for own in factors))
        for term, first in {term: first for own in factors for term, first in own.items()}.items()
    ]
    said = [f"Each factor is 1/(1 − {italic('R')}²) from regressing the term on the others."]
    if any((estimate.estimate or 0) > VIF_FLAG for own in factors for estimate in own.values()):
        said.append(f"† Above {VIF_FLAG:g}: the term is nearly collinear with others.")
    is_named = len(context.results) > 1 or _has_labels(context)
    columns = tuple((context.model_heading(result.name) if is_named else "VIF",) for result in results)
    return Table("Variance inflation factors", columns, (tuple(rows),), tuple(said))


def _vif_cell(factor: Estimate | None, context: Context) -> Cell:
    if factor is None:
        return EMPTY
    flag = styled("†", "sup") * ((factor.estimate or 0) > VIF_FLAG)
    return number_cell(numbers.fixed(factor.estimate, context.digits(2)) + flag, factor.estimate)


def confusion(context: Context) -> Table:
    """Observed outcomes down the side, and each model's predictions across the top."""
    found = {statistics.variable: statistics.values for statistics in context.data.statistics}
    named = [(context.model_heading(name), context.results[name]) for name in found]
    columns = tuple((name, last) for name, _ in named for last in ("Predicted no", "Predicted yes", "Correct"))

    def row(label: str, no: Sequence[str], yes: Sequence[str], rate: str) -> Row:
        cells = []
        for values in found.values():
            cells += [count_cell(sum(values[key] or 0 for key in keys)) for keys in (no, yes)]
            cells.append(share_cell(values[rate], context.digits(1)))
        return Row(label, tuple(cells))

    observed = (
        row("Observed no", ["true_negatives"], ["false_positives"], "specificity"),
        row("Observed yes", ["false_negatives"], ["true_positives"], "sensitivity"),
    )
    total = row("All", ["true_negatives", "false_negatives"], ["false_positives", "true_positives"], "correct")
    said = notes.Notes()
    said.add((name, notes.event_note(context.labels, result)) for name, result in named)
    said.say(
        f"Yes is predicted where the fitted probability is above {context.keys.threshold:g}, in the model’s own sample."
    )
    said.say("The shares correct are the specificity, the sensitivity and the accuracy.")
    notes.add_model_notes(
        said, context, [(name, result, ResultBlock.FIT) for name, result in named], ("weights", "separated")
    )
    return Table("Observed and predicted outcomes", columns, (observed, (total,)), said.written(), spanners=1)
