"""A report's abstract and body, from Jinja through Markdown to the document tree."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from markdown_it.token import Token

from binreg.errors import UserError
from binreg.render.document import Element, Elements
from binreg.render.labels import Labels
from binreg.render.prose import outline
from binreg.render.prose.citing import Citing
from binreg.render.prose.live import LiveProse, at_spec_line
from binreg.render.prose.markdown import MarkdownReader, parsed, top_heading
from binreg.render.prose.numbering import Numbering
from binreg.render.prose.slots import Exhibit, Mention, ProseError
from binreg.results import ModelResult

_APPENDIX = re.compile(r"^```.*?^```|^(#{1,6} [^\n]*\.appendix\b[^\n{]*\})", re.MULTILINE | re.DOTALL)


class Texts:
    """Once it is made, every live value is in a slot, and every exhibit, section and equation has its number."""

    def __init__(self, live: LiveProse, labels: Labels, results: Mapping[str, ModelResult]) -> None:
        self._spec, self._slots = spec, slots = live.spec, live.slots
        self._live = live
        self.unplaced: list[Exhibit] = []  # by the author's prose
        abstract = live.markdown("abstract")
        if slots.numbers:
            raise UserError("The abstract cannot hold a table or figure.", "Move it to `report`.", key=("abstract",))
        if body := live.markdown("report").strip("\n"):
            placed = len(slots.numbers)
            end = next((found.start() for found in _APPENDIX.finditer(body) if found[1]), len(body))
            body = body[:end] + outline.further_exhibits(spec, slots, top_heading(body)) + body[end:]
            self.unplaced = list(slots.numbers)[placed:]
        else:
            body = outline.whole_report(spec, slots, labels, results)
        self._tokens: dict[str, list[Token]] = {}
        numbering = Numbering(slots, spec.document.number_sections)
        for key, markdown in (("abstract", abstract), ("report", body)):
            with self._locating(key):
                self._tokens[key] = parsed(markdown, bool(spec.document.bibliography))
                numbering.count(self._tokens[key], is_abstract=key == "abstract")
        if results:  # without them, an `if` may have left the part out
            self._check_mentions()

    def cite(self) -> Citing:
        """Words the citations, which must come before `read`."""
        citing = Citing(self._live)
        for key, tokens in self._tokens.items() if self._spec.document.bibliography else ():
            with self._locating(key):
                citing.gather(tokens)
        citing.format()
        return citing

    def read(self, exhibits: Mapping[Exhibit, Element]) -> tuple[Elements, Elements, tuple[Elements, ...]]:
        """The abstract, the body and the footnotes. An exhibit that is not among `exhibits` is left out."""
        reader = MarkdownReader(self._slots, exhibits)
        with self._locating("abstract"):
            abstract = reader.read(self._tokens["abstract"])
        with self._locating("report"):
            body = reader.read(self._tokens["report"])
        return abstract, body, tuple(reader.footnotes)

    def _check_mentions(self) -> None:
        for value in self._slots.values:
            if isinstance(value, Mention) and isinstance(name := value.target, str) and name not in self._slots.parts:
                cause = f"`{name}` is referred to, but names no section or equation in this build."
                fix = "Put the name at the end of a heading, or after an equation's `$$`, outside any `if`."
                with self._locating("report"):
                    raise ProseError(cause, fix, "#" + name)

    @contextmanager
    def _locating(self, key: str) -> Iterator[None]:
        try:
            yield
        except ProseError as error:
            source = getattr(self._spec.document, key) or ""
            found = re.search(re.escape(error.needle) + r"(?!\w)", source)  # a whole word, if there is one
            start = found.start() if found else source.find(error.needle)
            line = source.count("\n", 0, start) + 1 if start >= 0 else None
            problem = replace(error.problems[0], line=line)
            raise UserError.of([at_spec_line(self._spec, (key,), source, problem)]) from None
