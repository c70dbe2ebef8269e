"""Where the converter's own MathML would lose or garble a part of a formula."""

import pytest

from binreg.render.mathml import mathml_tree


@pytest.mark.parametrize("tex", [r"\binom{n}{k}^T", r"\begin{pmatrix}n&k\end{pmatrix}^T"])
def test_a_script_goes_on_the_whole_of_a_matrix(tex):
    assert ["".join(part.itertext()) for part in mathml_tree(tex).find(".//msup")] == ["(nk)", "T"]


def test_sized_brackets_are_signs():
    assert "".join(mathml_tree(r"\big\langle x \bigr\}").itertext()) == "⟨x}"


def test_an_empty_bracket_takes_no_digit():
    assert [number.text for number in mathml_tree(r"\left.1+x\right|").iter("mn")] == ["1"]
