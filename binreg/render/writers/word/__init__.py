"""The report, and each of its tables, as a Word file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from lxml import etree

from binreg.render.document import Report
from binreg.render.table import Table
from binreg.render.theming import logo_of
from binreg.render.wording import say
from binreg.render.writers.base import Writer
from binreg.render.writers.word.body import Block, Body, Place
from binreg.render.writers.word.house_style import HouseStyle
from binreg.render.writers.word.markup import paragraph, root, run, runs, tag
from binreg.render.writers.word.package import archive, new_part, relate
from binreg.render.writers.word.theme import font_table, logo_paragraph
from binreg.spec.report import Presentation

_SEPARATORS = {-1: "separator", 0: "continuationSeparator"}  # the rules above footnotes, which count as footnotes
_CURRENT_WORD = tag("compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15)


class WordWriter(Writer):
    """Files of named styles, fields and native tables, which an editor can go on working in."""

    def __init__(self, presentation: Presentation, templates: Path | None = None) -> None:
        super().__init__(presentation, templates)
        self._house = HouseStyle(presentation)

    def report(self, report: Report) -> bytes:
        body = Body(self._house, report)
        logo = logo_paragraph(logo_of(self.presentation.theme, self.presentation.submission.blinded), body.pictures)
        blocks = [Block(logo + "".join(_front_matter(report, body))), *body.blocks(report.body)]
        blocks.append(
            Block("".join(_provenance(report)), next((own.sideways for own in blocks[::-1] if own.xml), False))
        )
        content = self._in_sections(blocks, self.presentation.submission.line_numbers)
        properties = {
            "dc:title": report.name,
            "dc:creator": "; ".join(report.authors),
            "cp:keywords": ", ".join(report.keywords),
        }
        return self._file(body, content, properties)

    def table(self, table: Table) -> bytes:
        body = Body(self._house)
        return self._file(body, self._in_sections(body.blocks((table,))), {"dc:title": table.title})

    def _file(self, body: Body, content: str, properties: dict[str, str]) -> bytes:
        """The main part, with all that it refers to."""
        house = self._house
        document = new_part("document", house.restyled(root("document", tag("body", content))))
        notes = [
            tag("footnote", paragraph("FootnoteText", run(tag(kind))), type=kind, id=number)
            for number, kind in _SEPARATORS.items()
        ]
        notes += [tag("footnote", content, id=number) for number, content in body.footnotes.items()]
        footnotes = new_part("footnotes", house.restyled(root("footnotes", "".join(notes))))
        settings = [
            tag("embedTrueTypeFonts") if self.presentation.theme.faces else "",
            *map(tag, house.template.settings),
            tag("footnotePr", "".join(tag("footnote", id=number) for number in _SEPARATORS)),
            tag("compat", _CURRENT_WORD),
            '<m:mathPr><m:mathFont m:val="Cambria Math"/></m:mathPr>',
        ]
        relate(document, "styles", new_part("styles", etree.tostring(house.styles, encoding="unicode")))
        relate(document, "settings", new_part("settings", root("settings", "".join(settings))))
        relate(document, "numbering", body.lists.part())
        relate(document, "footnotes", footnotes)
        relate(document, "theme", house.theme)
        relate(document, "fontTable", font_table(self.presentation.theme, (document.blob + footnotes.blob).decode()))
        for (kind, pages), part in house.running_heads.items():
            relate(document, kind, part, f"{kind}-{pages}")
        for identifier, picture in body.pictures.items():
            relate(document, "image", picture, identifier)
        for address, identifier in body.links.items():
            for part in (document, footnotes):
                relate(part, "hyperlink", address, identifier)
        return archive(document, properties | {"dc:language": house.language})

    def _in_sections(self, blocks: list[Block], numbers_lines: bool = False) -> str:
        """A section ends where the page turns. Its setup stands in its last paragraph, or at the file's end."""
        written = [block for block in blocks if block.xml] or [Block(paragraph("BodyText"))]
        sections = [
            ("".join(block.xml for block in group), self._house.section(sideways, not index, numbers_lines))
            for index, (sideways, group) in enumerate(groupby(written, lambda block: block.sideways))
        ]
        closed = [f"{setup}</w:pPr>".join(xml.rsplit("</w:pPr>", 1)) for xml, setup in sections[:-1]]
        return "".join([*closed, *sections[-1]])


def _front_matter(report: Report, body: Body) -> Iterator[str]:
    lines = [("Title", report.title), ("Subtitle", report.subtitle), ("Author", ", ".join(report.byline))]
    lines += [*(("Affiliation", note) for note in report.author_notes), ("Date", report.date)]
    yield from (paragraph(style, runs(text)) for style, text in lines if text)
    if report.abstract:
        yield paragraph("AbstractTitle", runs(say("report.abstract")))
        yield body.elements(report.abstract, Place().within("Abstract"))
    yield from (paragraph("Keywords", runs(line)) for line in report.subject_lines)


def _provenance(report: Report) -> Iterator[str]:
    if report.provenance:
        yield paragraph("ProvenanceTitle", runs(say("report.provenance")))
    for index, (heading, text) in enumerate(report.provenance, 1):
        yield paragraph("Provenance", runs(heading) + run("<w:tab/>") + runs(text), keep=index < len(report.provenance))
