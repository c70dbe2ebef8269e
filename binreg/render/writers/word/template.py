"""Reading a user's `word_template`. Only what is named here is taken from it, so its text and macros never are."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.oxml.simpletypes import ST_SignedTwipsMeasure
from lxml import etree

from binreg import limits
from binreg.errors import UserError
from binreg.render.writers.word.markup import NAMESPACES
from binreg.render.writers.word.package import new_part

Xml = Any  # an element of lxml

_KEY = ("word_template",)
_LEAST_ROOM = 2880  # twips, or two inches
_PICTURES = ("png", "jpeg", "gif", "tiff", "bmp", "x-emf", "x-wmf", "svg+xml")
# Other fields can fetch a file or run a program. They leave the text that they last showed.
_SAFE_FIELDS = {"PAGE", "NUMPAGES", "SECTIONPAGES", "STYLEREF", "TITLE", "AUTHOR", "DATE", "TIME", "FILENAME"}
# Reviewers' traces, hidden text, and whatever belongs to a part that is left behind.
_UNWANTED = """del moveFrom moveFromRangeStart moveFromRangeEnd moveToRangeStart moveToRangeEnd rPrChange pPrChange
    tblPrChange trPrChange tcPrChange commentRangeStart commentRangeEnd commentReference footnoteReference
    endnoteReference bookmarkStart bookmarkEnd permStart permEnd object altChunk subDoc dataBinding placeholder
    r[w:rPr/w:vanish[not(@w:val='0')]]""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Template:
    """What a template lends."""

    styles: Xml = None
    page: dict[str, int] = field(default_factory=dict)  # its size and margins, in twips
    section: dict[str, str] = field(default_factory=dict)  # the rest of the page setup, as XML by name
    settings: tuple[str, ...] = ()  # the switches that the page setup depends on
    running_heads: dict[tuple[str, str], Part] = field(default_factory=dict)  # by kind, and by the pages they are on
    theme: Part | None = None  # the fonts and colours that styles name
    numbering: Part | None = None  # the lists that styles name


def found(element: Xml, path: str) -> list[Any]:
    """What an XPath finds."""
    return etree.XPath(path, namespaces=NAMESPACES)(element)


def read_template(path: Path) -> Template:
    """From a .docx or .dotx file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORD_TEMPLATE_BYTES:
                cause = f"`{path.name}` unpacks to more than {limits.WORD_TEMPLATE_BYTES:,} bytes."
                raise UserError(cause, "Delete its text and pictures: only its styles and page are used.", key=_KEY)
        return _template(OpcPackage.open(str(path)).main_document_part)
    except UserError:
        raise
    except Exception:  # the errors of zip, XML and python-docx share no class
        fix = "Save it from Word as a Word Document (.docx), without a password."
        raise UserError(f"`{path.name}` cannot be read as a Word document.", fix, key=_KEY) from None


def _template(document: Part) -> Template:
    related = {own.reltype: own.target_part for own in document.rels.values() if not own.is_external}
    body = parse_xml(document.blob)
    sections = found(body, "w:body/w:p/w:pPr/w:sectPr | w:body/w:sectPr")
    heads = {}
    for section in sections:  # each inherits those that it does not replace
        for kind in ("header", "footer"):
            for pages in ("default", "first", "even"):
                for identifier in found(section, f"w:{kind}Reference[@w:type='{pages}']/@r:id"):
                    heads[kind, pages] = _cleaned(document.related_parts[identifier], kind, f"{kind}-{pages}")
    last = sections[-1] if sections else body
    page = {
        etree.QName(value.attrname).localname: ST_SignedTwipsMeasure.convert_from_xml(value).twips
        for value in found(last, "w:pgSz/@w:w | w:pgSz/@w:h | w:pgMar/@w:*")
    }
    for side, margins in (("w", ("left", "right", "gutter")), ("h", ("top", "bottom"))):
        if side in page and page[side] - sum(abs(page.get(margin, 1440)) for margin in margins) < _LEAST_ROOM:
            raise UserError("The template's page leaves under two inches for text.", "Narrow its margins.", key=_KEY)
    setup = found(_without_links(last), "w:pgBorders | w:lnNumType | w:pgNumType | w:titlePg")
    settings = parse_xml(related[RELATION.SETTINGS].blob) if RELATION.SETTINGS in related else body
    switches = found(settings, "(w:mirrorMargins | w:evenAndOddHeaders)[not(@w:val='0' or @w:val='false')]")
    theme, numbering = (related.get(relation) for relation in (RELATION.THEME, RELATION.NUMBERING))
    return Template(
        styles=parse_xml(_cleaned(related[RELATION.STYLES], "styles", "styles").blob),
        page=page,
        section={etree.QName(own).localname: _as_text(own) for own in setup},
        settings=tuple(etree.QName(own).localname for own in switches),
        running_heads=heads,
        theme=theme and _cleaned(theme, "theme", "theme"),
        numbering=numbering and _cleaned(numbering, "numbering", "numbering"),
    )


def _as_text(element: Xml) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)


def _without_links(section: Xml) -> Xml:
    etree.strip_attributes(section, f"{{{NAMESPACES['r']}}}*")
    return section


def _cleaned(part: Part, kind: str, name: str) -> Part:
    """A copy that refers to nothing but its own pictures."""
    xml = parse_xml(part.blob)
    for element in found(xml, " | ".join(f".//w:{unwanted}" for unwanted in _UNWANTED)):
        element.getparent().remove(element)
    etree.strip_tags(xml, qn("w:hyperlink"), qn("w:ins"), qn("w:moveTo"), etree.Comment, etree.PI)
    _freeze_fields(xml)
    pictures = {
        identifier: own
        for identifier, own in part.related_parts.items()
        if own.content_type.removeprefix("image/") in _PICTURES
    }
    for element in found(xml, ".//a:hlinkClick | .//a:hlinkHover"):
        element.getparent().remove(element)
    used = {}
    for link in found(xml, ".//@r:* | .//@*[local-name()='relid' or local-name()='href' or local-name()='src']"):
        if link in pictures:
            used[str(link)] = pictures[link]
        elif drawings := found(link.getparent(), "ancestor::w:r[1][not(.//@r:embed)][..]"):  # a linked picture, a chart
            drawings[0].getparent().remove(drawings[0])
        else:
            del link.getparent().attrib[link.attrname]
    copy = new_part(kind, _as_text(xml), name)
    for number, (identifier, own) in enumerate(used.items()):
        address = PackURI(f"/word/media/{name}-{number}.{own.partname.ext}")
        copy.load_rel(RELATION.IMAGE, Part(address, own.content_type, own.blob), identifier)
    return copy


def _freeze_fields(xml: Xml) -> None:
    for simple in found(xml, ".//w:fldSimple"):
        if not _is_safe(simple.get(qn("w:instr"), "")):
            simple.tag = "frozen"
    open_fields: list[list[Xml]] = [[]]  # the first gathers the pieces that belong to none
    for piece in found(xml, ".//w:fldChar | .//w:instrText"):
        if piece.get(qn("w:fldCharType")) == "begin":
            open_fields.append([])
        open_fields[-1].append(piece)
        if piece.get(qn("w:fldCharType")) == "end" and len(open_fields) > 1:
            pieces = open_fields.pop()
            if not _is_safe("".join(own.text or "" for own in pieces)):
                open_fields[0] += pieces
    for piece in (own for pieces in open_fields for own in pieces):
        piece.getparent().remove(piece)
    etree.strip_tags(xml, "frozen")


def _is_safe(instruction: str) -> bool:
    return instruction.strip().upper().partition(" ")[0] in _SAFE_FIELDS
