"""Seeded properties of numbers and maths."""

import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from binreg.errors import UserError
from binreg.render import mathml, maths, numbers
from binreg.render.text import authored, literal, maths_spans, plain
from binreg.render.writers.tex_text import tex
from binreg.results import Estimate

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", ",")


def read(text):
    return float(text.translate(_DIGITS).replace("×10", "e"))


@seeded
@given(st.floats(1e-15, 1e15), st.floats(1.7, 1e3), st.sampled_from([1, -1]), st.integers(0, 6))
def test_a_significant_estimate_and_its_error_never_print_as_zero(error, z, sign, digits):
    estimate = Estimate(model="m", block="coef", term="x", estimate=sign * z * error, std_error=error, p_value=0.05)
    decimals = numbers.estimate_decimals(estimate, digits)
    shown, shown_error = (read(numbers.fixed(value, decimals)) for value in (estimate.estimate, error))
    assert abs(shown / estimate.estimate - 1) < 0.35
    assert abs(shown_error / error - 1) < 0.35


@seeded
@given(st.floats(1e-7, 1 - 1e-7))
def test_a_share_is_never_rounded_to_none_or_all(share):
    assert 0 < read(numbers.percent(share).removesuffix("%")) < 100


PARTS = [*"{}^_&%$#'[]() x1~", "\\", "\\\\", "\\frac", "\\left", "\\right", "\\text", "\\sqrt", "\\input", "\\hat", "≥"]


@seeded
@given(st.lists(st.sampled_from([*PARTS, r"\begin{cases}", r"\end{cases}"]), max_size=10).map("".join))
def test_maths_is_refused_clearly_or_holds_only_allowed_commands(source):
    with suppress(UserError):
        result = maths.checked(source)
        assert "^^" not in result
        assert not re.search(r"(?<!\\)(\\\\)*(\\input|[%$#])", result)
        assert mathml.mathml(source).startswith("<math")
        maths_spans(source)


@seeded
@given(st.text(max_size=20))
def test_text_from_data_is_never_markup(text):
    assert plain(literal(text)) == literal(text)
    unescaped = re.sub(r"\\(?:[A-Za-z]+|.)|\$-\$|\$\\times\$", "", tex(literal(text)))
    assert not set(unescaped) & set("\\%$#&^_")
    assert unescaped.count("{") == unescaped.count("}")


def test_a_dollar_in_a_label_is_a_dollar():
    assert tex(authored(r"From $1_a$ to \(x_a\)")) == r"From \$1\_a\$ to $x_{a}$"
