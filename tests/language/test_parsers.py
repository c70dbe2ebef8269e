"""Properties of the formula, expression and hypothesis parsers, and bounded fuzzing: a result or a clear error."""

import random
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binreg
from binreg.data.in_memory import frame_in_memory
from binreg.errors import UserError
from binreg.language.formula import Expansion, parse_formula
from binreg.language.hypothesis import parse_restrictions
from binreg.language.parser import FUNCTIONS, parse_expression

quick = settings(max_examples=100, derandomize=True, deadline=None)
DRAW = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "y": DRAW.integers(0, 2, 60),
        "a": DRAW.uniform(1, 2, 60),
        "b": np.where(DRAW.random(60) < 0.1, np.nan, DRAW.integers(-2, 3, 60)),
        "g": DRAW.choice(["u", "v", "w"], 60),
        "day": pd.date_range("2020-01-01", periods=60),
    }
)
COEFFICIENTS = [["(Intercept)"], ["a"], ["g[u = 1]"], ["g[u = 1]", "a"], ["I(a^2)"]]
ATOMS = [
    "a",
    "b",
    "g",
    "day",
    "y",
    "0",
    "1",
    "2",
    "0.5",
    "-1",
    "1e999",
    "NA",
    "Inf",
    "TRUE",
    '"u"',
    '"2020-01-09"',
    ".",
]
OPERATORS = ["+", "-", "*", "/", "^", ":", "%in%", "%%", "%/%", "==", "!=", "<", ">=", "&", "|"]


def expanded(text, dot=()):
    outcome, summands = parse_formula(text)
    expansion = Expansion(dot)
    expansion.add(summands)
    return expansion.formula(outcome)


@pytest.mark.parametrize(
    ("written", "as_r_expands_it"),
    [
        ("a*b*c", "a + b + c + a:b + a:c + b:c + a:b:c"),
        ("a:b + b + a", "b + a + a:b"),
        ("(a + b + c)^2 - a:c", "a + b + c + a:b + b:c"),
        ("a/(b + c)", "a + a:b + a:c"),
        ("a + b %in% a", "a + a:b"),
        ("a:a + b:a + a:b", "a + a:b"),
        ("a - 1", "0 + a"),
        ("-1 + a + 1", "a"),
        (". - q + log( p )", "p + log(p)"),
        ("I(a**2) + `x y`", "I(a^2) + `x y`"),
    ],
)
def test_formula_algebra(written, as_r_expands_it):
    assert str(expanded(f"y ~ {written}", ["p", "q"])) == f"y ~ {as_r_expands_it}"


@quick
@given(st.lists(st.sampled_from("abcdef"), min_size=2, unique=True), st.integers(1, 7))
def test_a_power_holds_every_combination_up_to_its_order(names, power):
    terms = expanded(f"y ~ ({' + '.join(names)})^{power}").terms
    wanted = {frozenset(some) for size in range(1, power + 1) for some in combinations(names, size)}
    assert {frozenset(map(str, term)) for term in terms} == wanted
    assert len(terms) == len(wanted)


arithmetic = st.recursive(
    st.sampled_from(["a", "2", "0.5"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("({})".format, inner)
        | st.builds("-{}".format, inner)
        | st.builds("({})**2".format, inner)
    ),
    max_leaves=8,
)


@quick
@given(arithmetic)
def test_arithmetic_agrees_with_python_and_prints_back(text):
    found = frame_in_memory(TABLE, {"derive": {"v": text}})["v"].take().array
    np.testing.assert_allclose(found, eval(text, {"a": TABLE.a.to_numpy()}), rtol=1e-12, atol=1e-12)
    assert parse_expression(str(parse_expression(text))) == parse_expression(text)


@quick
@given(st.lists(st.integers(-9, 9).filter(bool), min_size=6, max_size=6))
def test_a_restriction_is_read_back(numbers):
    left = " + ".join(
        f"{number} * {':'.join(reversed(name))}" for number, name in zip(numbers, COEFFICIENTS, strict=False)
    )
    assert parse_restrictions(f"{left} = {numbers[5]}", COEFFICIENTS) == [
        {**dict(enumerate(numbers[:5])), None: -numbers[5]}
    ]


@quick
@given(st.text(max_size=30))
def test_any_text_gives_a_result_or_a_clear_error(text):
    for parse in (parse_expression, expanded, lambda text: parse_restrictions(text, COEFFICIENTS)):
        for candidate in (text, f"y ~ a + {text}"):
            try:
                assert parse(candidate) is not None
            except UserError as error:
                assert error.problems[0].cause


def grown(draw, depth):
    """Text that mostly follows the grammar, so that it gets past the parser."""
    kind = draw.random()
    if depth == 0 or kind < 0.25:
        return draw.choice(ATOMS[:4] if draw.random() < 0.5 else ATOMS)
    if kind < 0.55:
        return f"{grown(draw, depth - 1)} {draw.choice(OPERATORS)} {grown(draw, depth - 1)}"
    if kind < 0.65:
        return draw.choice(["({})", "-{}", "!{}"]).format(grown(draw, depth - 1))
    name, signature = draw.choice(list(FUNCTIONS.items()))
    count = len(signature.parameters) - draw.randint(0, signature.optional) + draw.randint(0, 3) * signature.variadic
    return f"{name}({', '.join(grown(draw, depth - 1) for _ in range(count))})"


def successes(attempt, rounds):
    """Anything but a UserError fails the test."""
    draw, count = random.Random(1), 0
    for _ in range(rounds):
        with suppress(UserError):
            attempt(draw)
            count += 1
    return count


def test_fuzzed_expressions():
    def attempt(draw):
        assert len(frame_in_memory(TABLE, {"derive": {"v": grown(draw, 3)}})["v"].take().array) == 60

    assert successes(attempt, 2_000) > 300


def test_fuzzed_formulas():
    def attempt(draw):
        estimates = binreg.fit(TABLE, f"y ~ a + {grown(draw, 2)}", family="lpm").effects(type="marginal")["estimate"]
        assert not np.isinf(estimates.astype(float)).any()

    assert successes(attempt, 250) > 50


def test_fuzzed_hypotheses():
    pieces = [*(":".join(name) for name in COEFFICIENTS), *"+-*/()=:[]`^ ", " = ", " + ", "2", "0", "1e999", "b1", "."]

    def attempt(draw):
        for restriction in parse_restrictions("".join(draw.choices(pieces, k=draw.randint(1, 6))), COEFFICIENTS):
            assert np.isfinite(list(restriction.values())).all()

    assert successes(attempt, 5_000) > 100
