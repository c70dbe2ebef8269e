"""The notes beneath a table of estimates, written from what its columns hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from binreg.messages import message
from binreg.render import numbers
from binreg.render.labels import Labels
from binreg.render.selection import speaks_of
from binreg.render.tables.columns import Format, Source
from binreg.render.tables.context import Context, by_term
from binreg.render.text import capitalised, italic, styled, uncapitalised
from binreg.render.unbounded import outside_unit_note, unbounded_note
from binreg.render.wording import series
from binreg.results import Estimate, ModelResult
from binreg.spec.effects import Effect
from binreg.spec.result_blocks import ResultBlock

_HELD_AT = {
    "observed": "averaged over the sample",
    "typical": "with other variables at their means, or modes if categorical",
    "medians": "with other variables at their medians, or modes if categorical",
    "means": "with other variables at their means, and categories at their shares",
}
_MEASURES = {"difference": "Difference in the", "ratio": "Ratio of the", "odds_ratio": "Odds ratio from the"}
_NAMES = {"se": "standard errors", "p": italic("p") + "-values"}
_KINDS = ("estimator", "weights", "errors", "inference", "omitted", "separated", "sample", "caution")
_SHORT_ERRORS = ("errors.classical", "errors.robust", "errors.clustered")
_MOST_PARTICULAR = 16  # a set of hundreds of models may have a note for each


class Notes:
    """Says each sentence once: first what is true of all columns, then what is true of some, under their names."""

    def __init__(self) -> None:
        self.general: dict[str, None] = {}
        self._particular: dict[tuple[str, ...], list[str]] = {}
        self._order: dict[str, int] = {}

    def say(self, *texts: str) -> None:
        self.general |= dict.fromkeys(filter(None, texts))

    def add(self, notes: Iterable[tuple[str, str]]) -> None:
        """Pairs of a column's name and a sentence, which is empty for a column that has none."""
        by_text: dict[str, dict[str, None]] = {}
        for name, text in notes:
            self._order.setdefault(name, len(self._order))
            by_text.setdefault(text, {})[name] = None
        everyone = {name for names in by_text.values() for name in names}
        for text, names in by_text.items():
            if len(names) == len(everyone):
                self.say(text)
            elif text:
                self._particular.setdefault(tuple(names), []).append(text)

    def written(self, *last: str) -> tuple[str, ...]:
        particular = sorted(self._particular.items(), key=lambda item: (self._order[item[0][0]], -len(item[0])))
        groups = [f"{self._columns(names)}: {' '.join(texts)}" for names, texts in particular]
        if (excess := len(groups) - _MOST_PARTICULAR) > 1:
            groups[_MOST_PARTICULAR:] = [f"The notes of {excess:,} more columns are left out."]
        return (*self.general, *groups, *last)

    def _columns(self, names: Sequence[str]) -> str:
        if _is_numbered(names):
            return f"Column{'s' * (len(names) > 1)} {_runs(names)}"
        partial = {name.partition(" (")[0] for name in self._order if name not in names}
        whole = (panel if (panel := name.partition(" (")[0]) not in partial else name for name in names)
        return series(list(dict.fromkeys(whole)))


def _is_numbered(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"\(\d+\)", name) for name in names)


def _runs(names: Sequence[str]) -> str:
    """`(1), (3)–(6)`."""
    runs: list[list[str]] = []
    for name in names:
        if runs and int(name[1:-1]) == int(runs[-1][-1][1:-1]) + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def estimate_notes(
    context: Context, named: Sequence[tuple[str, Source]], form: Format, own: Iterable[str] = ()
) -> tuple[str, ...]:
    """`named`: each column, with what the reader calls it."""
    notes, labels, columns = Notes(), context.labels, [source for _, source in named]
    notes.add((name, event_note(labels, source.result)) for name, source in named if not source.endogenous)
    notes.say(*own, *(labels.worded(note) for source in columns for note in source.result.bins))
    units = _units(e for s in columns if s.effect and s.effect.type == "marginal" for e in s.estimates)
    for block in dict.fromkeys(source.shown.block for source in columns):
        own_columns = ((name, source) for name, source in named if source.shown.block == block)
        notes.add((name, _meaning(labels, s.effect, s, units)) for name, s in own_columns if s.effect)
    add_model_notes(notes, context, [(name, source.result, source.shown.block) for name, source in named])
    _explain_brackets(notes, labels, columns, form)
    notes.say(unbounded_note(e for source in columns if "ci" in form.statistics(source) for e in source.estimates))
    notes.add((name, outside_unit_note(source.result)) for name, source in named if not source.endogenous)
    notes.say(absent_measures(context, [source.result for source in columns]))
    notes.say(different_rows([(name, source.result) for name, source in named]))
    return notes.written(*_stars(columns, form))


def event_note(labels: Labels, result: ModelResult) -> str:
    return f"The event is {labels.event(result)}." if result.event is not None else ""


