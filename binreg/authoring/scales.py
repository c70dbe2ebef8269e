"""Recognises the wordings of rating scales, and puts them in order from low to high."""

from __future__ import annotations

import re
from collections.abc import Sequence

# An answer's place on its scale is that of its word, times the strength of any qualifier: "very poor" is 2 × −1.
_WORDS = {
    -3.0: "never|none|terrible|awful|worst",
    -1.0: "disagree|disapprove|(dis|un)satisfied|opposed?|against|unlikely|unhappy|unimportant|difficult|negative|"
    "poor|bad|worse|low(er)?|less|weak|rarely|seldom|mild|too little|too few|below average",
    -0.5: "occasionally",
    0.0: "neither.*|neutral|fair|average|ok(ay)?|medium|middle|moderate|sometimes|some|(about )?(the )?same|"
    "(about|just) right",
    1.0: "agree|approve|satisfied|support|favou?r|likely|happy|important|easy|positive|good|better|high(er)?|more|"
    "strong|often|frequently|severe|too much|too many|above average|interested|concerned|worried|confident|useful|",
    2.2: "usually|most of the time",
    3.0: "always|all of the time|excellent|best",
}
_STRENGTHS = {
    -2.0: "not at all",
    -1.0: "not",
    -0.5: "not (very|too|so)",
    0.25: "slightly|a little( bit)?",
    0.4: "somewhat|tend to",
    0.5: "moderately",
    0.6: "fairly|pretty|rather",
    0.75: "quite( a bit)?|mostly",
    0.9: "almost",
    2.0: "very( much)?|strongly|much|a lot|highly",
    2.5: "extremely|completely|totally|a great deal",
}
_NUMBERING = re.compile(r"^\W*\d+\W+(?=\w)")


def in_scale_order(levels: Sequence[str]) -> list[str] | None:
    """The levels from low to high, if each has a place of its own on a scale."""
    places = {place: level for level in levels if (place := _place(level)) is not None}
    return [places[place] for place in sorted(places)] if len(places) == len(levels) else None


def looks_graded(levels: Sequence[str]) -> bool:
    """Whether labels whose codes give an order read like degrees: half hold a number, or a word of some scale."""
    words = "|".join(pattern.strip("|") for pattern in (*_WORDS.values(), *_STRENGTHS.values()))
    graded = re.compile(rf"\d|\b({words}|daily|weekly|monthly|once|primary|secondary|school|college|degree)\b")
    return sum(bool(graded.search(_words_of(level))) for level in levels) >= len(levels) / 2


def _words_of(level: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _NUMBERING.sub("", level[:100]).casefold()))


def _place(level: str) -> float | None:
    text = _words_of(level)
    for place, word in _WORDS.items():
        if text and re.fullmatch(word, text):
            return place
        for strength, qualifier in _STRENGTHS.items():
            if re.fullmatch(f"({qualifier}) ?({word})|({word}) ({qualifier})", text):
                return strength * place
    return None
