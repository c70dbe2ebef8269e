"""The notes beneath a table of estimates, written from what its columns hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from binreg.render import numbers
from binreg.render.labels import Labels
from binreg.render.tables.columns import Format, Source
from binreg.render.tables.context import Context, by_term
from binreg.render.text import capitalised, italic, series, styled
from binreg.results import ModelResult
from binreg.spec.effects import Effect

HELD_AT = {
    "observed": "averaged over the sample",
    "typical": "with the other variables at their means, or modes if categorical",
    "medians": "with the other variables at their medians, or modes if categorical",
    "means": "with the other variables at their means, and categories at their shares",
}
_NAMES = {"se": "standard errors", "p": italic("p") + "-values"}
_KINDS = ("estimator", "weights", "errors", "inference", "omitted", "separated", "sample", "caution")
# What is said of a model's coefficients and holds for all that is computed from them.
_INHERITED = ("estimator", "weights", "errors", "separated", "sample", "caution")
_MOST_ALIKE = 12  # notes of one kind; a set of hundreds of models may have one each


def estimate_notes(context: Context, named: Sequence[tuple[str, Source]], form: Format) -> list[str]:
    """`named`: each column, with what the reader calls it."""
    columns = [source for _, source in named]
    return [
        *merged((name, event_note(context.labels, source.result)) for name, source in named if not source.endogenous),
        *merged((name, meaning(context.labels, source.effect, source)) for name, source in named if source.effect),
        *_brackets(columns, form),
        *model_notes(context, [(name, source.result, source.shown.block) for name, source in named]),
        *_outside_unit(named),
        *different_rows([(name, source.result) for name, source in named]),
        *_stars(columns, form),
    ]


def merged(notes: Iterable[tuple[str, str]]) -> list[str]:
    """Each distinct text once; one that is not true of every column says which it is about."""
    by_text: dict[str, dict[str, None]] = {}
    for name, text in notes:
        by_text.setdefault(text, {})[name] = None
    everyone = {name for names in by_text.values() for name in names}
    found = [
        text if len(names) == len(everyone) else f"{_names(list(names))}: {text}"
        for text, names in by_text.items()
        if text
    ]
    if len(found) > _MOST_ALIKE:
        return [*found[:_MOST_ALIKE], f"{len(found) - _MOST_ALIKE:,} more notes of this kind are left out."]
    return found


def _names(names: Sequence[str]) -> str:
    """`(1), (3)–(6)` for numbered columns."""
    if not all(name[1:-1].isdigit() and name.startswith("(") for name in names):
        return series(names)
    runs: list[list[str]] = []
    for name in names:
        if runs and int(name[1:-1]) == int(runs[-1][-1][1:-1]) + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def event_note(labels: Labels, result: ModelResult) -> str:
    return f"The event is {labels.event(result)}." if result.event is not None else ""


def meaning(labels: Labels, effect: Effect, source: Source) -> str:
    if effect.reads_coefficients:
        return ""
    what = "index" if effect.scale == "link" else "probability" if source.result.event is not None else "outcome"
    held = HELD_AT[effect.at] if not effect.by or effect.at != "observed" else "averaged within each group"
    if effect.type == "prediction":
        return f"Predicted {what}, {held}."
    if effect.type == "difference":
        measure = {"difference": "Difference in the", "ratio": "Ratio of the", "odds_ratio": "Odds ratio from the"}
        return f"{measure[effect.measure]} predicted {what} ({labels.contrast(effect)}), {held}."
    has_levels = any(e.reference or e.change == "0 to 1" for e in source.estimates)
    unit = "for the step shown" if effect.step else "per unit"
    return f"Marginal effects are changes in the {what} {unit}{', or from the reference level' * has_levels}, {held}."


def _brackets(columns: Sequence[Source], form: Format) -> Iterator[str]:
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
    if parts:
        yield capitalised("; ".join(parts)) + "."


def model_notes(
    context: Context, named: Sequence[tuple[str, ModelResult, str]], kinds: Sequence[str] = _KINDS
) -> list[str]:
    """What the analysis has to say of these blocks of these models."""
    by_kind: dict[str, list[tuple[str, str]]] = {kind: [(name, "") for name, _, _ in named] for kind in kinds}
    for name, result, block in named:
        effect = context.spec.document.effects.get(block)
        is_direct = effect is not None and effect.reads_coefficients
        terms = by_term(result.block("coef"))
        for note in result.notes:
            is_inherited = note.block == "coef" and (is_direct or note.kind in _INHERITED)
            if note.kind in by_kind and (note.block == block or is_inherited):
                by_kind[note.kind].append((name, context.labels.note(note, terms)))
    return [text for notes in by_kind.values() for text in merged(notes)]


def _outside_unit(named: Sequence[tuple[str, Source]]) -> list[str]:
    def note(source: Source) -> str:
        found = by_term(source.result.block("fit")).get("outside_unit")
        if source.shown.block != "coef" or not found or not found.estimate:
            return ""
        rest = "fitted value lies" if found.estimate == 1 else "fitted values lie"
        return f"{numbers.count(found.estimate)} {rest} outside [0, 1]."

    return merged((name, note(source)) for name, source in named)


def different_rows(named: Sequence[tuple[str, ModelResult]]) -> list[str]:
    samples: dict[str, dict[str, None]] = {}
    for name, result in named:
        samples.setdefault(result.sample_digest, {})[name] = None
    if len(samples) < 2:
        return []
    shared = "; ".join(_names(list(names)) for names in samples.values())
    return [f"The models are fitted on different rows{f': {shared}' if _says_more(samples) else ''}."]


def _says_more(samples: Mapping[str, Mapping[str, None]]) -> bool:
    return len(samples) <= 4 and any(len(names) > 1 for names in samples.values())


def _stars(columns: Sequence[Source], form: Format) -> list[str]:
    if not form.style.stars or all(e.p_value is None for source in columns for e in source.estimates):
        return []
    levels = (f"{threshold:.6f}".rstrip("0") for threshold in sorted(form.style.stars, reverse=True))
    keys = (
        numbers.unbroken(f"{styled('*' * count, 'sup')}{italic('p')} < {level[not form.style.leading_zero :]}")
        for count, level in enumerate(levels, 1)
    )
    return ["; ".join(keys) + "."]
