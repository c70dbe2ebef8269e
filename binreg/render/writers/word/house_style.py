"""The styles, page and running heads of a Word file: binreg's own, under those of the user's `word_template`."""

from __future__ import annotations

import re
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.text.parfmt import ParagraphFormat

from binreg.render.writers.word.markup import TWIPS, field, paragraph, root, tag
from binreg.render.writers.word.package import new_part
from binreg.render.writers.word.template import Template, Xml, found, read_template
from binreg.render.writers.word.theme import themed_styles
from binreg.spec.report import Presentation

_STYLES = Path(__file__).with_name("styles.xml")
_PAPERS = {"a4": (11906, 16838), "letter": (12240, 15840)}  # in twips
_MARGINS = {"top": 1440, "right": 1440, "bottom": 1440, "left": 1440, "header": 720, "footer": 720, "gutter": 0}
_STYLE_USE = re.compile(r'(<w:(?:pStyle|rStyle|tblStyle) w:val=")(\w+)')
_RUNNING_TEXT = ("BodyText", "Abstract", "ListBullet", "ListNumber", "ListContinue", "Quote", "Bibliography")
_VALUE, _ID = qn("w:val"), qn("w:styleId")


class HouseStyle:
    """One serves all the Word files of a report."""

    def __init__(self, presentation: Presentation) -> None:
        path, submission = presentation.word_template, presentation.submission
        self.language = presentation.language
        self.template = read_template(Path(path)) if path else Template()
        if submission.blinded:  # a running head or a letterhead may name the authors
            self.template = replace(self.template, running_heads={}, settings=())
        ours = parse_xml(themed_styles(_STYLES.read_text("utf-8"), presentation.theme).encode())
        self.styles = ours if self.template.styles is None else self.template.styles
        self._identifiers = {} if self.styles is ours else _add_missing(ours, self.styles)
        _set_language(self.styles, self.language)
        for identifier in _RUNNING_TEXT if submission.double_spacing else ():
            style = self.styles.get_by_id(self._identifiers.get(identifier, identifier))
            ParagraphFormat(style).line_spacing = 2
        self.theme = self.template.theme or docx.Document().part.part_related_by(RELATION.THEME)
        self.widening = 1.12 if path or presentation.theme.faces else 1.0  # a house font may be as wide as Arial
        sizes = self.inherited("TableText", "w:rPr/w:sz/@w:val") + found(self.styles, "w:docDefaults//w:sz/@w:val")
        self.table_size = next((int(size) / 2 for size in sizes if size.isdecimal() and int(size)), 10)
        width, height = _PAPERS[presentation.paper]
        self._page = {"w": width, "h": height} | _MARGINS | self.template.page
        self.running_heads = self.template.running_heads or {("footer", "default"): self._page_numbers()}

    def room(self, sideways: bool = False) -> tuple[float, float]:
        """The width and height of the text, in points."""
        page, (width, height) = self._page, self._size(sideways)
        across = width - page["left"] - page["right"] - page["gutter"]
        return across / TWIPS, (height - abs(page["top"]) - abs(page["bottom"])) / TWIPS

    def section(self, sideways: bool, is_first: bool, numbers_lines: bool) -> str:
        """The page setup that closes a section. Later ones inherit the running heads, and number on."""
        width, height = self._size(sideways)
        heads = [f'<w:{kind}Reference w:type="{pages}" r:id="{kind}-{pages}"/>' for kind, pages in self.running_heads]
        own = self.template.section
        parts = [
            *(heads if is_first else ()),
            tag("pgSz", w=width, h=height, orient="landscape" if width > height else None),
            tag("pgMar", **{side: self._page[side] for side in _MARGINS}),
            own.get("pgBorders", ""),
            tag("lnNumType", countBy=1, restart="continuous") if numbers_lines else own.get("lnNumType", ""),
            own.get("pgNumType", "") if is_first else re.sub(r' w:start="\d+"', "", own.get("pgNumType", "")),
            own.get("titlePg", "") if is_first else "",
        ]
        return tag("sectPr", "".join(parts))

    def restyled(self, xml: str) -> str:
        """With the template's identifiers of styles, which Word translates: `berschrift1` is `heading 1`."""
        return _STYLE_USE.sub(lambda use: use[1] + self._identifiers.get(use[2], use[2]), xml)

    def inherited(self, identifier: str, path: str) -> list[Any]:
        """What an XPath finds in one of our styles, and then in those that it is based on."""
        styles = {style.get(_ID): style for style in found(self.styles, "w:style")}
        identifier, values = self._identifiers.get(identifier, identifier), []
        while (style := styles.pop(identifier, None)) is not None:
            values += found(style, path)
            identifier = "".join(found(style, "w:basedOn/@w:val"))
        return values

    def _size(self, sideways: bool) -> tuple[int, int]:
        size = self._page["w"], self._page["h"]
        return (max(size), min(size)) if sideways else size

    def _page_numbers(self) -> Part:
        return new_part("footer", self.restyled(root("ftr", paragraph("Footer", field("PAGE", "1")))))


def _name(style: Xml) -> str:
    return "".join(found(style, "w:name/@w:val")).casefold()


def _add_missing(ours: Xml, theirs: Xml) -> dict[str, str]:
    """Adds the styles that the template lacks, and returns the identifier that each of ours has there."""
    known = {_name(style): style.get(_ID, "") for style in found(theirs, "w:style")}
    known = {name: identifier for name, identifier in known.items() if re.fullmatch(r"[\w.-]+", identifier)}
    identifiers = {}
    for style in found(ours, "w:style"):
        own = style.get(_ID)
        identifiers[own] = known.get(_name(style), f"{own}Binreg" if own in known.values() else own)
    for style in found(ours, "w:style"):
        if _name(style) not in known:
            added = deepcopy(style)
            added.set(_ID, identifiers[style.get(_ID)])
            for relation in found(added, "w:basedOn | w:next"):
                relation.set(_VALUE, identifiers[relation.get(_VALUE)])
            if _name(style) == "caption label" and "caption" in known:  # Word takes bold within bold to be plain
                added.remove(added.find(qn("w:rPr")))
            theirs.append(added)
    return identifiers


def _set_language(styles: Xml, language: str) -> None:
    """For spelling and screen readers. A template's variety of the language stays, such as `en-GB`."""
    for stated in found(styles, ".//w:lang[@w:val]"):
        if stated.get(_VALUE).split("-")[0] != language:
            stated.set(_VALUE, language)
    for defaults in found(styles, "w:docDefaults/w:rPrDefault/w:rPr[not(w:lang)]"):
        defaults.append(defaults.makeelement(qn("w:lang"), {_VALUE: language}))
