"""A theme as the writers need it. Of its files only pixels and glyphs are published, and no name that a user typed."""

from __future__ import annotations

import io
from base64 import b64encode
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from binreg.errors import UserError, blame
from binreg.spec.theme import Theme
from binreg.spec.typefaces import STYLES, Face

FAMILY = "Report Theme"  # what the font is called once embedded, so that none on a reader's machine stands in for it
_LOGO_WIDTH, _LOGO_HEIGHT = 180.0, 40.0  # the most, in points
_LOGO_PIXELS = 1200
# Latin letters, punctuation and the minus, which templates and typesetters add to the text.
_ALWAYS = frozenset([*range(0x20, 0x180), *range(0x2000, 0x2070), 0x2191, 0x2212])
_LEGIBLE = 1.05 / 4.5 - 0.05  # the luminance whose contrast with white is the 4.5 that WCAG asks of text


class Logo(NamedTuple):
    """A picture for the head of a report, and its size in points."""

    png: bytes
    width: float
    height: float


def logo_of(theme: Theme, is_blinded: bool = False) -> Logo | None:
    """None without one, or where it would tell a referee whose report this is."""
    if not theme.logo or is_blinded:
        return None
    from binreg.render.pixels import read_picture

    with blame("theme", "logo"):
        picture, file = read_picture(Path(theme.logo), _LOGO_PIXELS), io.BytesIO()
    picture.save(file, "png", icc_profile=None)
    scale = min(_LOGO_WIDTH / picture.width, _LOGO_HEIGHT / picture.height)
    return Logo(file.getvalue(), round(scale * picture.width, 1), round(scale * picture.height, 1))


def accent_of(theme: Theme) -> str:
    """Six hexadecimal digits, or none. The first colour is darkened until text in it is legible."""
    if theme.accent or not theme.colours:
        return (theme.accent or "").removeprefix("#").upper()
    channels = bytes.fromhex(theme.colours[0][1:])
    linear = [((channel / 255 + 0.055) / 1.055) ** 2.4 for channel in channels]
    luminance = 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    dimming = min(1.0, _LEGIBLE / luminance) ** (1 / 2)
    return bytes(int(channel * dimming) for channel in channels).hex().upper()


def fonts_of(theme: Theme, text: str, family: str = FAMILY) -> dict[str, bytes]:
    """A font file for each style that the theme has, called `family` and cut down to what `text` needs."""
    characters = _ALWAYS | set(map(ord, set(text + text.upper()))) if theme.faces else _ALWAYS
    return {style: _subset(face, family, style, characters) for style, face in theme.faces.items()}


@lru_cache(maxsize=32)  # each table has its own files, and most need the same characters
def _subset(face: Face, family: str, style: str, characters: frozenset[int]) -> bytes:
    from fontTools import subset  # type: ignore[import-untyped]
    from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

    options, file = subset.Options(name_IDs=[0, 6, 13, 14], notdef_outline=True), io.BytesIO()  # its copyright stays
    options.layout_features += ["lnum", "tnum"]
    options.drop_tables += ["FFTM", "SVG", "meta", "morx", "feat"]
    try:
        with TTFont(face.path, fontNumber=face.number, recalcTimestamp=False, recalcBBoxes=False) as font:
            cutter = subset.Subsetter(options)
            cutter.populate(unicodes=characters)
            cutter.subset(font)
            weight, is_italic = STYLES[style]
            slant = style.title().replace("Bolditalic", "Bold Italic")
            for number, name in {1: family, 2: slant, 4: f"{family} {slant}"}.items():
                font["name"].setName(name, number, 3, 1, 0x409)  # Windows, Unicode, English
            font["OS/2"].usWeightClass = weight
            font["head"].macStyle = (weight > 400) + 2 * is_italic
            font["OS/2"].fsSelection = font["OS/2"].fsSelection & ~0x61 | (0x20 * (weight > 400) + is_italic or 0x40)
            font.save(file)
    except Exception:  # fontTools meets a damaged file with errors of every kind
        cause = f"`{face.path.name}` cannot be read as a font."
        raise UserError(cause, "Give a whole .ttf or .otf file.", key=("theme", "font")) from None
    return file.getvalue()


def style_sheet(theme: Theme, text: str) -> str:
    """The CSS that follows templates/report.css on a page that says `text`."""
    rules = [f":root{{--accent:#{accent}}}"] if (accent := accent_of(theme)) else []
    for style, content in fonts_of(theme, text).items():
        weight, is_italic = STYLES[style]
        face = f'font-family:"{FAMILY}";font-weight:{weight};font-style:{"italic" if is_italic else "normal"}'
        rules.append(f"@font-face{{{face};src:url(data:font/ttf;base64,{b64encode(content).decode()})}}")
    if theme.faces:
        rules.append(f'body{{font-family:"{FAMILY}","Report Serif",serif}}')
    return "\n".join(rules)


def latex_files(theme: Theme, source: str) -> dict[str, bytes]:
    """The files that report.tex names, by their paths from it."""
    files = {f"theme/{style}.otf": content for style, content in fonts_of(theme, source).items()}
    if "theme/logo.png" in source and (logo := logo_of(theme)):
        files["theme/logo.png"] = logo.png
    return files


def latex_values(theme: Theme, is_blinded: bool) -> dict[str, str]:
    """For templates/report.tex: the `accent`, and the commands that set the `font` and show the `logo`."""
    logo = logo_of(theme, is_blinded)
    keys = {"bold": "BoldFont", "italic": "ItalicFont", "bolditalic": "BoldItalicFont"}
    options = [f"{key}={style}.otf" for style, key in keys.items() if style in theme.faces]
    options += [] if "bold" in theme.faces else ["AutoFakeBold"]
    options += [] if "italic" in theme.faces else ["AutoFakeSlant"]
    return {
        "accent": accent_of(theme),
        "font": rf"\setmainfont{{regular.otf}}[Path=theme/,{','.join(options)}]" if theme.faces else "",
        "logo": rf"\includegraphics[width={logo.width}pt]{{theme/logo.png}}" if logo else "",
    }
