"""Messages in words, from the catalogue in use."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from binreg.catalogue import PLACEHOLDER, catalogue_in_use
from binreg.messages import Argument, Formatted, Labelled, Listed, Message, Verbatim, message
from binreg.render.punctuation import commas, is_singular, localised, semicolons
from binreg.render.text import capitalised, italic, literal

_ITALICS = re.compile("<i>(.*?)</i>")
# Spanish changes a conjunction before a word that begins with its own sound: "edad e ingresos".
_SPANISH_CONJUNCTIONS = {"y": ("e", re.compile("(?i)h?[ií](?![aeo])")), "o": ("u", re.compile("(?i)h?[oó]"))}

Labeller = Callable[[Labelled], str]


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
    return localised(format(value, specification).replace("-", "−"))


def _filled(identifier: str, arguments: Mapping[str, str]) -> str:
    wording = catalogue_in_use().wording(identifier)
    if not isinstance(wording, str):
        wording = wording["one" if is_singular(arguments["count"]) else "other"]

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
        return semicolons(items)
    first, last = commas(items[:-1]), "".join(items[-1:])
    if not first or not last:
        return first or last
    text = say("lists.or" if conjunction == "or" else "lists.and", first=first, last=last)
    for usual, (changed, sound) in _SPANISH_CONJUNCTIONS.items() if catalogue_in_use().language == "es" else ():
        if text == f"{first} {usual} {last}" and sound.match(last.lstrip("«")):
            return f"{first} {changed} {last}"
    return text
