"""A YAML file as plain data, with the line of every key.

Every scalar but null stays the text that was typed. The key it belongs to decides its type, so `no`, `010`
and `18_24` survive as levels while `1e-3` is still a number where a number is wanted.
"""

from __future__ import annotations

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from binreg import limits
from binreg.errors import KeyPath, Problem, UserError, shorten

_TERM = r"(?:[^\W\d][\w.]*(?:\([^#]*\))?|`[^`]+`)"
# What YAML cuts off `y ~ a ## b + c` or `y ~ a #b`: terms and operators alone, up to any real comment.
_STATA_INTERACTION = re.compile(rf"(?:\s+##\s*| #){_TERM}(?:\s*[-+*:#]+\s*{_TERM})*\s*(?:\s#\s.*)?")
_FORMULA_KEYS = {"formula", "add", "drop"}


class Unquoted(str):
    """`true`, `false` or `none` without quotes. It is text as a level, but a switch to keys such as `notes`."""


@dataclass(frozen=True)
class Place:
    """The line on which a key was written."""

    file: str
    line: int
    text: str


@dataclass
class Source:
    """Where each key of a spec was written."""

    places: dict[KeyPath, Place] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)  # by the key that names each: prose, bibliography and style

    def borrow(self, key: KeyPath, origin: KeyPath, other: Source | None = None) -> None:
        """Say that `key` has its value from `origin`, in this source or another."""
        if place := (other or self).places.get(origin):
            self.places[key] = place

    def place_of(self, key: KeyPath) -> Place | None:
        """Where the key stands, or else the nearest section around it."""
        return next(filter(None, (self.places.get(key[:length]) for length in range(len(key), -1, -1))), None)

    def locate(self, problem: Problem) -> Problem:
        if problem.file or not (place := self.place_of(problem.key)):
            return problem
        return replace(problem, key=(), file=place.file, line=place.line, text=place.text)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Give the problems raised inside their file, line and text."""
        try:
            yield
        except UserError as error:
            error.problems = list(dict.fromkeys(map(self.locate, error.problems)))
            raise


def read_text(path: Path, most_bytes: int) -> str:
    """A text file, with its line ends and accents in one form."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise UserError(f"Cannot read the file: {error.strerror}.", "Check its path.", file=str(path)) from None
    if len(content) > most_bytes:
        raise UserError(f"The file is larger than {most_bytes:,} bytes.", "Split it.", file=str(path))
    try:
        text = content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError("The file is not UTF-8 text.", "Save it as UTF-8.", file=str(path), line=line) from None
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text))


def read_yaml(path: Path) -> tuple[Any, Source]:
    """A YAML file as plain values, and the place of each of its keys."""
    text = read_text(path, limits.SPEC_BYTES)
    # A spec pasted from a web page is often indented with no-break spaces, which YAML would take as part of each key.
    text = re.sub(r"(?m)^[ \xa0]*(\w+:\xa0)?", lambda start: start[0].replace("\xa0", " "), text)
    return _Reader(text, str(path)).read()


