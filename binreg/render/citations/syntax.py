"""Citations as pandoc writes them: `[see @a, p. 3; @b]`, `[-@a]`, `@a` and `@a [p. 3]`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_KEY = r"(?<![\w/\\@.])@(?:\{(?P<braced>[^{}\s]{1,200})\}|(?P<key>\w+(?:[:.#$%&+?<>~/-]\w+)*))"
_CITE = re.compile(rf"(?P<prefix>.*?)(?P<minus>-?){_KEY}(?P<suffix>.*)", re.DOTALL)
_BRACKETED = re.compile(r"\[([^\[\]]{2,2000})\](?!\()")
_NARRATIVE = re.compile(rf"{_KEY}(?: ?\[(?P<suffix>[^\[\]@^]{{1,200}})\](?!\())?")
_PAGES = re.compile(r",?\s*(?:pp?\.|pages?|S\.)?\s*(\d+(?:(?:[-–]+|, ?)\d+)*)(?![\w%]|\.\d)")


class Cite(NamedTuple):
    """One work in a citation."""

    key: str
    prefix: str = ""
    suffix: str = ""  # all that follows the key
    hides_author: bool = False

    def pages(self) -> tuple[str, str]:
        """The pages that the suffix starts with, if any, and the rest of it."""
        found = _PAGES.match(self.suffix)
        return (re.sub("[-–]+", "–", found[1]), self.suffix[found.end() :]) if found else ("", self.suffix)


class Citation(NamedTuple):
    """One pair of brackets, or one work whose authors are part of the sentence."""

    typed: str
    cites: tuple[Cite, ...]
    is_narrative: bool = False


def citation_at(text: str, start: int, end: int) -> Citation | None:
    """The citation that starts there, if one does."""
    if found := _NARRATIVE.match(text, start, end):
        suffix = f", {found['suffix']}" if found["suffix"] else ""
        return Citation(found[0], (Cite(found["key"] or found["braced"], suffix=suffix),), is_narrative=True)
    if not (found := _BRACKETED.match(text, start, end)):
        return None
    cites = []
    for part in found[1].split(";"):
        if not (own := _CITE.fullmatch(" ".join(part.split()))) or _CITE.match(own["suffix"]):
            return None
        cites.append(Cite(own["key"] or own["braced"], own["prefix"], own["suffix"], bool(own["minus"])))
    return Citation(found[0], tuple(cites))


def citations_in(text: str) -> Iterator[tuple[int, Citation]]:
    """Those in text that is not Markdown, each with its position."""
    end = 0
    for opening in re.finditer(r"[\[@]", text):
        if opening.start() >= end and (citation := citation_at(text, opening.start(), len(text))):
            yield opening.start(), citation
            end = opening.start() + len(citation.typed)
