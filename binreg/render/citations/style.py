"""A CSL style, as citeproc-py applies it to one work at a time."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from citeproc import CitationItem, CitationStylesStyle, Locator
from citeproc.model import Parent
from citeproc.string import String

from binreg import limits
from binreg.errors import UserError
from binreg.render.citations.bibtex import OTHERS
from binreg.render.citations.elements import Variables, mend
from binreg.render.citations.works import WHOLE_RANGE
from binreg.render.text import TextStyle, plain, styled
from binreg.spec.source import read_text

_LOCALES = {"en": "en-US", "es": "es-ES", "de": "de-DE", "fr": "fr-FR", "pt": "pt-BR"}
_CLOSERS = "\ufdd5*"  # the ends of styles, which punctuation looks through


def _styled(style: TextStyle, text: object) -> String:
    return String(styled(str(text), style))


_FORMATTER = SimpleNamespace(
    **dict.fromkeys(["preformat", "Light", "Underline", "SmallCaps"], String),
    **dict.fromkeys(["Italic", "Oblique"], partial(_styled, "italic")),
    Bold=partial(_styled, "bold"),
    Superscript=partial(_styled, "sup"),
    Subscript=partial(_styled, "sub"),
)


class Style:
    """`works` are in the order of their numbers."""

    def __init__(self, path: Path, language: str, works: dict[str, dict[str, Any]]) -> None:
        self.works = works
        self._root = root = _read(path, language)
        self.citation, self.bibliography = root.citation, root.bibliography
        self.citation.cites = []
        self.and_term, self.et_al = (str(root.get_single_term(name)) for name in ("and", "et-al"))
        self.is_numeric = bool(root.xpath_search("//cs:*[@variable='citation-number'][not(self::cs:key)]"))
        self._places_suffix = bool(root.xpath_search("//cs:text[@variable='year-suffix']"))

    def in_order(self, part: Any, keys: Sequence[str]) -> list[str]:
        """By the sort keys of the `citation` or `bibliography`, whatever the case, accents and punctuation."""
        ordered, layout = list(keys), part.layout
        for rule in reversed(part.xpath_search("cs:sort/cs:key") if len(keys) > 1 else []):
            values = rule.sort_keys([self._item(key) for key in ordered], layout)
            known = {key: _for_sorting(str(value)) for key, value in zip(ordered, values, strict=True) if value}
            last = [key for key in ordered if key not in known]
            ordered.sort(key=lambda key: known.get(key, ""), reverse=rule.get("sort") == "descending")
            ordered = [key for key in ordered if key in known] + last
        return ordered

    def cite(self, key: str, least_names: int, changes: Mapping[str, Any], pages: str = "") -> tuple[str, str]:
        """The names, and the whole cite. `changes` replace the work's variables."""
        usual, item = dict(self.citation.attrib), self._item(key, changes)
        self.citation.set("et-al-use-first", str(max(least_names, int(self.citation.get_option("et-al-use-first")))))
        if least_names >= len(self.works[key].get("author", ())) > 0:
            self.citation.set("et-al-min", "0")
        if pages:
            item.locator, item.reference["locator"] = Locator("page", pages), String(pages)
        text = self._rendered(list(self.citation.layout), item)
        self.citation.attrib.clear()
        self.citation.attrib.update(usual)
        return self._finished(item.reference.names), text

    def entry(self, key: str) -> tuple[str, str]:
        """The label that hangs before the work in the list of references, if any, and the rest."""
        layout, item = self.bibliography.layout, self._item(key)
        hanging = 1 if self.bibliography.get("second-field-align") and len(layout) > 1 else 0
        text = self._rendered(layout[hanging:], item) + layout.get("suffix", "")
        return self._rendered(layout[:1], item).strip() if hanging else "", self._punctuated(text).strip()

    def _item(self, key: str, changes: Mapping[str, Any] = {}) -> CitationItem:
        item, source = CitationItem(key), {key: Variables(self.works[key] | dict(changes))}
        item.key = key  # in its own case
        number = String(list(self.works).index(key) + 1)
        source[key].update({"citation-number": number, "citation_number": number})
        bibliography = SimpleNamespace(source=source, keys=list(self.works), formatter=_FORMATTER)
        item.citation = SimpleNamespace(bibliography=bibliography)
        return item

    def _rendered(self, elements: Sequence[Any], item: CitationItem) -> str:
        layout = elements[0].getparent()
        layout.repressed = {}
        text = str(Parent.render_children(SimpleNamespace(iterchildren=lambda: iter(elements)), item) or "")
        if not self._places_suffix and (suffix := item.reference.get("year_suffix")):
            year = item.reference.get("issued", {}).get("year")
            text = text.replace(str(year), f"{year}{suffix}", 1) if str(year) in text else f"{text}-{suffix}"
        return self._finished(text)

    def _finished(self, text: str) -> str:
        text = re.sub(f"(?:(?:&|{re.escape(self.and_term)}) )?{OTHERS}", self.et_al, text)
        return self._punctuated(text.replace(WHOLE_RANGE, "–"))

    def _punctuated(self, text: str) -> str:
        """No stop follows another, and American usage puts stops and commas inside quotation marks."""
        if self._root.get_locale_option("punctuation-in-quote") == "true":
            text = re.sub(f"”({_CLOSERS})([.,])", r"\2”\1", text)
        return re.sub(rf"((?:(?<!\.)\.|[?!]){_CLOSERS}”?{_CLOSERS})\.(?!\.)", r"\1", text)


def _read(path: Path, language: str) -> Any:
    text = read_text(path, limits.CITATION_STYLE_BYTES)
    if "<!DOCTYPE" in text:  # its entities could name other files
        raise UserError("A citation style cannot have a DOCTYPE.", "Remove it.", file=str(path))
    own = re.search(rf'default-locale="({language}-[A-Z]+)"', text)
    try:
        style = CitationStylesStyle(BytesIO(text.encode()), own[1] if own else _LOCALES[language], validate=False)
    except (SyntaxError, TypeError) as error:
        line = getattr(error, "lineno", None)
        raise UserError("This is not a CSL style.", "Download it again.", file=str(path), line=line) from None
    root = style.root
    for parent in root.xpath_search("cs:info/cs:link[@rel='independent-parent']/@href"):
        raise UserError("This style only points to another.", f"Use that one: {parent}", file=str(path))
    if root.get("class") == "note" or root.citation is None or root.bibliography is None:
        cause = "This style cites in footnotes, or has no list of references."
        raise UserError(cause, "Choose an author-date or a numeric style.", file=str(path))
    if language != "en":
        root.locales.pop()  # English, whose `3rd` would come before the language's own rule for ordinals
    mend(style)
    root.formatter = _FORMATTER
    root.set("default-locale", language)  # only English titles take capitals
    return root


def _for_sorting(text: str) -> str:
    letters = unicodedata.normalize("NFKD", plain(text).casefold()).translate(str.maketrans("øłđıæ", "oldia"))
    words = re.sub(r"[^\w\s,]", "", letters).strip().replace(",", "\t")  # a name ends before a longer one goes on
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), words)
