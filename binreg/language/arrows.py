"""The arrows of a causal diagram, from lines such as `age, sex -> smoking -> death`."""

from __future__ import annotations

import re
from typing import NamedTuple

from binreg.errors import UserError, shorten

_NAME = r"""(?:`[^`]+`|"[^"]+"|[\w.]+)"""
_NAMES = rf"{_NAME}(?:\s*,\s*{_NAME})*"
_SIGNS = {"<->": "both", "↔": "both", "->": "forward", "→": "forward", "<-": "back", "←": "back"}
_SIGN = "|".join(_SIGNS)
_CHAIN = rf"{_NAMES}(?:\s*(?:{_SIGN})\s*{_NAMES})+"
_LINE = re.compile(rf"\s*(?P<chains>(?:{_CHAIN}\s*(?:;\s*|(?=#)|$))*)(?:#.*)?")


class Arrow(NamedTuple):
    """From a cause to its effect, or with two heads between two effects of something unobserved."""

    start: str
    end: str
    is_two_headed: bool = False


def parse_arrows(line: str) -> list[Arrow]:
    """Chains of names and `->`, `<-` or `<->`, with `;` between chains and `#` before a comment."""
    if not (found := _LINE.fullmatch(line)):
        raise UserError(
            f"`{shorten(line.strip())}` cannot be read as arrows.",
            "After `arrows: |`, write lines such as `a -> b` or `a, b -> c`. Put a name with spaces in double quotes.",
        )
    arrows, sign = [], ";"
    before: list[str] = []
    for part in re.findall(rf"{_NAMES}|{_SIGN}|;", found["chains"]):
        if part == ";" or part in _SIGNS:
            sign = _SIGNS.get(part, part)
            continue
        names = [name.strip('`"') for name in re.findall(_NAME, part)]
        if sign == "back":
            arrows += [Arrow(right, left) for left in before for right in names]
        elif sign == "forward":
            arrows += [Arrow(left, right) for left in before for right in names]
        elif sign == "both":
            arrows += [Arrow(min(left, right), max(left, right), True) for left in before for right in names]
        before = names
    return arrows
