"""The sections that binreg writes itself: a whole report where there is no prose, or else what the prose left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from binreg.errors import UserError
from binreg.render.labels import Labels
from binreg.render.prose.sentences import Sentence
from binreg.render.prose.slots import Exhibit, Slots
from binreg.render.text import uncapitalised
from binreg.results import Estimate, ModelResult
from binreg.spec.document import Spec

_SECTIONS = {
    "Data": ("sample", "preview", "summary", "balance", "crosstab", "means", "correlation", "loadings"),
    "Models": ("regression",),
    "Effects": ("effects",),
    "Tests and diagnostics": ("tests", "fit", "vif", "confusion"),
}
_STEEP = 0.2
_MOST_MODELS = 12  # whose formulas are listed


def unplaced(spec: Spec, slots: Slots) -> list[Exhibit]:
    tables = [Exhibit("table", name) for name in spec.document.tables]
    figures = [Exhibit("figure", name) for name in spec.document.figures]
    return [exhibit for exhibit in tables + figures if exhibit not in slots.numbers]


def appendix(spec: Spec, slots: Slots, marks: str) -> str:
    """`marks` start a section."""
    rest = unplaced(spec, slots)
    kinds = " and ".join(dict.fromkeys(f"{exhibit.kind}s" for exhibit in rest))
    title = f"Further {kinds}" if slots.numbers else kinds.capitalize()
    return f"\n\n{marks} {title}\n\n{''.join(map(slots.hold, rest))}" if rest else ""


def whole_report(spec: Spec, slots: Slots, labels: Labels, results: Mapping[str, ModelResult]) -> str:
    rest, tables = unplaced(spec, slots), spec.document.tables
    sections = {
        title: [exhibit for exhibit in rest if exhibit.kind == "table" and tables[exhibit.name].type in types]
        for title, types in _SECTIONS.items()
    }
    sections["Figures"] = [exhibit for exhibit in rest if exhibit.kind == "figure"]
    parts = []
    for title, exhibits in sections.items():
        words = list(_models(slots, labels, list(results.values()))) if title == "Models" else []
        if title == "Effects" and exhibits:
            words = [slots.hold(text) for text in _example(spec, labels, results, tables[exhibits[0].name].effects)]
        if words or exhibits:
            parts += [f"## {title}", "\n".join(words), *map(slots.hold, exhibits)]
    return "\n\n".join(parts)


def _models(slots: Slots, labels: Labels, results: Sequence[ModelResult]) -> Iterator[str]:
    for event in list(dict.fromkeys(labels.event(r) for r in results if r.event is not None))[:_MOST_MODELS]:
        yield f"The event is {slots.hold(event)}."
    yield ""
    for number, result in enumerate(results if len(results) <= _MOST_MODELS else (), 1):
        bullet = f"{number}. " * (len(results) > 1)
        yield f"{bullet}**{slots.hold(labels.model(result.name))}**: `{slots.hold(result.formula)}`"


def _example(spec: Spec, labels: Labels, results: Mapping[str, ModelResult], effects: Sequence[str]) -> list[str]:
    """One estimate in words, to show how the table is read: a change between levels if there is one."""
    found = (e for result in results.values() for e in result.estimates if e.block in effects and e.estimate)
    for estimate in sorted(filter(_is_modest, found), key=lambda e: not e.is_discrete_change)[:1]:
        with suppress(UserError):  # not every estimate has a plain reading
            text = Sentence(spec, labels, results[estimate.model], estimate).text()
            model = f" from the model “{labels.model(estimate.model)}”" * (len(results) > 1)
            return [f"An example of how to read the estimates{model}: {uncapitalised(text)}"]
    return []


def _is_modest(estimate: Estimate) -> bool:
    """A steep slope does not hold over a whole unit."""
    is_slope = estimate.pieces and not estimate.is_discrete_change
    return not is_slope or abs(estimate.estimate or 0) < _STEEP
