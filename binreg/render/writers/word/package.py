"""The zip archive that a Word file is."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping

from docx.opc.constants import CONTENT_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part

from binreg.render.text import plain
from binreg.render.writers.word.markup import NAMESPACES, escaped

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_TYPES = {"document": CONTENT_TYPE.WML_DOCUMENT_MAIN, "theme": CONTENT_TYPE.OFC_THEME}
_LONGEST_PROPERTY = 255


def new_part(kind: str, xml: str, name: str = "") -> Part:
    """A file in the archive, such as `footnotes`."""
    usual = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"
    return Part(PackURI(f"/word/{name or kind}.xml"), _TYPES.get(kind, usual), (_DECLARATION + xml).encode())


def relate(source: Part, kind: str, target: Part | str, identifier: str = "") -> None:
    """Lets a part refer to another, or to an address."""
    source.load_rel(f"{NAMESPACES['r']}/{kind}", target, identifier or kind, isinstance(target, str))


def archive(document: Part, facts: Mapping[str, str]) -> bytes:
    """The file. It holds no time, so that the same report gives the same bytes."""
    properties = (
        '<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"'
        ' xmlns:dc="http://purl.org/dc/elements/1.1/">'
        + "".join(f"<{name}>{escaped(plain(text)[:_LONGEST_PROPERTY])}</{name}>" for name, text in facts.items())
        + "</cp:coreProperties>"
    )
    core = Part(PackURI("/docProps/core.xml"), CONTENT_TYPE.OPC_CORE_PROPERTIES, (_DECLARATION + properties).encode())
    package, file, result = OpcPackage(), io.BytesIO(), io.BytesIO()
    package.relate_to(document, RELATION.OFFICE_DOCUMENT)
    package.relate_to(core, RELATION.CORE_PROPERTIES)
    package.save(file)
    with zipfile.ZipFile(file) as dated, zipfile.ZipFile(result, "w") as undated:
        for name in dated.namelist():
            member = zipfile.ZipInfo(name)
            member.create_system = 0  # or it would differ between Windows and the rest
            undated.writestr(member, dated.read(name), zipfile.ZIP_STORED if ".png" in name else zipfile.ZIP_DEFLATED)
    return result.getvalue()
