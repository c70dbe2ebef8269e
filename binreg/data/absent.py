"""The ways in which a file says that there is no value."""

import re

MISSING_TEXTS = frozenset(["", "NA", ".", "#N/A", "NaN", "nan", "<NA>", "NULL"])
# Among numbers these can mean nothing else, though among words `N/A` may be an answer.
MISSING_NUMBERS = MISSING_TEXTS | {
    *["N/A", "n/a", "na", "n.a.", "null", "\\N", "..", "#NULL!", "#NV", "#N/D", "NaT"],
    *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"),
}
_NON_ANSWER = re.compile(
    r"\b(refus\w*|missing|unknown|inap\w*|don.?t know|do not know|no (answer|response|data)|dk|n/?a|niu|skip\w*"
    r"|not (applicable|available|asked|ascertained|stated|known|reported|answered|in universe)|prefer not"
    r"|keine angabe|wei(ß|ss) nicht|verweigert|ne sait pas|no sabe|no contesta)\b|^\W+$",
    re.IGNORECASE,
)


def means_missing(text: str) -> bool:
    """Whether a label or cell reads like a non-answer. That is only ever a reason to ask."""
    return bool(_NON_ANSWER.search(text))
