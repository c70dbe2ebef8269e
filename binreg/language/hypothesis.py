"""Linear restrictions on named coefficients, such as `ltv[high] = 2 * ltv[medium] + 0.05`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from binreg import limits
from binreg.errors import UserError, shorten, suggest
from binreg.language.nodes import Call, Name, Node, Number
from binreg.language.parser import parse_expression

Linear = dict[int | None, float]  # a multiplier for each coefficient's position; None holds the constant
_SYNTAX = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.])|==|[-+*/()=]")


class UnknownCoefficient(UserError):
    """The restriction is not about this model."""


def parse_restrictions(text: str, coefficients: Sequence[Sequence[str]]) -> list[Linear]:
    """Expressions that the hypothesis says are zero. Each coefficient is given as the names of its factors."""
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise UserError(f"The hypothesis is longer than {limits.EXPRESSION_CHARACTERS:,} characters.", "Shorten it.")
    sides = re.split("==?", " ".join(_with_placeholders(text, coefficients)))
    try:
        linear = [_linear(parse_expression(side)) for side in sides]
    except UserError:
        raise UserError(
            f"`{shorten(text)}` is not a linear restriction.",
            "Write sums of coefficients and numbers on both sides of `=`, as in `x1 = 2 * x2 + 0.5`.",
        ) from None
    restrictions = [_sum(left, right, -1) for left, right in pairwise(linear)] or linear
    for restriction in restrictions:
        has_coefficient = any(restriction[key] for key in restriction.keys() - {None})
        if not (has_coefficient and math.isfinite(sum(restriction.values()))):
            raise UserError(f"`{shorten(text)}` restricts no coefficient.", "Name one, as in `x1 = 0`.")
    return restrictions


def canonical_name(text: str) -> str:
    """A name without the differences of spelling that do not matter."""
    return re.sub(r"[\s`]", "", text).replace("'", '"').replace("**", "^")


def _with_placeholders(text: str, coefficients: Sequence[Sequence[str]]) -> list[str]:
    """Levels may hold any character, so names are recognised by looking them up, not by a grammar."""
    positions = {frozenset(map(canonical_name, factors)): position for position, factors in enumerate(coefficients)}
    factor = "|".join(map(re.escape, sorted(frozenset().union(*positions), key=lambda name: (-len(name), name))))
    name = re.compile(rf"({factor})(?![\w.\[])(:)?")
    rest, tokens = canonical_name(text), []
    while rest:
        syntax = _SYNTAX.match(rest)
        if not syntax or (name.match(rest) and not syntax[0][0].isdigit()):
            factors, end, more = set(), 0, True
            while more and (match := name.match(rest, end)):
                factors.add(match[1])
                end, more = match.end(), bool(match[2])
            if rest[0] in ",;&<>!":
                raise UserError(
                    f"`{shorten(text)}` is not one equation.",
                    "A Wald test is of equalities. List each by itself, as in `[x1 = 0, x2 = 0]`.",
                )
            if more or frozenset(factors) not in positions:
                word = re.sub(r"(?s)^((?:\[.*?\]|\(.*?\)|[^-+*/=)])*).*", r"\1", rest[:200]) or rest[:30]
                known = [":".join(names) for names in coefficients]
                fix = suggest(word, known, "coefficients")
                raise UnknownCoefficient(f"There is no coefficient `{shorten(word)}`.", fix)
            tokens.append(f"b{positions[frozenset(factors)]}")
        else:
            tokens.append(syntax[0])
            end = syntax.end()
        rest = rest[end:]
    return tokens


def _sum(left: Linear, right: Linear, times: float) -> Linear:
    """`left + times × right`."""
    return {key: left.get(key, 0) + times * right.get(key, 0) for key in left | right}


def _linear(node: Node) -> Linear:
    match node:
        case Number(value):
            return {None: value}
        case Name(name):
            return {int(name[1:]): 1.0}
        case Call("(" | "+" | "-" as operator, (inner,)):
            return _sum({}, _linear(inner), -1 if operator == "-" else 1)
        case Call("+" | "-" | "*" | "/" as operator, (first, second)):
            left, right = _linear(first), _linear(second)
            if operator in "+-":
                return _sum(left, right, 1 if operator == "+" else -1)
            if set(right) == {None} and (right[None] or operator == "*"):
                return _sum({}, left, right[None] if operator == "*" else 1 / right[None])
            if set(left) == {None} and operator == "*":
                return _sum({}, right, left[None])
    raise UserError("The restriction is not linear.")
