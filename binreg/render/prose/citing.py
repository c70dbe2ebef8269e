"""The citations of a report's prose, titles and notes, in the order in which a reader meets them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from markdown_it.token import Token

from binreg.errors import UserError, shorten, suggest
from binreg.render import document as tree
from binreg.render.citations.syntax import Citation, citations_in
from binreg.render.prose.live import LiveProse
from binreg.render.prose.markdown import typeset
from binreg.render.prose.slots import Exhibit, ProseError
from binreg.render.table import Table
from binreg.render.text import italic

Captioned = TypeVar("Captioned", bound=Table | tree.DrawnFigure)


class Citing:
    """Without a bibliography it does nothing, and loads no library."""

    def __init__(self, live: LiveProse) -> None:
        spec = live.spec
        self._spec, self._slots, self._live = spec, live.slots, live
        self._citations: list[Citation] = []
        self._tokens: list[Token] = []
        self._words: dict[Citation, tree.Inlines] = {}
        self.references: tree.Elements = ()
        if spec.document.bibliography:
            from binreg.render.citations.works import Works

            self._works = Works(spec.source.files["bibliography"])

    def gather(self, tokens: list[Token]) -> None:
        """Goes through one text. A footnote's citations count where its mark stands."""
        starts = [index for index, token in enumerate(tokens) if token.type == "footnote_open"]
        footnotes = [tokens[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]

        def visit(own: Sequence[Token]) -> None:
            for token in own:
                if token.type == "citation":
                    token.meta["citation"] = self._add(token.meta["citation"])
                    self._tokens.append(token)
                elif token.type == "footnote_ref":
                    footnote, footnotes[token.meta["id"]] = footnotes[token.meta["id"]], []
                    visit(footnote)
                elif token.type == "inline" and isinstance(exhibit := self._slots.sole_value(token.content), Exhibit):
                    self._gather_from(exhibit)
                visit(token.children or ())

        visit(tokens)

    def format(self) -> None:
        """Gives each citation's token its `words`, and makes the list of references."""
        if self._citations:
            from binreg.render.citations.bibliography import formatted

            document = self._spec.document
            style = str(self._spec.source.files.get("citation_style", document.citation_style))
            self._words, self.references = formatted(self._citations, self._works, style, document.language)
        for token in self._tokens:
            token.meta["words"] = self._words[token.meta["citation"]]

    def in_captions(self, exhibit: Captioned) -> Captioned:
        """With the citations in its title and notes worded. An `@` that comes from the data stays as it is."""

        def worded(text: str) -> str:
            for start, citation in reversed(list(citations_in(text))):
                if words := self._words.get(self._typeset(citation)):
                    text = text[:start] + tree.text_of(words) + text[start + len(citation.typed) :]
            return text

        if not self._words:
            return exhibit
        return replace(exhibit, title=worded(exhibit.title), notes=tuple(map(worded, exhibit.notes)))

    def _gather_from(self, exhibit: Exhibit) -> None:
        if exhibit.kind == "table":
            texts = [own for own in self._spec.document.tables[exhibit.name].live_texts() if own[0][0] != "rows"]
        else:
            figure = self._spec.document.figures[exhibit.name]
            texts = [(("title",), figure.title or ""), *((("notes",), note) for note in figure.notes or ())]
        for key, text in texts:
            path = (f"{exhibit.kind}s", exhibit.name, *key)
            try:  # as printed, so that a work which an `if` leaves out is not listed
                for _, citation in citations_in(self._live.short_text(path, text)):
                    self._add(citation)
            except ProseError as error:
                raise UserError.of([replace(error.problems[0], key=path)]) from None

    def _add(self, citation: Citation) -> Citation:
        for cite in citation.cites:
            if cite.key not in self._works.entries:
                fix = suggest(cite.key, self._works.entries, "keys") + " A plain at sign is written `\\@`."
                if cite.key in self._slots.parts or any(cite.key == own.name for own in self._slots.numbers):
                    fix = f'To refer to a part of the report, write `{{{{ ref("{cite.key}") }}}}`.'
                raise ProseError(f"The bibliography has no work `{shorten(cite.key)}`.", fix, "@" + cite.key)
        self._citations.append(self._typeset(citation))
        return self._citations[-1]

    def _typeset(self, citation: Citation) -> Citation:
        """The words around a key may hold live values, dashes and emphasis."""

        def words(text: str) -> str:
            return self._slots.text(re.sub(r"\*([^*]+)\*", lambda found: italic(found[1]), typeset(text)))

        cites = tuple(cite._replace(prefix=words(cite.prefix), suffix=words(cite.suffix)) for cite in citation.cites)
        return citation._replace(cites=cites)
