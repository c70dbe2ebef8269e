"""The definitions that Word numbers lists by."""

from __future__ import annotations

from docx.opc.part import Part
from docx.oxml import parse_xml
from lxml import etree

from binreg.render.writers.word.markup import root, tag
from binreg.render.writers.word.package import new_part
from binreg.render.writers.word.template import found

STEP = 360  # of each level's indent, in twips
_LEVELS = 9
_BULLETS = "•–·"


class Lists:
    """Each list has a definition of its own, after those of the template, so that it counts from its own start."""

    def __init__(self, inherited: Part | None) -> None:
        self._inherited = inherited
        self._xml = parse_xml(inherited.blob if inherited else root("numbering", ""))
        taken = found(self._xml, "w:num/@w:numId | w:abstractNum/@w:abstractNumId")
        self._first = 1 + max((int(own) for own in taken if own.isdecimal()), default=0)
        self._definitions: list[str] = []

    def new(self, start: int | None, depth: int) -> str:
        """The paragraph property of a new list's items: bullets, or numbers from `start`."""
        depth, levels = min(depth, _LEVELS - 1), []
        for level in range(depth + 1):
            form, text = ("bullet", _BULLETS[level % 3]) if start is None else ("decimal", f"%{level + 1}.")
            indent = tag("pPr", tag("ind", left=STEP * (level + 1), hanging=STEP))
            content = tag("start", val=start or 0) + tag("numFmt", val=form) + tag("lvlText", val=text) + indent
            levels.append(tag("lvl", content, ilvl=level))
        self._definitions.append("".join(levels))
        return tag("numPr", tag("ilvl", val=depth) + tag("numId", val=self._first + len(self._definitions) - 1))

    def part(self) -> Part:
        """numbering.xml, which wants all definitions before their uses."""
        numbered = list(enumerate(self._definitions, self._first))
        added = [tag("abstractNum", levels, abstractNumId=number) for number, levels in numbered]
        added += [tag("num", tag("abstractNumId", val=number), numId=number) for number, _ in numbered]
        place = len(found(self._xml, "w:numPicBullet | w:abstractNum"))
        self._xml[place:place] = list(parse_xml(root("numbering", "".join(added))))
        part = new_part("numbering", etree.tostring(self._xml, encoding="unicode"))
        part.rels.update(self._inherited.rels if self._inherited else {})  # pictures for bullets
        return part