class _Reader:
    """Builds values from the parser's events, so that no tag is ever constructed and aliases are counted."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.lines = text.split("\n")
        self.events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self.source = Source({(): Place(file, 1, "")})
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0

    def read(self) -> tuple[Any, Source]:
        documents = []
        try:
            for event in self.events:
                if isinstance(event, yaml.DocumentStartEvent):
                    documents.append(self._value(next(self.events), ()))
                    if len(documents) > 1 and documents.pop() is not None:
                        raise self._error(event, "The file holds a second YAML document.", "Remove the `---` line.")
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.YAMLError:
            raise UserError("The file holds a control character.", "Save it as plain text.", file=self.file) from None
        return documents[0] if documents else None, self.source

    def _value(self, event: Any, key: KeyPath) -> Any:
        size_before = self.size
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._error(event, f"`*{event.anchor}` names no anchor above it.", "Put the value in quotes.")
            value, size = self.anchors[event.anchor]
            self._count(event, size, key)
            return value
        if event.tag:
            cause = "YAML reads a leading `!` as a tag, and a spec may have no tags."
            raise self._error(event, cause, 'Put the value in quotes, as in "!is.na(x)".')
        self._count(event, 1, key)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _unquoted(event.value)
            self._refuse_cut_formula(event, key)
        else:
            value = self._sequence(key) if isinstance(event, yaml.SequenceStartEvent) else self._mapping(event, key)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def _refuse_cut_formula(self, event: Any, key: KeyPath) -> None:
        """Stata's `a ## b` would otherwise fit a smaller model without a word."""
        if event.style or key[:1] not in (("models",), ("defaults",)) or _FORMULA_KEYS.isdisjoint(key[-2:]):
            return
        rest = self._place(event.end_mark).text[event.end_mark.column :]
        if _STATA_INTERACTION.fullmatch(rest):
            raise self._error(
                event,
                f"YAML takes `{shorten(rest.strip())}` as a comment, so the model would lack it.",
                "Write `a * b` for two terms and their interaction. Start a comment with one `#` and a space.",
            )

    def _sequence(self, key: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.source.places[(*key, len(items))] = self._place(event.start_mark)
            items.append(self._value(event, (*key, len(items))))
        return items

    def _mapping(self, start: Any, key: KeyPath) -> dict[str, Any]:
        items: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent) or event.tag:
                raise self._error(event, "A key must be plain text.", "Put text that starts with {, [ or ! in quotes.")
            name, value_event = event.value, next(self.events)
            if name in items:
                first = self.source.places[(*key, name)].line
                raise self._error(
                    event, f"`{name}` is given twice; the first is on line {first}.", "Keep or rename one."
                )
            if start.flow_style and getattr(value_event, "value", None) == "" and not getattr(value_event, "style", ""):
                raise self._error(
                    event,
                    f"`{shorten(name)}` has no value. Inside {{ }}, YAML ends a value at each comma.",
                    "Put a value that holds a comma in quotes, and a space after each colon.",
                )
            self.source.places[(*key, name)] = self._place(event.start_mark)
            items[name] = self._value(value_event, (*key, name))
        merged = items.get("<<")
        parents = merged if isinstance(merged, list) else [merged]
        if parents and all(isinstance(parent, dict) for parent in parents):  # YAML's merge key, as in `<<: *base`
            del items["<<"]
            items = {name: value for parent in reversed(parents) for name, value in parent.items()} | items
        return items

    def _count(self, event: Any, size: int, key: KeyPath) -> None:
        self.size += size
        if self.size > limits.SPEC_VALUES:
            raise self._error(event, f"The spec expands to more than {limits.SPEC_VALUES:,} values.", "Split it.")
        if len(key) > limits.SPEC_DEPTH:
            raise self._error(event, f"The spec is nested more than {limits.SPEC_DEPTH} deep.", "Check its brackets.")

    def _place(self, mark: Any) -> Place:
        index = min(mark.line, len(self.lines) - 1)
        return Place(self.file, index + 1, self.lines[index])

    def _error(self, event: Any, cause: str, fix: str) -> UserError:
        return _error_at(self._place(event.start_mark), cause, fix)

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> UserError:
        place = self._place(error.problem_mark)
        fix = "Check the indentation. Put a value in quotes if it holds `: ` or brackets, or starts with a symbol."
        if "\t" in place.text:
            fix = "Indent with spaces, not tabs."
        return _error_at(place, f"This is not valid YAML: {error.problem}.", fix)


def _unquoted(text: str) -> str | None:
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    return Unquoted(text) if text.lower() in ("true", "false", "none") else text


def _error_at(place: Place, cause: str, fix: str) -> UserError:
    return UserError.of([Problem(cause, fix, file=place.file, line=place.line, text=place.text)])