def _meaning(labels: Labels, effect: Effect, source: Source, units: str) -> str:
    if effect.reads_coefficients:
        return ""
    what = "index" if effect.scale == "link" else "probability" if source.result.event is not None else "outcome"
    held = _HELD_AT[effect.at] if not effect.by or effect.at != "observed" else "averaged within each group"
    if effect.compare:
        held += f"; each is set against that at the first value of {labels.variable(effect.compare)}"
    name = f"{labels.effect(source.shown.block)}: " if effect.label else ""
    if effect.type == "prediction":
        return f"{name}Predicted {what}, {held}."
    if effect.type == "difference":
        return f"{name}{_MEASURES[effect.measure]} predicted {what} ({labels.contrast(effect)}), {held}."
    return f"{name}Marginal effects are changes in the {what} {units}, {held}."


def _units(marginal: Iterable[Estimate]) -> str:
    changes = {"level" if e.reference or e.is_zero_to_one else "step" if e.steps else "unit" for e in marginal}
    words = {"unit": "per unit", "step": "for the step shown", "level": "from the reference level"}
    *others, last = [text for change, text in words.items() if change in changes] or [words["unit"]]
    return " or ".join(filter(None, [", ".join(others), last]))


def _explain_brackets(notes: Notes, labels: Labels, columns: Sequence[Source], form: Format) -> None:
    if form.style.beside:
        return
    inside = {
        _NAMES.get(name) or f"{form.heading(name, source)} statistics": None
        for source in columns
        if (name := form.in_parentheses(source))
    }
    parts = [f"{' or '.join(inside)} in parentheses"] * bool(inside)
    if any("ci" in form.statistics(source) for source in columns):
        marks = "brackets" if form.style.brackets == "[]" else "parentheses"
        parts.append(f"{numbers.level_text(form.level)} confidence intervals in {marks}")
    # Where one sentence already names the kind of errors, it can say where they stand.
    terms = by_term(columns[0].result.block(ResultBlock.COEFFICIENTS)) if columns else {}
    short = (n.message for source in columns[:1] for n in source.result.notes if n.message.identifier in _SHORT_ERRORS)
    errors = next(short, None)
    if errors and (alone := labels.worded(errors, terms)) in notes.general and list(inside) == [_NAMES["se"]]:
        clause = message(f"errors.in_parentheses_{errors.identifier.removeprefix('errors.')}", **dict(errors.arguments))
        joined = "; ".join([labels.worded(clause, terms), *parts[1:]]) + "."
        notes.general = {joined if text == alone else text: None for text in notes.general}
    elif parts:
        notes.say(capitalised("; ".join(parts)) + ".")


def add_model_notes(
    notes: Notes, context: Context, named: Sequence[tuple[str, ModelResult, str]], kinds: Sequence[str] = _KINDS
) -> None:
    """What the analysis has to say of these blocks of these models."""
    by_kind: dict[str, list[tuple[str, str]]] = {kind: [(name, "") for name, _, _ in named] for kind in kinds}
    effects = context.spec.document.effects
    methods = {block: (effects[block].inference, effects[block].draws) for _, _, block in named if block in effects}
    for name, result, block in named:
        terms = by_term(result.block(ResultBlock.COEFFICIENTS))
        for note in result.notes:
            if note.kind in by_kind and speaks_of(context.spec, note, result, block):
                whose = _whose(context.labels, methods, note.block) if note.kind == "inference" else ""
                text = context.labels.worded(note.message, terms)
                by_kind[note.kind].append((name, whose + uncapitalised(text) if whose else text))
    for found in by_kind.values():
        notes.add(found)


def _whose(labels: Labels, methods: Mapping[str, object], block: str) -> str:
    """Where effects differ in their inference, those that share this one's."""
    alike = [other for other, method in methods.items() if method == methods.get(block)]
    names = list(dict.fromkeys(f"“{labels.effect(other)}”" for other in alike))
    return f"For {series(names)}, " if 0 < len(alike) < len(methods) else ""


def absent_measures(context: Context, results: Sequence[ModelResult]) -> str:
    """Of those that `measures` asks for."""
    found = {row.term for result in results for row in result.block(ResultBlock.FIT) if row.estimate is not None}
    absent = [context.labels.measure(term) for term in context.keys.measures or () if term not in found]
    return f"Not defined for these models: {series(absent)}." if absent else ""


def different_rows(named: Sequence[tuple[str, ModelResult]]) -> str:
    samples: dict[str, dict[str, None]] = {}
    for name, result in named:
        samples.setdefault(result.sample_digest, {})[name] = None
    groups = [list(names) for names in samples.values()]
    if len(groups) < 2:
        return ""
    if len(groups) <= 4 and max(map(len, groups)) > 1 and all(map(_is_numbered, groups)):
        return f"The models are fitted on different rows: {' against '.join(map(_runs, groups))}."
    return "The models are fitted on different rows."


def _stars(columns: Sequence[Source], form: Format) -> list[str]:
    if not form.style.stars or all(e.p_value is None for source in columns for e in source.estimates):
        return []
    levels = (f"{threshold:.12f}".rstrip("0") for threshold in sorted(form.style.stars, reverse=True))
    keys = (
        numbers.unbroken(f"{styled('*' * count, 'sup')}{italic('p')} < {level[not form.style.leading_zero :]}")
        for count, level in enumerate(levels, 1)
    )
    return ["; ".join(keys) + "."]
