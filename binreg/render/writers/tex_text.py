"""Styled text to LaTeX, so that every character appears as typed and none can start a command."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from binreg.render.document import ExhibitKind
from binreg.render.maths import checked
from binreg.render.symbols import MATHS_SYMBOLS
from binreg.render.text import SUPERSCRIPTS, Span, spans
from binreg.render.writers.widths import with_breaks

# Text in a script that the main font may lack. A fragment provides it as doing nothing; report.tex picks a font.
OTHER_SCRIPT = r"\otherscript"

_ESCAPES = {
    **{
        character: rf"\ensuremath{{{command}}}"
        for character, command in MATHS_SYMBOLS.items()
        if character not in "×±÷¬"
    },
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}"},
    **{"−": "$-$", "×": r"$\times$", "\u00a0": "~", "\u2009": r"\,", "\u202f": r"\,", "\u200b": r"\allowbreak{}"},
    # French references have these.
    **{"\u2011": r"\mbox{-}", "ᵉ": r"\textsuperscript{e}", "ʳ": r"\textsuperscript{r}", "ᵒ": r"\textsuperscript{o}"},
    **{chr(ord("₀") + digit): rf"\textsubscript{{{digit}}}" for digit in range(10)},
}
_UNRAISED = str.maketrans({raised: digit for digit, raised in SUPERSCRIPTS.items()})
# What LaTeX's T1 and text-companion fonts hold, beyond ASCII.
_LATIN = "\u00a0-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e\u0218-\u021b–—‘’‚“”„†‡•…‰‹›€™"
_GREEK_WORD = "[\u0370-\u03ff]{3,}"
_FOREIGN = f"[^ -~{_LATIN}{re.escape(''.join(_ESCAPES))}{''.join(SUPERSCRIPTS.values())}]"
_PIECE = re.compile(
    rf"(?P<foreign>(?:{_GREEK_WORD}|{_FOREIGN})(?:[\u0370-\u03ff]|{_FOREIGN})*)"
    rf"|(?P<raised>[{''.join(SUPERSCRIPTS.values())}]+)|(?P<ligature>([-,'])(?=\4))|."
)
_UNREMARKABLE = re.compile(r"[A-Za-z0-9 .():;=+/\[\]*]*")
# LaTeX's default encoding lacks these. The stand-ins serve only a manuscript that has not loaded T1.
_QUOTATION_MARKS = (
    ("„", "quotedblbase", r"{,\kern-.1em,}"),
    ("‚", "quotesinglbase", "{,}"),
    ("«", "guillemetleft", r"\raisebox{.2ex}{$\scriptscriptstyle\ll$}"),
    ("»", "guillemetright", r"\raisebox{.2ex}{$\scriptscriptstyle\gg$}"),
    ("‹", "guilsinglleft", r"\raisebox{.2ex}{$\scriptscriptstyle<$}"),
    ("›", "guilsinglright", r"\raisebox{.2ex}{$\scriptscriptstyle>$}"),
)
_COMMANDS = {"italic": r"\textit", "bold": r"\textbf", "sup": r"\textsuperscript", "sub": r"\textsubscript"}


@lru_cache(maxsize=8192)
def tex(text: str, breakable: bool = False) -> str:
    """`breakable` lets a very long word break, for text that is set in a paragraph."""
    result = "".join(_span(span, breakable) for span in spans(text))
    return "{}" + result if result.startswith(("[", "*")) else result  # or the `\\` before it would take it


def _span(span: Span, breakable: bool) -> str:
    if "maths" in span.styles:
        return f"${maths(span.text)}$"
    text = unicodedata.normalize("NFC", span.text)
    if breakable:
        text = with_breaks(text)
    result = text if _UNREMARKABLE.fullmatch(text) else _PIECE.sub(_piece, text)
    for style in reversed(span.styles):
        result = f"{_COMMANDS[style]}{{{result}}}"
    return result


def maths(source: str) -> str:
    """Checked maths, with care taken of the scripts in its `\\text`."""
    return re.sub(r"[^ -~]+", lambda found: tex(found[0]), checked(source)).strip() or "{}"


def _piece(found: re.Match[str]) -> str:
    if found["foreign"]:
        return f"{OTHER_SCRIPT}{{{found[0]}}}"
    if found["raised"]:
        return rf"\textsuperscript{{{tex(found[0].translate(_UNRAISED))}}}"
    return found[0] + r"\/{}" if found["ligature"] else _ESCAPES.get(found[0], found[0])


def label(kind: ExhibitKind | Literal["part"], name: str, report: str = "") -> str:
    """The key of a table, a figure or another part for cross-references: `tab:study:main`."""
    prefix = {"table": "tab:", "figure": "fig:", "part": "part:"}[kind]
    words = [report, name] if report else [name]
    return prefix + ":".join(re.sub(r"[^A-Za-z0-9_.+-]", lambda found: f"-{ord(found[0]):x}-", own) for own in words)


def caption(kind: ExhibitKind, name: str, report: str, title: str) -> str:
    """Its label names its report. The short one, without, goes to the manuscript's first exhibit that claims it."""
    short = label(kind, name)
    claim = rf"\csname binreg@{short}\endcsname"
    alias = rf"\ifcsname binreg@{short}\endcsname\else\expandafter\gdef{claim}{{}}\label{{{short}}}\fi"
    return rf"\caption{{{tex(title, True)}}}\label{{{label(kind, name, report)}}}{alias if report else ''}"


