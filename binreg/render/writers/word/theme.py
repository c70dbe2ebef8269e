"""A theme's font, accent and logo in a Word file."""

from __future__ import annotations

import hashlib
import uuid

from docx.opc.packuri import PackURI
from docx.opc.part import Part

from binreg.render.text import plain
from binreg.render.theming import Logo, accent_of, fonts_of
from binreg.render.wording import say
from binreg.render.writers.word.markup import escaped, paragraph, picture, root
from binreg.render.writers.word.package import new_part, relate
from binreg.spec.theme import Theme

_EMBEDS = {"regular": "embedRegular", "bold": "embedBold", "italic": "embedItalic", "bolditalic": "embedBoldItalic"}
_OBFUSCATED = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
_LOGO_NUMBER = 9_999  # below the figures'


def themed_styles(styles: str, theme: Theme) -> str:
    """styles.xml with the theme's font and accent in place of binreg's."""
    if accent := accent_of(theme):
        styles = styles.replace('"1A4480"', f'"{accent}"')
    if theme.faces:
        styles = styles.replace('"Times New Roman"', f'"{escaped(theme.faces["regular"].family)}"')
    return styles


def font_table(theme: Theme, text: str) -> Part:
    """It embeds the font, for readers who lack it, under the mask that ECMA-376 (part 1, 17.8.1) asks for."""
    if not theme.faces:
        return new_part("fontTable", root("fonts", ""))
    family, embeds, parts = theme.faces["regular"].family, "", {}
    for style, content in fonts_of(theme, text, family).items():
        key = uuid.UUID(bytes=hashlib.sha256(content).digest()[:16])
        masked = bytes(byte ^ mask for byte, mask in zip(content, key.bytes[::-1] * 2, strict=False))
        parts[style] = Part(PackURI(f"/word/fonts/{style}.odttf"), _OBFUSCATED, masked + content[32:])
        embeds += f'<w:{_EMBEDS[style]} r:id="{style}" w:subsetted="1" w:fontKey="{{{str(key).upper()}}}"/>'
    table = new_part("fontTable", root("fonts", f'<w:font w:name="{escaped(family)}">{embeds}</w:font>'))
    for style, part in parts.items():
        relate(table, "font", part, style)
    return table


def logo_paragraph(logo: Logo | None, pictures: dict[str, Part]) -> str:
    """Its picture is added to `pictures`."""
    if not logo:
        return ""
    pictures["logo"] = Part(PackURI("/word/media/logo.png"), "image/png", logo.png)
    return paragraph("Figure", picture("logo", _LOGO_NUMBER, "logo", plain(say("theme.logo")), logo.width, logo.height))
