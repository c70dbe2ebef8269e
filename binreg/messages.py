"""Generated text as data: an identifier in the catalogue, and the values that fill its wording.

Messages know no language and no labels. They are equal when they say the same thing, and can be stored in any record
of results. `render.wording` puts them into words.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal


@dataclass(frozen=True)
class Labelled:
    """Something that readers know by its label. With `level`, it is that level of the variable `name`."""

    name: str
    kind: Literal["term", "model", "effect", "test", "measure"] = "term"  # a variable or expression counts as a term
    level: str | None = None


@dataclass(frozen=True)
class Formatted:
    """A number with its precision, as a format specification: `,.1f`, `.3g`, `.0%`."""

    number: float
    format: str


@dataclass(frozen=True)
class Verbatim:
    """Text from a data file or a spec that has no label, such as a formula. It can ask for no style."""

    text: str


@dataclass(frozen=True)
class Listed:
    """`a, b and c`. With more than `most` items, the last place says how many more there are."""

    items: tuple[Argument, ...]
    conjunction: Literal["and", "or"] = "and"
    most: int = 12


@dataclass(frozen=True)
class Message:
    """Made by `message`."""

    identifier: str  # `subject.name`: the entry `name` in the catalogue's file `subject.toml`
    arguments: tuple[tuple[str, Argument], ...] = ()


# A bare `str` is styled text that is ready to be shown, such as a label.
Argument = str | int | float | Labelled | Formatted | Verbatim | Listed | Message


def message(identifier: str, /, **arguments: Argument | Sequence[Argument]) -> Message:
    """The catalogue's entry with its arguments. A list becomes `Listed`, and `count` chooses among plural forms."""
    return Message(identifier, tuple((name, _storable(arguments[name])) for name in sorted(arguments)))


def labelled_terms(names: Iterable[str], most: int = 12) -> Listed:
    """A list of variables or terms, each shown by its label."""
    return Listed(tuple(map(Labelled, names)), most=most)


def _storable(value: Argument | Sequence[Argument]) -> Argument:
    if isinstance(value, Integral):  # numpy's integers cannot be written as JSON
        return int(value)
    if isinstance(value, Sequence) and not isinstance(value, str):
        return Listed(tuple(map(_storable, value)))
    return value
