"""Formulas that YAML would cut short, and names that results.csv needs for itself."""

from pathlib import Path

import pytest

from binreg.errors import UserError
from binreg.spec.load import load_spec, spec_from
from binreg.spec.source import Source


def loaded(folder, line):
    path = folder / "s.yaml"
    text = f"data: d.csv\nmodels:\n  a: {{formula: y ~ é + b}}\n  m:\n    extends: a\n    {line}\n"
    path.write_text(text, encoding="utf-8")
    return load_spec(path)


@pytest.mark.parametrize(
    "line", ["formula: y ~ é ## b", "formula: y ~ a ##c.b + log(c)  # main", "add: c #b", "drop: é ## b"]
)
def test_an_interaction_that_yaml_takes_as_a_comment_is_refused(tmp_path, line):
    with pytest.raises(UserError, match=r"(?s)s\.yaml:6: .*`a \* b`"):
        loaded(tmp_path, line)


@pytest.mark.parametrize("comment", [" # b", "  #baseline", " ## the main model", " #2", ""])
def test_a_comment_after_a_formula_stays_one(tmp_path, comment):
    assert set(loaded(tmp_path, f"formula: y ~ a{comment}").models["m"].columns()) == {"y", "a"}


def test_cut_is_reserved_only_beside_an_ordered_model():
    def spec(family, effect):
        models = {"m": {"formula": "y ~ x", "family": family}}
        given = {"data": "d.csv", "models": models, "effects": {effect: {"type": "marginal"}}}
        return spec_from(given, Source(), Path("s.yaml"))

    assert "cut" in spec("logit", "cut").document.effects
    for family, effect in (("ordered_logit", "cut"), ("logit", "coef_contrast")):
        with pytest.raises(UserError, match="another block"):
            spec(family, effect)
