"""A report's citations, told apart and collapsed as the CSL specification says; citeproc-py does neither."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

from citeproc.source import Name
from citeproc.string import String

from binreg import limits
from binreg.errors import UserError
from binreg.render import document as tree
from binreg.render.citations.bibtex import OTHERS
from binreg.render.citations.style import Style
from binreg.render.citations.syntax import Citation, Cite
from binreg.render.citations.works import Works
from binreg.render.text import NO_BREAK

_ADDRESS = re.compile(r"(https?://[^\s\ufdd0-\ufdd5]*[^\s\ufdd0-\ufdd5.,;])")
_SUFFIXES = [*ascii_lowercase, *map("".join, product(ascii_lowercase, repeat=2))]
_MOST_NAMES = 30  # that are tried, to tell two cites apart


class _Set(NamedTuple):
    """One cite in words."""

    cite: Cite
    names: str
    text: str  # with the names, but without the prefix

    @property
    def is_bare(self) -> bool:
        return not (self.cite.prefix or self.cite.suffix)

    @property
    def without_names(self) -> str:
        return self.text.replace(self.names, "", 1).lstrip(", " + NO_BREAK)


def formatted(
    citations: Sequence[Citation], works: Works, style: str, language: str
) -> tuple[dict[Citation, tree.Inlines], tree.Elements]:
    """Each citation's words, and the list of references. `style` is a built-in style's name or a file's path."""
    keys = list(dict.fromkeys(cite.key for citation in citations for cite in citation.cites))
    if len(keys) > limits.CITED_WORKS:
        raise UserError(f"More than {limits.CITED_WORKS:,} works are cited.", "Split the report.", key=("report",))
    path = Path(style) if Path(style).is_absolute() else Path(__file__).parent / "styles" / f"{style}.csl"
    references = {key: works.reference(key) for key in keys}
    try:
        bibliography = _Bibliography(Style(path, language, references))
        return {own: bibliography.words(own) for own in dict.fromkeys(citations)}, tuple(bibliography.entries())
    except UserError:
        raise
    except Exception as error:  # the library's errors share no class
        cause = f"The style {path.name} cannot be applied to these works ({type(error).__name__}: {error})."
        raise UserError(cause, "Try another style.", key=("citation_style",)) from None


