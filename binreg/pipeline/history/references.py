"""Stopping a build in which new data would change what a published number is compared with.

A coefficient means nothing without its model's event and its variable's reference level, and by default the data
decide both. So provenance.json records them, and each build holds its own to the last published ones.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from binreg.errors import Problem, UserError, listed
from binreg.language.nodes import as_number
from binreg.pipeline.history.versions import Version
from binreg.results import Estimate, ModelResult, Piece, Record
from binreg.spec.data import Variable
from binreg.spec.document import Spec

_YES = {"1", "true", "yes", "y"}
_ACCEPT = "To publish the report as it now comes out, run `binreg build --accept`."
_NEW_MEANING = "The published numbers would take on another meaning."


class Reference(Record):
    """The level that a categorical variable's other levels are compared with."""

    level: str
    column: str | None  # whose `reference` key sets it; None for an expression such as `ifelse(...)`
    levels: tuple[str, ...]
    constant: tuple[str, ...]  # the levels whose rows all have one outcome, as a single row has
    block: str  # where its comparisons stand in results.csv
    around_level: tuple[str, str]  # their terms, before and after the level: `age:race[` and `]`


class Comparisons(Record):
    """What one model's numbers are measured against."""

    outcome: str
    event: str | None
    references: dict[str, Reference]  # by column, or else by expression

    def recorded(self) -> dict[str, Any]:
        """The model's entry under `comparisons` in provenance.json."""
        references = {name: reference.level for name, reference in self.references.items()}
        return {"outcome": self.outcome, "event": self.event, "references": references}


def comparisons_of(result: ModelResult) -> Comparisons:
    """A model's event, and the reference of each variable whose levels some estimate compares with one."""
    terms = {(row.block, row.term) for row in result.estimates}
    references: dict[str, Reference] = {}
    for row in result.estimates:
        for piece in row.pieces:
            if piece.level is None or (name := _column_of(piece) or piece.expression) in references:
                continue
            if reference := _reference_in(row, piece, result):
                before, after = reference.around_level
                if (row.block, before + reference.level + after) not in terms:  # as it is in `y ~ 0 + g`
                    references[name] = reference
    return Comparisons(outcome=result.outcome.expression, event=result.event, references=references)


def _column_of(piece: Piece) -> str | None:
    for column in piece.variables:
        if piece.expression in (column, f"factor({column})", f"factor(`{column}`)"):
            return column
    return None


def _reference_in(row: Estimate, piece: Piece, result: ModelResult) -> Reference | None:
    name = piece.expression
    level = result.references.get(name, row.reference)
    before, found, after = f":{row.term}".partition(f":{name}[{piece.level}]")
    if level is None or not found:
        return None
    counts = result.levels.get(name, ())
    levels = [count.level for count in counts]
    if not levels:  # the model has only a function of the variable, whose levels a marginal effect compares
        pieces = (own for other in result.block(row.block) for own in other.pieces if own.expression == name)
        levels = [level, *dict.fromkeys(own.level for own in pieces if own.level is not None)]
    return Reference(
        level=level,
        column=_column_of(piece),
        levels=tuple(levels),
        constant=tuple(count.level for count in counts if count.n == 1 or count.events in (0, count.n)),
        block=row.block,
        around_level=(f"{before}:{name}["[1:], f"]{after}"),
    )


def refuse_changed_comparisons(
    spec: Spec, comparisons: Mapping[str, Comparisons], published: Version, provenance: Mapping[str, Any]
) -> None:
    """Raise if an event or a reference differs from the `published` one, unless the spec is what changed it."""
    is_same_data = _contents(published.provenance.get("data")) == _contents(provenance["data"])
    is_edited = _contents(published.provenance.get("spec")) != _contents(provenance["spec"])
    if is_same_data and is_edited:
        return
    models_by_change: dict[tuple[str, str], list[str]] = {}
    for model, now in comparisons.items():
        for change in _changes(spec, model, now, published, is_edited=is_edited):
            models_by_change.setdefault(change, []).append(model)
    problems = []
    for (cause, fix), models in models_by_change.items():
        noun = "model" if len(models) == 1 else "models"
        cause = f"In {noun} {listed(models, 4)}, {cause} {_NEW_MEANING}"
        problems.append(Problem(cause, f"{fix} {_ACCEPT}", key=("models", models[0])))
    if problems:
        raise UserError.of(problems)


