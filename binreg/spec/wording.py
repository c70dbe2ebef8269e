"""The keys that choose the words of all generated text: its language, and a project's own wording."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from binreg.catalogue import LANGUAGES, PLACEHOLDER, Catalogue, Language, Wording, all_entries, placeholders
from binreg.errors import shorten, suggest
from binreg.spec.base import Section, Text, as_text, invalid

_IN_BRACES = re.compile(r"\{[^{}]*\}")


def _split(key: str) -> tuple[str | None, str]:
    """The language that a key such as `de.exhibits.notes` is limited to, and its identifier."""
    language, _, identifier = key.partition(".")
    return (language, identifier) if language in LANGUAGES and identifier else (None, key)


def _checked(given: Any) -> Any:
    for key, wording in given.items() if isinstance(given, Mapping) else ():
        _check(str(key), as_text(wording))
    return given


def _check(key: str, wording: Any) -> None:
    identifier, known = _split(key)[1], all_entries()
    if identifier not in known:
        fix = f"{suggest(identifier, known, 'messages')} `binreg messages WORD` finds those that say a word."
        raise invalid(f"There is no message `{shorten(identifier)}`.", fix, key)
    counts = not isinstance(known[identifier], str)
    if isinstance(wording, str):
        _check_placeholders(wording, identifier, key)
    elif counts and isinstance(wording, Mapping) and wording.keys() == {"one", "other"}:
        for form, text in wording.items():
            _check_placeholders(str(text), identifier, key, form)
    else:
        forms = "one text, or a text for each of `one` and `other`" if counts else "one text"
        raise invalid(f"`{identifier}` takes {forms}.", 'Put the text in quotes, as in "{count} groups".', key)


def _check_placeholders(text: str, identifier: str, *key: str) -> None:
    allowed = sorted(placeholders(all_entries()[identifier]))
    for braced in _IN_BRACES.findall(text):
        name = braced[1:-1].lower()
        if name not in allowed or not PLACEHOLDER.fullmatch(braced):
            fix = suggest(name, allowed, "placeholders")
            raise invalid(f"`{identifier}` has no placeholder `{shorten(braced)}`.", fix, *key)


class Words(Section):
    """The language and wording of what binreg writes."""

    language: Language = Field("en", description="The language of all generated text, numbers and dates.")
    wording: Annotated[dict[str, Text | dict[str, Text]], BeforeValidator(_checked)] = Field(
        {}, description="Your own text for messages, by the identifiers that `binreg messages` lists."
    )

    @property
    def catalogue(self) -> Catalogue:
        """A wording that names this language goes before one that names none."""
        given = [(*_split(key), wording) for key, wording in self.wording.items()]
        reworded: dict[str, Wording] = {}
        for wanted in (None, self.language):
            reworded |= {identifier: wording for language, identifier, wording in given if language == wanted}
        return Catalogue(self.language, reworded)
