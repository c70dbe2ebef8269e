"""Live values wait in numbered slots while the prose is read as Markdown, so that none can be taken for markup."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from binreg.render.prose.blocks import Block
from binreg.render.text import plain

Kind = Literal["table", "figure"]
SLOT = re.compile("\ufde0(\\d+)\ufde1")
_NUMBER = re.compile(r"[−<]?[\d,]*\.?\d+%?")


@dataclass(frozen=True)
class Exhibit:
    """A table or figure, at its place in the report."""

    kind: Kind
    name: str


@dataclass(frozen=True)
class Reference:
    to: Exhibit


Value = str | Block | Exhibit | Reference


@dataclass
class Slots:
    values: list[Value] = field(default_factory=list)
    numbers: dict[Exhibit, int] = field(default_factory=dict)  # in order of appearance

    def hold(self, value: Value) -> str:
        self.values.append(value)
        slot = f"\ufde0{len(self.values) - 1}\ufde1"
        if isinstance(value, Exhibit):
            self.numbers[value] = 1 + sum(other.kind == value.kind for other in self.numbers)
        return f"\n\n{slot}\n\n" if isinstance(value, Block | Exhibit) else slot

    def parts(self, text: str) -> Iterator[Value]:
        for index, part in enumerate(SLOT.split(text)):
            yield self.values[int(part)] if index % 2 else part

    def title(self, exhibit: Exhibit) -> str:
        return f"{exhibit.kind.title()}\u00a0{self.numbers.get(exhibit, '?')}"

    def text(self, text: str) -> str:
        """For places that hold nothing but text."""
        return "".join(
            p if isinstance(p, str) else self.title(p.to) if isinstance(p, Reference) else "" for p in self.parts(text)
        )

    def maths(self, tex: str) -> str:
        def filled(found: re.Match[str]) -> str:
            value = plain(self.text(found[0]))
            return value.replace(",", "{,}") if _NUMBER.fullmatch(value) else rf"\text{{{value}}}"

        return SLOT.sub(filled, tex)