def _contents(files: Any) -> list[str]:
    """A file may be renamed and stay the same."""
    return [file["sha256"] for file in files or ()]


def _changes(
    spec: Spec, model: str, now: Comparisons, published: Version, *, is_edited: bool
) -> Iterator[tuple[str, str]]:
    """Each as a cause and a fix. An edited spec that names the new event or reference has asked for it."""
    variables, before = spec.document.data.variables, published.comparisons.get(model)
    if before and before.outcome == now.outcome and before.event and now.event:
        stated = " or ".join(variables.get(now.outcome, Variable()).event) if is_edited else ""
        if _meaning(now.event) not in (_meaning(before.event), _meaning(stated)):
            cause = f"the event of `{now.outcome}` would change from `{before.event}` to `{now.event}`."
            yield cause, f"Check the data's coding, and state the event: {_key(now.outcome, 'event', before.event)}."
    for name, reference in now.references.items():
        is_stated = _is_stated(reference.level, variables.get(reference.column or ""))
        if before is None:
            if not is_stated:
                yield from _inferred_change(name, reference, model, published)
        elif not (is_stated and is_edited):
            old = before.references.get(name, reference.level)
            if not _is_same_level(old, reference):
                yield _change(name, old, reference)


def _meaning(event: str) -> set[str]:
    return {"yes" if word in _YES else word for word in event.casefold().split(" or ")}


def _is_stated(level: str, variable: Variable | None) -> bool:
    if variable is None:
        return False
    stated = variable.reference if variable.reference is not None else next(iter(variable.levels), None)
    if stated is None:
        return False
    return stated == level or (as_number(level) is not None and as_number(stated) == as_number(level))


def _is_same_level(old: str, reference: Reference) -> bool:
    """A level that is now written in another letter case is still that level."""
    is_respelt = old not in reference.levels and old.casefold() == reference.level.casefold()
    return old == reference.level or is_respelt


def _change(name: str, old: str, reference: Reference) -> tuple[str, str]:
    cause = f"the reference of `{name}` would change from `{old}` to `{reference.level}`"
    if old not in reference.levels:
        return f"{cause}, since no row has `{old}` now.", _fix("Check the data, or choose", reference.level, reference)
    if old in reference.constant:
        cause += f", since every row with `{old}` now has the same outcome."
        return cause, _fix("Check the data, or choose", reference.level, reference)
    return f"{cause}.", _fix("Keep", old, reference)


def _inferred_change(name: str, reference: Reference, model: str, published: Version) -> Iterator[tuple[str, str]]:
    """For results that record no references. Their reference had no term, and came before each level that had one."""
    before, after = reference.around_level
    compared = {
        term.removeprefix(before).removesuffix(after).casefold()
        for term in published.terms.get((model, reference.block), ())
        if term.startswith(before) and term.endswith(after)
    }
    if not compared:
        return
    candidates = []
    for level in reference.levels:
        if level.casefold() in compared:
            break
        candidates.append(level)
    if reference.level.casefold() in compared:
        if candidates:
            yield _change(name, candidates[-1], reference)
        else:
            cause = f"the reference of `{name}` would change to `{reference.level}`, since no row has the old one now."
            yield cause, _fix("Check the data, or choose", reference.level, reference)
    elif reference.level in candidates[:-1]:
        cause = (
            f"the reference of `{name}` would be `{reference.level}`, but may have been `{candidates[-1]}`: "
            "the last results have a term for neither, so one of them is new."
        )
        yield cause, _fix("Name the one that the report had, such as", candidates[-1], reference)


def _fix(verb: str, level: str, reference: Reference) -> str:
    if reference.column is None:
        return f"{verb} `{level}`: make the expression a column under `derive`, and give that column a `reference`."
    return f"{verb} `{level}`: {_key(reference.column, 'reference', level)}."


def _key(column: str, key: str, value: str) -> str:
    return f"under `data`, write `variables: {{{_as_yaml(column)}: {{{key}: {_as_yaml(value)}}}}}`"


def _as_yaml(text: str) -> str:
    is_plain = re.fullmatch(r"\w[\w.-]*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
