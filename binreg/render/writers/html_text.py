"""Styled text to HTML, and the pieces of markup that tables and figures share."""

from __future__ import annotations

import re
from html import escape

from binreg.render.document import ExhibitKind, caption_label
from binreg.render.mathml import mathml
from binreg.render.text import Span, spans
from binreg.render.wording import say

_TAGS = {"italic": "i", "bold": "b", "sup": "sup", "sub": "sub"}


def markup(text: str) -> str:
    """The text with its styles as tags. Every character appears as typed."""
    return "".join(map(_span, spans(text)))


def _span(span: Span) -> str:
    if "maths" in span.styles:
        return mathml(span.text)
    result = escape(span.text, quote=False)
    for style in reversed(span.styles):
        result = f"<{_TAGS[style]}>{result}</{_TAGS[style]}>"
    return result


def anchor(kind: ExhibitKind, name: str) -> str:
    """The id of a table or figure."""
    return f"{kind}-" + re.sub(r"[^\w.+-]", lambda found: f"~{ord(found[0]):x}", name)


def caption_markup(kind: ExhibitKind, number: int | str, title: str) -> str:
    """What stands in a `figcaption`."""
    return f"<b>{markup(caption_label(kind, number))}</b> {markup(title)}"


def note_lines(note: str) -> list[str]:
    """The paragraph beneath a table or figure, if it has notes."""
    return [f'<p class="notes"><i>{markup(say("exhibits.notes"))}</i> {markup(note)}</p>'] if note else []
