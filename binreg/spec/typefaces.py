"""Finding the faces of a theme's font, in the project's files or on the machine."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from binreg import limits
from binreg.errors import UserError, listed, shorten, suggest

# The weight of each face, and whether it is italic.
STYLES = {"regular": (400, False), "bold": (700, False), "italic": (400, True), "bolditalic": (700, True)}
_NO_EMBEDDING = 2  # the lowest four bits of a font's `fsType`, where its licence forbids that
_NORMAL_WIDTH = 5
# An EPS file is a program, and holds a font's names as they are: some in brackets, and the others bare.
_BRACKETED, _BARE = re.compile(r"(?:[^()\\]|\([^()\\]*\))*"), re.compile(r"[^\s()<>\[\]{}/%]*")


class Face(NamedTuple):
    """One weight and slant of a font."""

    path: Path
    number: int  # a .ttc file holds several
    family: str
    weight: int
    is_italic: bool
    width: int
    is_truetype: bool  # or else its outlines are PostScript's
    may_embed: bool
    changed: int  # when its file last did, so that a session that lasts can tell


def faces_in(files: Iterable[Path]) -> dict[str, Face]:
    """By style, from files of one family."""
    faces = [face for file in files for face in _read(file, is_trusted=False)]
    if len(families := sorted({face.family for face in faces})) > 1:
        raise UserError(f"These files hold several fonts: {listed(families)}.", "Give the files of one family.")
    return _by_style(faces)


def installed_faces(family: str) -> dict[str, Face]:
    """By style. Nothing stands in for a font that the machine lacks."""
    from matplotlib.font_manager import findSystemFonts

    faces: list[Face] = []
    for file in sorted(findSystemFonts()):  # matplotlib's own list would miss a font that was installed since
        with suppress(UserError):
            faces += _read(Path(file))
    if own := [face for face in faces if face.family.casefold() == family.casefold()]:
        return _by_style(own)
    known = suggest(family, sorted({face.family for face in faces}), "fonts")
    fix = f"{known} Or put its .ttf or .otf files in the project, and list them here."
    raise UserError(f"No font `{shorten(family)}` is installed on this machine.", fix)


def _read(path: Path, is_trusted: bool = True) -> list[Face]:
    from fontTools.ttLib import TTCollection, TTFont  # type: ignore[import-untyped]

    try:
        if path.stat().st_size > limits.FONT_BYTES:
            raise UserError(f"`{path.name}` has over {limits.FONT_BYTES:,} bytes.", "Choose a smaller font.")
        with path.open("rb") as file:
            signature = file.read(4)
            if signature not in (b"\0\1\0\0", b"true", b"OTTO", b"ttcf"):  # a web font could unpack to any size
                raise ValueError
            fonts = TTCollection(file, lazy=True).fonts if signature == b"ttcf" else [TTFont(file, lazy=True)]
            if not (is_trusted or all(map(_has_plain_names, fonts))):
                raise ValueError
            return list(_described(path, fonts))
    except UserError:
        raise
    except Exception:  # fontTools meets a damaged file with errors of every kind
        raise UserError(f"`{path.name}` cannot be read as a font.", "Give a whole .ttf or .otf file.") from None


def _has_plain_names(font: Any) -> bool:
    *bracketed, own = (font["name"].getDebugName(number) or "" for number in (1, 4, 5, 6))
    return all(map(_BRACKETED.fullmatch, bracketed)) and all(map(_BARE.fullmatch, [own, *font.getGlyphOrder()]))


def _described(path: Path, fonts: list[Any]) -> Iterator[Face]:
    for number, font in enumerate(fonts):
        if max(table.offset + table.length for table in font.reader.tables.values()) > path.stat().st_size:
            raise ValueError
        traits, names = font["OS/2"], font["name"]
        yield Face(
            path,
            number,
            family="".join(filter(str.isprintable, names.getDebugName(16) or names.getDebugName(1))),
            weight=traits.usWeightClass,
            is_italic=bool(font["head"].macStyle & 2),
            width=traits.usWidthClass,
            is_truetype="glyf" in font,
            may_embed=traits.fsType & 15 != _NO_EMBEDDING,
            changed=path.stat().st_ctime_ns,
        )


def _by_style(faces: list[Face]) -> dict[str, Face]:
    """The nearest face for each style. A style is left out if its nearest has another slant or serves a lighter one."""
    chosen: dict[str, Face] = {}
    for style, (weight, is_italic) in STYLES.items():
        ranked = [(abs(f.width - _NORMAL_WIDTH), abs(f.weight - weight), f) for f in faces if f.is_italic == is_italic]
        if ranked and (nearest := min(ranked)[-1]) not in chosen.values():
            chosen[style] = nearest
    if "regular" not in chosen:
        raise UserError(f"The font `{shorten(faces[0].family)}` has only italics here.", "Add its regular file.")
    if not all(face.may_embed for face in chosen.values()):
        cause = f"The licence of `{shorten(faces[0].family)}` forbids embedding it in a document."
        raise UserError(cause, "Choose another font.")
    return chosen
