"""The wordings of all messages: a folder for each language, with a TOML file for each subject.

An entry is text in which `{name}` stands for an argument, `{Name}` for the same with a capital, and `<i>…</i>` for
italics. Nothing else has a meaning, so no wording can run code. An entry with the forms `one` and `other` is chosen
by the argument `count`.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, get_args

Language = Literal["en", "es", "de", "fr", "pt"]
Wording = str | Mapping[str, str]  # one text, or a text for each plural form

LANGUAGES = get_args(Language)
FOLDER = Path(__file__).parent / "render" / "catalogue"
PLACEHOLDER = re.compile(r"\{([A-Za-z][a-z0-9_]*)\}")


@dataclass(frozen=True)
class Catalogue:
    """The wordings of one language, with those that a project puts in their place."""

    language: str = "en"
    reworded: Mapping[str, Wording] = field(default_factory=dict)

    def wording(self, identifier: str) -> Wording:
        """Only the file of the identifier's subject is read. What a language has not translated is in English."""
        if identifier in self.reworded:
            return self.reworded[identifier]
        subject, _, name = identifier.partition(".")
        for language in (self.language, "en"):
            if name in (entries := entries_of(language, subject)):
                return entries[name]
        raise LookupError(f"there is no message `{identifier}`")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Word every message from this catalogue, and write numbers as its language does, in this thread alone."""
        token = _in_use.set(self)
        try:
            yield
        finally:
            _in_use.reset(token)


ENGLISH = Catalogue()
_in_use = ContextVar("catalogue", default=ENGLISH)


def catalogue_in_use() -> Catalogue:
    """English, unless the caller is inside another's `in_use`."""
    return _in_use.get()


@cache
def entries_of(language: str, subject: str) -> Mapping[str, Wording]:
    """One file of the catalogue. A subject that has no file has no entries."""
    for path in (FOLDER / language).glob("*.toml"):
        if path.stem == subject:
            return tomllib.loads(path.read_text(encoding="utf-8"))
    return {}


@cache
def all_entries(language: str = "en") -> Mapping[str, Wording]:
    """Every wording of a language, by its identifier."""
    subjects = sorted(path.stem for path in (FOLDER / language).glob("*.toml"))
    return {f"{subject}.{name}": entry for subject in subjects for name, entry in entries_of(language, subject).items()}


def placeholders(wording: Wording) -> set[str]:
    """The arguments that a wording needs."""
    texts = [wording] if isinstance(wording, str) else [*wording.values(), "{count}"]
    return {name.lower() for text in texts for name in PLACEHOLDER.findall(text)}
