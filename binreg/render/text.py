"""Text with a little styling that knows no format.

It is an ordinary `str`, so it joins and formats like one. Styles are marked with Unicode's noncharacters, which are
set aside for a program's internal use. Each writer splits the text into spans and escapes them once.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Style = Literal["italic", "bold", "sup", "sub", "maths"]

_OPEN: dict[Style, str] = {"italic": "\ufdd0", "bold": "\ufdd1", "sup": "\ufdd2", "sub": "\ufdd3", "maths": "\ufdd4"}
_STYLES = {mark: style for style, mark in _OPEN.items()}
_CLOSE = "\ufdd5"
_MARK = re.compile("([\ufdd0-\ufdd5])")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufdd0-\ufdef\ufffe\uffff]")
_LABEL_MATHS = re.compile(r"\\\(((?:(?!\\\().)+?)\\\)")

SUPERSCRIPTS = dict(zip("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", strict=True))
NO_BREAK = "\u00a0"


class Span(NamedTuple):
    text: str  # for maths, its TeX
    styles: tuple[Style, ...] = ()


def styled(text: str, style: Style) -> str:
    return f"{_OPEN[style]}{text}{_CLOSE}" if text else ""


def italic(text: str) -> str:
    return styled(text, "italic")


def raised(digits: str) -> str:
    return "".join(SUPERSCRIPTS[digit] for digit in digits)


def literal(text: str) -> str:
    """Text from a data file, which can ask for no style."""
    return _UNPRINTABLE.sub(" ", text)


def authored(text: str) -> str:
    r"""A title, label or note from a spec: as typed, but for maths between `\(` and `\)`."""
    return _LABEL_MATHS.sub(lambda found: styled(found[1], "maths"), literal(text.strip()))


def spans(text: str) -> Iterator[Span]:
    styles: tuple[Style, ...] = ()
    for part in _MARK.split(text):
        if part in _STYLES:
            styles = (*styles, _STYLES[part])
        elif part == _CLOSE:
            styles = styles[:-1]
        elif part:
            yield Span(part, styles)


def flat_spans(text: str) -> Iterator[Span]:
    """For formats that have no maths: it becomes letters, subscripts and superscripts."""
    for span in spans(text):
        if "maths" in span.styles:
            from binreg.render.mathml import maths_spans

            yield from maths_spans(span.text)
        else:
            yield span


def plain(text: str) -> str:
    return "".join(map(_unstyled, flat_spans(text))) if _MARK.search(text) else text


def _unstyled(span: Span) -> str:
    if "sup" in span.styles and set(span.text) <= SUPERSCRIPTS.keys():
        return raised(span.text)
    if "sub" in span.styles and span.text.isascii() and span.text.isdigit():
        return "".join(chr(ord("₀") + int(digit)) for digit in span.text)
    sign = "_" if "sub" in span.styles else "^" if "sup" in span.styles and span.text.strip("*†′") else ""
    return f"{sign}({span.text})" if sign and not span.text.isalnum() else sign + span.text


def series(items: Sequence[str], most: int = 12) -> str:
    """`a, b and c`."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    if any(", " in item for item in items):
        return "; ".join(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def caption(what: str, outcomes: Sequence[str]) -> str:
    """It names the outcome if there is just one: `Odds ratios for “Denied”`."""
    link = "of" if what.lower().startswith("predicted") else "on" if "marginal effect" in what.lower() else "for"
    return capitalised(what) + (f" {link} “{outcomes[0]}”" if len(outcomes) == 1 else "")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
