"""The sections that binreg writes itself: a whole report where there is no prose, or else what the prose left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from binreg.errors import UserError
from binreg.render import numbers
from binreg.render.labels import Labels
from binreg.render.prose.sentences import Sentence
from binreg.render.prose.slots import Exhibit, Slots
from binreg.render.tables.columns import stated
from binreg.render.text import italic, uncapitalised
from binreg.render.wording import say, series
from binreg.results import Estimate, ModelResult
from binreg.spec.document import Spec
from binreg.spec.families import OutcomeType
from binreg.spec.result_blocks import ResultBlock

_SECTIONS = {
    "data": ("sample", "preview", "summary", "balance", "crosstab", "means", "correlation", "loadings"),
    "models": ("regression",),
    "effects": ("effects",),
    "tests": ("tests", "fit", "vif", "confusion"),
}
_STEEP = 0.2
_MOST_MODELS = 12  # that are described one by one


def appendix(spec: Spec, slots: Slots, marks: str) -> str:
    """The Markdown of a section for the tables and figures that the prose did not place. `marks` start a section."""
    if not (rest := _unplaced(spec, slots)):
        return ""
    kinds = rest[0].kind if rest[0].kind == rest[-1].kind else "both"
    title = slots.hold(say(f"outline.further_{kinds}" if slots.numbers else f"outline.only_{kinds}"))
    return f"\n\n{marks} {title}\n\n{''.join(map(slots.hold, rest))}"


def whole_report(spec: Spec, slots: Slots, labels: Labels, results: Mapping[str, ModelResult]) -> str:
    """The Markdown of a report that has no prose of its own."""
    rest, tables = _unplaced(spec, slots), spec.document.tables
    sections = {
        section: [exhibit for exhibit in rest if exhibit.kind == "table" and tables[exhibit.name].type in types]
        for section, types in _SECTIONS.items()
    }
    sections["figures"] = [exhibit for exhibit in rest if exhibit.kind == "figure"]
    parts = []
    for section, exhibits in sections.items():
        words = list(_models(slots, labels, list(results.values()))) if section == "models" else []
        if section == "effects" and exhibits:
            words = [slots.hold(text) for text in _example(spec, labels, results, tables[exhibits[0].name].effects)]
        if words or exhibits:
            title = slots.hold(say(f"outline.section_{section}"))
            parts += [f"## {title}", "\n".join(words), *map(slots.hold, exhibits)]
    return "\n\n".join(parts)


def _unplaced(spec: Spec, slots: Slots) -> list[Exhibit]:
    tables = [Exhibit("table", name) for name in spec.document.tables]
    figures = [Exhibit("figure", name) for name in spec.document.figures]
    return [exhibit for exhibit in tables + figures if exhibit not in slots.numbers]


def _models(slots: Slots, labels: Labels, results: Sequence[ModelResult]) -> Iterator[str]:
    """Lines of Markdown: what is modelled, each formula, and what to know before reading the coefficients."""
    outcomes = dict.fromkeys(filter(None, (_outcome(labels, result) for result in results)))
    yield from map(slots.hold, list(outcomes)[:_MOST_MODELS])
    yield ""
    described = results if len(results) <= _MOST_MODELS else ()
    for number, result in enumerate(described, 1):
        bullet = f"{number}. " if len(results) > 1 else ""
        yield f"{bullet}**{slots.hold(labels.model(result.name))}**: `{slots.hold(result.formula)}`"
    for result in described:
        for remark in _remarks(labels, result):
            yield f"\n{slots.hold(remark)}"


def _outcome(labels: Labels, result: ModelResult) -> str | None:
    if result.event is not None:
        return say("outline.event", event=labels.event(result))
    outcome = labels.outcome(result)
    quoted = {
        own: say("sentences.name", name=labels.level(result.outcome.expression, own)) for own in result.categories
    }
    levels = series(list(quoted.values()), most=len(quoted))
    if result.reference_category is not None:
        return say("outline.nominal", outcome=outcome, levels=levels, reference=quoted[result.reference_category])
    if result.outcome_type == OutcomeType.ORDERED:
        return say("outline.ordered", outcome=outcome, levels=levels)
    if result.outcome_type == OutcomeType.COUNT:
        return say("outline.count", outcome=outcome)
    return say("outline.share", outcome=outcome) if result.outcome_type == OutcomeType.SHARE else None


def _remarks(labels: Labels, result: ModelResult) -> Iterator[str]:
    model = labels.model(result.name)
    if result.offsets:
        offsets = " + ".join(map(labels.expression, result.offsets))
        is_exposure = result.outcome_type == OutcomeType.COUNT
        yield say("outline.exposure" if is_exposure else "outline.offset", model=model, offsets=offsets)
    for row in result.block(ResultBlock.FIT):
        if row.term == "proportional_odds" and row.p_value is not None and row.p_value < 1 - result.level:
            yield say("outline.slopes_differ", model=model, p=stated(italic("p"), numbers.p_value(row.p_value)))


def _example(spec: Spec, labels: Labels, results: Mapping[str, ModelResult], effects: Sequence[str]) -> list[str]:
    """One estimate in words, to show how the table is read: a change between levels if there is one."""
    found = (e for result in results.values() for e in result.estimates if e.block in effects and e.estimate)
    for estimate in sorted(filter(_is_modest, found), key=lambda e: not e.is_discrete_change)[:1]:
        with suppress(UserError):  # not every estimate has a plain reading
            sentence = uncapitalised(Sentence(spec, labels, results[estimate.model], estimate).text())
            if len(results) > 1:
                return [say("outline.example_from_model", model=labels.model(estimate.model), sentence=sentence)]
            return [say("outline.example", sentence=sentence)]
    return []


def _is_modest(estimate: Estimate) -> bool:
    """A steep slope does not hold over a whole unit."""
    is_slope = estimate.pieces and not estimate.is_discrete_change
    return not is_slope or abs(estimate.estimate or 0) < _STEEP
