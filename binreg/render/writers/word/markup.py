"""The small pieces of WordprocessingML. Text is escaped here and nowhere else."""

from __future__ import annotations

import re
from html import escape
from typing import NamedTuple

from binreg.render.text import flat_spans, literal

TWIPS = 20  # in a point
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "r": f"{_OFFICE}/relationships",
    "m": f"{_OFFICE}/math",
    "a": f"{_DRAWING}/main",
    "pic": f"{_DRAWING}/picture",
    "wp": f"{_DRAWING}/wordprocessingDrawing",
}
_RUN_STYLES = {"bold": "<w:b/>", "italic": "<w:i/>"}
_SCRIPTS = {"sup": "superscript", "sub": "subscript"}


class Look(NamedTuple):
    """How a run differs from its paragraph."""

    style: str = ""  # a character style
    marks: tuple[str, ...] = ()  # as in styled text
    size: float = 0  # in points


PLAIN = Look()


def escaped(text: str) -> str:
    """Plain text for an element or an attribute. XML cannot hold control characters at all."""
    return escape(literal(text))


def tag(name: str, content: str = "", /, **attributes: object) -> str:
    """An element of Word's own namespace, without the attributes that are None."""
    given = "".join(f' w:{key}="{escaped(str(value))}"' for key, value in attributes.items() if value is not None)
    return f"<w:{name}{given}>{content}</w:{name}>" if content else f"<w:{name}{given}/>"


def root(name: str, content: str) -> str:
    """The outermost element of a part."""
    declared = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    return f"<w:{name} {declared}>{content}</w:{name}>"


def paragraph(style: str, content: str = "", layout: str = "", keep: bool = False) -> str:
    """`layout` is what differs from the style, in the schema's order. `keep` holds it to the next paragraph."""
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{"<w:keepNext/>" * keep}{layout}</w:pPr>{content}</w:p>'


def on_new_page(xml: str) -> str:
    """Its first paragraph starts a page. Unlike a break of its own, this can leave no page blank."""
    return re.sub(r"<w:pStyle [^>]*>(<w:keepNext/>)?", r"\g<0><w:pageBreakBefore/>", xml, count=1)


def run(content: str, look: Look = PLAIN) -> str:
    """A run around elements such as a picture or a line break."""
    properties = tag("rStyle", val=look.style) if look.style else ""
    properties += "".join(element for mark, element in _RUN_STYLES.items() if mark in look.marks)
    if look.size:
        properties += tag("sz", val=round(2 * look.size))
    if scripts := [_SCRIPTS[mark] for mark in look.marks if mark in _SCRIPTS]:
        properties += tag("vertAlign", val=scripts[-1])
    return f"<w:r>{properties and tag('rPr', properties)}{content}</w:r>"


def runs(text: str, look: Look = PLAIN) -> str:
    """Styled text. The maths of a label stays in the label's font."""
    return "".join(
        run(f'<w:t xml:space="preserve">{escaped(span.text)}</w:t>', look._replace(marks=look.marks + span.styles))
        for span in flat_spans(text)
    )


def field(instruction: str, value: str, look: Look = PLAIN) -> str:
    """A field with the value that Word would give it, so that nothing needs updating."""
    begin, separate, end = (run(tag("fldChar", fldCharType=kind), look) for kind in ("begin", "separate", "end"))
    code = run(f'<w:instrText xml:space="preserve"> {instruction} </w:instrText>', look)
    return begin + code + separate + runs(value, look) + end


def picture(relationship: str, number: int, name: str, alt: str, width: float, height: float) -> str:
    """A picture that stands in the line. Its size is in points."""
    size = f'cx="{round(12700 * width)}" cy="{round(12700 * height)}"'
    described = f'id="{number}" name="{escaped(name)}" descr="{escaped(alt)}"'
    return run(
        f'<w:drawing><wp:inline distL="0" distR="0"><wp:extent {size}/><wp:docPr {described}/>'
        '<wp:cNvGraphicFramePr><a:graphicFrameLocks noChangeAspect="1"/></wp:cNvGraphicFramePr>'
        f'<a:graphic><a:graphicData uri="{NAMESPACES["pic"]}"><pic:pic>'
        f"<pic:nvPicPr><pic:cNvPr {described}/><pic:cNvPicPr/></pic:nvPicPr>"
        f'<pic:blipFill><a:blip r:embed="{relationship}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>'
        f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"/></pic:spPr>'
        "</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing>"
    )
