"""Live values wait in numbered slots while the prose is read as Markdown, so that none can be taken for markup."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from binreg.errors import UserError
from binreg.render.document import CrossReference, ExhibitKind, FittedEquation, Link, text_of
from binreg.render.punctuation import punctuation
from binreg.render.text import plain

_SLOT = re.compile("\ufde0(\\d+)\ufde1")
_NUMBER = re.compile(r"[−<]?[\d,]*\.?\d+%?")


class ProseError(UserError):
    """`needle` is text that stands on the line at fault."""

    def __init__(self, cause: str, fix: str, needle: str) -> None:
        super().__init__(cause, fix)
        self.needle = needle


@dataclass(frozen=True)
class Exhibit:
    """A table or figure, at its place in the report."""

    kind: ExhibitKind
    name: str


@dataclass(frozen=True)
class Mention:
    """A reference to an exhibit, or by name to a section or equation. Its number is known only when all are placed."""

    target: Exhibit | str


@dataclass(frozen=True)
class Equations:
    """A fitted model, which may take several lines."""

    lines: tuple[FittedEquation, ...]


LiveValue = str | FittedEquation | Exhibit | Mention


@dataclass
class Slots:
    """The live values of one report."""

    values: list[LiveValue] = field(default_factory=list)
    numbers: dict[Exhibit, int | str] = field(default_factory=dict)  # in order of appearance
    parts: dict[str, Link] = field(default_factory=dict)  # what refers to each named section and equation

    def hold(self, value: LiveValue) -> str:
        """The Markdown that stands for the value: a mark, which is a paragraph of its own for what fills the line."""
        self.values.append(value)
        slot = f"\ufde0{len(self.values) - 1}\ufde1"
        if isinstance(value, Exhibit):
            self.numbers[value] = 1 + sum(other.kind == value.kind for other in self.numbers)
        return f"\n\n{slot}\n\n" if isinstance(value, FittedEquation | Exhibit) else slot

    def sole_value(self, text: str) -> LiveValue | None:
        """The value, if the text is one slot and nothing else."""
        found = _SLOT.fullmatch(text)
        return self.values[int(found[1])] if found else None

    def inlines(self, text: str) -> Iterator[str | CrossReference | Link]:
        """The text, with its slots filled."""
        for index, part in enumerate(_SLOT.split(text)):
            value = self.values[int(part)] if index % 2 else part
            if isinstance(value, Mention):
                yield self._reference(value.target)
            elif isinstance(value, str) and value:
                yield value

    def _reference(self, target: Exhibit | str) -> CrossReference | Link:
        if isinstance(target, Exhibit):
            return CrossReference(target.kind, target.name, str(self.numbers.get(target, "?")))
        return self.parts.get(target, Link(("?",), "#"))

    def text(self, text: str) -> str:
        """Filled, for places that hold nothing but text."""
        return text_of(self.inlines(text))

    def maths(self, tex: str) -> str:
        """Filled, with numbers as maths and all else as words."""

        def filled(found: re.Match[str]) -> str:
            value = plain(self.text(found[0]))
            if punctuation().decimal == "," and (signed := re.fullmatch(r"([−<]?)(\d.*)", value)):
                return rf"{signed[1]}\text{{{signed[2]}}}"  # browsers would put a space after a comma in maths
            return value.replace(",", "{,}") if _NUMBER.fullmatch(value) else rf"\text{{{value}}}"

        return _SLOT.sub(filled, tex)
