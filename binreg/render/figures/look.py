"""The one look of all figures. Lengths are in points. A theme replaces only colours that are named here."""

from __future__ import annotations

from dataclasses import dataclass

INCH = 72.0
TEXT_WIDTH = 6.2 * INCH
WIDEST = 1.4 * TEXT_WIDTH  # shrunk to the line, its type is still legible
PHONE_WIDTH = 250.0  # across a screen of 375 pixels, 8 points are then 11 pixels
PAGE_HEIGHT = 7.6 * INCH  # what a page leaves beside a caption and notes

INK = "#1f2328"
SOFT_INK = "#50565e"
RULE = "#7d848d"
GRID = "#e4e7eb"
STRIPE = "#f4f6f8"
MUTED = "#c5ccd4"
PAPER = "#ffffff"


@dataclass(frozen=True)
class TextStyle:
    """The size, colour and weight of some text."""

    size: float
    colour: str = INK
    bold: bool = False

    @property
    def leading(self) -> float:
        """The distance from one line to the next."""
        return 1.22 * self.size

    def height(self, lines: int, gap: float = 0.0) -> float:
        """Of this many lines and a gap beside them, or nothing without any."""
        return lines * self.leading + gap if lines else 0.0


HEADING = TextStyle(9, bold=True)
TITLE = TextStyle(9)
NAME = TextStyle(8.5)
GROUP = TextStyle(8.5, bold=True)
TICK = TextStyle(8, SOFT_INK)
VALUE = TextStyle(8)
COLUMN_HEAD = TextStyle(8, bold=True)
SMALL = TextStyle(7.5, SOFT_INK)


@dataclass(frozen=True)
class Pen:
    """How one series is told from the others: by colour, and in grey by its dashes and marker."""

    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = "o"


# Okabe and Ito's hues, which colour-blind readers can tell apart, with neighbours set apart in lightness too.
PENS = (
    Pen("#125a9c"),
    Pen("#e08214", (4, 1.6), "s"),
    Pen("#00876c", (1.1, 1.3), "^"),
    Pen("#cc79a7", (5, 1.4, 1.1, 1.4), "D"),
    Pen("#2b2b2b", (8, 2), "v"),
    Pen("#56b4e9", (2.4, 1.2), "P"),
    Pen("#a63603", (5, 1.3, 1.1, 1.3, 1.1, 1.3), "X"),
    Pen("#a39b2c", (1.1, 2.6), "p"),
)
# For areas. Ordered levels darken steadily; the others differ from their neighbours in lightness as well as hue.
ORDERED_FILLS = ("#e9efbd", "#8fcfbb", "#2f8fbf", "#1b2f75")
FILLS = ("#125a9c", "#f1b470", "#00876c", "#eee8b0", "#2b2b2b", "#56b4e9", "#a63603", "#dba3c3")
MAIN = PENS[0]
SHADES = ("#d5dde6", "#6a9fcf", MAIN.colour)
DIVERGING = ("#b35806", "#f1b470", "#f7f7f7", "#8fb9dd", MAIN.colour)
PALE_INTERVAL, PALE_BAR, PALE_SECOND = "#7fa6cc", "#8fb3d6", "#f0b469"
TINTS = {PALE_INTERVAL: 0, PALE_BAR: 0, PALE_SECOND: 1}  # and the pen that each is a tint of
OBSERVED = Pen(SOFT_INK)
GUIDE = Pen(RULE, (4, 3))