class _Bibliography:
    def __init__(self, style: Style) -> None:
        self._style, self._option = style, style.citation.get
        style.works = {key: style.works[key] for key in style.in_order(style.bibliography, list(style.works))}
        self._numbers = {key: number for number, key in enumerate(style.works, 1)}
        self._least_names = dict.fromkeys(style.works, 0)
        self._changes: dict[str, dict[str, Any]] = {key: {} for key in style.works}
        if self._option("disambiguate-add-givenname") == "true":
            self._add_initials()
        for alike in self._alike(list(style.works)):
            self._tell_apart(alike)

    def entries(self) -> Iterator[tree.CitedWork]:
        for key in self._style.works:
            label, text = self._style.entry(key)
            parts = enumerate(_ADDRESS.split(text))
            content = tuple(tree.Link((part,), part) if index % 2 else part for index, part in parts if part)
            yield tree.CitedWork(content, anchor=self._anchor(key), label=label)

    def words(self, citation: Citation) -> tree.Inlines:
        style, cites = self._style, citation.cites
        if not any(cite.prefix for cite in cites):  # or `see` would move away from the front
            order = style.in_order(style.citation, [cite.key for cite in cites])
            cites = tuple(sorted(cites, key=lambda cite: order.index(cite.key)))
        if citation.is_narrative:
            cites = (cites[0]._replace(hides_author=True),)
        layout, sets = style.citation.layout, list(map(self._set, cites))
        parts = list(self._numbers_collapsed(sets) if style.is_numeric else self._years_collapsed(sets))
        inlines: list[tree.Inline] = [self._in_sentence(sets[0])] if citation.is_narrative else []
        for text, key in [(layout.get("prefix", ""), ""), *parts[1:], (layout.get("suffix", ""), "")]:
            if text:
                text = str(layout.format(text))
                inlines.append(tree.Link((text,), "#" + self._anchor(key)) if key else text)
        return tuple(inlines)

    def _anchor(self, key: str) -> str:
        return f"{tree.WORK_ANCHOR}{self._numbers[key]}"

    def _cite(self, key: str, pages: str = "") -> tuple[str, str]:
        return self._style.cite(key, self._least_names[key], self._changes[key], pages)

    def _set(self, cite: Cite) -> _Set:
        names, text = self._cite(cite.key)
        if not text:
            cause = f"The style gives no words for a citation of `{cite.key}`."
            raise UserError(cause, "Give the work an author or a title, or try another style.", key=("bibliography",))
        pages, rest = cite.pages()
        if pages and (with_pages := self._cite(cite.key, pages)[1]) != text:
            return _Set(cite, names, with_pages + rest)
        # A style that has no room for the pages must not lose them.
        return _Set(cite, names, text + cite.suffix.replace(pages.replace("–", "-"), pages))

    def _in_sentence(self, own: _Set) -> str:
        """A numeric style has no names of its own, and APA's `&` is for parentheses alone."""
        work, style = self._style.works[own.cite.key], self._style
        names = [_family(name) for name in work.get("author", work.get("editor", ()))]
        if own.names:
            words = own.names.replace(" & ", f" {style.and_term} ") if len(names) > 1 else own.names
        elif len(names) > 2 or OTHERS in names:
            words = f"{names[0]} {style.et_al}"
        else:
            words = f" {style.and_term} ".join(names) or str(work.get("title", ""))
        return words if style.citation.layout.get("vertical-align") == "sup" else words + " "

    def _years_collapsed(self, sets: list[_Set]) -> Iterator[tuple[str, str]]:
        """A delimiter and then a cite with its key, in turn: `Smith 2019, 2020; Wu 2018`."""
        delimiter = self._style.citation.layout.get("delimiter", "; ")
        for before, own in zip([None, *sets], sets, strict=False):
            follows = before and own.names and own.names == before.names and not own.cite.prefix
            if before and follows and self._option("collapse", "").startswith("year"):
                yield delimiter if before.cite.suffix else self._option("cite-group-delimiter", ", "), ""
                yield own.without_names, own.cite.key
            else:
                has_words = own.cite.prefix or (before and before.cite.suffix)
                yield "; " if has_words and delimiter == "," else delimiter, ""
                yield own.cite.prefix + (own.without_names if own.cite.hides_author else own.text), own.cite.key

    def _numbers_collapsed(self, sets: list[_Set]) -> Iterator[tuple[str, str]]:
        """The same, with three or more numbers in a row as a range: `1,3–5`."""

        def run_of(numbered: tuple[int, _Set]) -> object:
            index, own = numbered
            collapses = own.is_bare and self._option("collapse") == "citation-number"
            return self._numbers[own.cite.key] - index if collapses else own

        for _, members in groupby(enumerate(sets), run_of):
            run = [own for _, own in members]
            yield from self._years_collapsed(run[:1] if len(run) > 2 else run)
            if len(run) > 2:
                yield from [("–", ""), (run[-1].text, run[-1].cite.key)]

    def _alike(self, keys: list[str]) -> list[list[str]]:
        groups: dict[str, list[str]] = {}
        for key in keys:
            groups.setdefault(self._cite(key)[1], []).append(key)
        return [group for group in groups.values() if len(group) > 1]

    def _add_initials(self) -> None:
        """To first authors who share a family name."""
        namesakes: dict[str, dict[str, str]] = {}
        for key, work in self._style.works.items():
            if "author" in work and (given := work["author"][0].get("given")):
                initials = re.sub(r"(\w)[\w’]*\.? ?", r"\1. ", given).replace(" -", "-")
                namesakes.setdefault(_family(work["author"][0]), {})[key] = initials
        for family, people in namesakes.items():
            longest = max(people.values(), key=len)
            if not all(map(longest.startswith, people.values())):  # J. and J. M. are most likely one person
                for key, initials in people.items():
                    first = Name(family=String(initials + family))
                    self._changes[key]["author"] = [first, *self._style.works[key]["author"][1:]]

    def _tell_apart(self, keys: list[str], shown: int = 1) -> None:
        """By as few more names as help, and then by a letter after the year."""
        most = max(len(self._style.works[key].get("author", ())) for key in keys)
        authors = {tuple(map(_family, self._style.works[key].get("author", ()))) for key in keys}
        if self._option("disambiguate-add-names") == "true" and len(authors) > 1:
            before = self._least_names[keys[0]]
            for count in range(shown + 1, min(most, _MOST_NAMES) + 1):
                self._least_names |= dict.fromkeys(keys, count)
                if (groups := self._alike(keys)) != [keys]:
                    for group in groups:
                        self._tell_apart(group, count)
                    return
            self._least_names |= dict.fromkeys(keys, before)
        if self._option("disambiguate-add-year-suffix") == "true":
            for key, suffix in zip(keys, _SUFFIXES, strict=False):
                self._style.works[key]["year_suffix"] = String(suffix)


def _family(name: Name) -> str:
    return " ".join(str(name[part]) for part in ("non-dropping-particle", "family") if part in name)