def provisions(fragment: str) -> list[str]:
    """What a fragment must provide for itself to compile in any manuscript."""
    needs = {
        OTHER_SCRIPT: rf"\providecommand{{{OTHER_SCRIPT}}}[1]{{#1}}",
        r"\textquotedbl": r"\ProvideTextCommandDefault{\textquotedbl}{\texttt{\char34}}",
        **{mark: rf"\ProvideTextCommandDefault{{\{name}}}{{{stand_in}}}" for mark, name, stand_in in _QUOTATION_MARKS},
        **dict.fromkeys("ĄąĘęĮįŲųÐðĐđÞþŊŋ", r"% Needs \usepackage[T1]{fontenc}"),
    }
    return list(dict.fromkeys(line for command, line in needs.items() if command in fragment))


def foreign_characters(document: str) -> list[str]:
    """The characters in some LaTeX that the main font may lack."""
    return sorted(set("".join(re.findall(rf"\{OTHER_SCRIPT}\{{([^}}]*)\}}", document))))


# The slots of the Cyrillic font that comes with the AMS fonts, and so with every TeX. Small letters, then capitals.
_CYRILLIC_LETTERS = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяієљњџђћјѕ"
_CYRILLIC_SLOTS = (
    97, 98, 118, 103, 100, 101, 27, 25, 122, 105, 26, 107, 108, 109, 110, 111, 112, 114, 115, 116, 117,
    102, 104, 99, 113, 120, 119, 127, 121, 126, 11, 24, 31, 12, 13, 9, 8, 10, 14, 15, 106, 30,
    65, 66, 86, 71, 68, 69, 19, 17, 90, 73, 18, 75, 76, 77, 78, 79, 80, 82, 83, 84, 85,
    70, 72, 67, 81, 88, 87, 95, 89, 94, 3, 16, 23, 4, 5, 1, 0, 2, 6, 7, 74, 22,
)  # fmt: skip
_CYRILLIC = dict(zip(_CYRILLIC_LETTERS + _CYRILLIC_LETTERS.upper(), _CYRILLIC_SLOTS, strict=True))
_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": "."}
_ACCENTS |= {"\u0308": '"', "\u030c": "v", "\u0323": "d", "\u0327": "c"}


def pdftex_glyph(character: str) -> str | None:
    """How pdfTeX, which has no Unicode fonts, can set a foreign character, if it can."""
    if character in _CYRILLIC:
        return rf"\cyrillicslot{{{_CYRILLIC[character]}}}"
    if character in MATHS_SYMBOLS or character.isascii():
        return tex(character)
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base in MATHS_SYMBOLS and accents == ["\u0301"]:
        return rf"\ensuremath{{\acute{{{MATHS_SYMBOLS[base]}}}}}"
    if len(accents) == 1 and accents[0] in _ACCENTS and (glyph := pdftex_glyph(base)):
        return rf"\{_ACCENTS[accents[0]]}{{{glyph}}}"
    return None
