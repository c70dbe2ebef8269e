"""Messages in words, from the catalogue: a folder for each language, with a TOML file for each subject.

An entry is text in which `{name}` stands for an argument, `{Name}` for the same with a capital, and `<i>…</i>` for
italics. Nothing else has a meaning, so no wording can run code. An entry with the forms `one` and `other` is chosen
by the argument `count`.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from binreg.messages import Argument, Formatted, Labelled, Listed, Message, Verbatim, message
from binreg.render.text import capitalised, italic, literal

FOLDER = Path(__file__).parent / "catalogue"
PLACEHOLDER = re.compile(r"\{([A-Za-z][a-z0-9_]*)\}")
_ITALICS = re.compile("<i>(.*?)</i>")

Wording = str | Mapping[str, str]  # one text, or a text for each plural form
Labeller = Callable[[Labelled], str]


@dataclass(frozen=True)
class Catalogue:
    """The wordings of one language, with those that a project puts in their place."""

    language: str = "en"
    reworded: Mapping[str, Wording] = field(default_factory=dict)

    def wording(self, identifier: str) -> Wording:
        """Only the file of the identifier's subject is read."""
        if identifier in self.reworded:
            return self.reworded[identifier]
        subject, _, name = identifier.partition(".")
        entries = entries_of(self.language, subject)
        if name not in entries:
            raise LookupError(f"there is no message `{identifier}`")
        return entries[name]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Word every message from this catalogue, in this thread alone."""
        token = _catalogue.set(self)
        try:
            yield
        finally:
            _catalogue.reset(token)


_ENGLISH = Catalogue()
_catalogue = ContextVar("catalogue", default=_ENGLISH)


@cache
def entries_of(language: str, subject: str) -> Mapping[str, Wording]:
    """One file of the catalogue. A subject that has no file has no entries."""
    for path in (FOLDER / language).glob("*.toml"):
        if path.stem == subject:
            return tomllib.loads(path.read_text(encoding="utf-8"))
    return {}


def say(identifier: str, /, **arguments: Argument | Sequence[Argument]) -> str:
    """A message that is worded on the spot."""
    return worded(message(identifier, **arguments))


def worded(value: Argument, label: Labeller | None = None) -> str:
    """A message, or any argument of one, as styled text. `label` is needed if anything in it is `Labelled`."""
    match value:
        case str():
            return value
        case Message(identifier, arguments):
            return _filled(identifier, {name: worded(argument, label) for name, argument in arguments})
        case Listed(items, conjunction, most):
            return series([worded(item, label) for item in items], most, conjunction)
        case Labelled():
            if label is None:
                raise TypeError(f"`{value.name}` cannot be worded without the labels.")
            return label(value)
        case Verbatim(text):
            return literal(text)
        case Formatted(number, specification):
            return _number(number, specification)
    return _number(value, "," if isinstance(value, int) else ",.12g")


def _number(value: float, specification: str) -> str:
    return format(value, specification).replace("-", "−")


def _filled(identifier: str, arguments: Mapping[str, str]) -> str:
    wording = _catalogue.get().wording(identifier)
    if not isinstance(wording, str):
        wording = wording["one" if arguments["count"] == "1" else "other"]  # as it is printed: "1.0 rows"

    def argument(placeholder: re.Match[str]) -> str:
        text = arguments[placeholder[1].lower()]
        return capitalised(text) if placeholder[1][0].isupper() else text

    # The arguments go in last and in one pass, so that none is read as markup or as a placeholder.
    with_styles = _ITALICS.sub(lambda found: italic(found[1]), literal(wording))
    return PLACEHOLDER.sub(argument, with_styles)


def series(items: Sequence[str], most: int = 12, conjunction: str = "and") -> str:
    """`a, b and c`, or with semicolons if an item has a comma of its own."""
    if len(items) > most:
        items = [*items[: most - 1], say("lists.more", count=len(items) - most + 1)]
    if any(", " in item for item in items):
        return "; ".join(items)
    first, last = ", ".join(items[:-1]), "".join(items[-1:])
    if not first or not last:
        return first or last
    return say("lists.or" if conjunction == "or" else "lists.and", first=first, last=last)
