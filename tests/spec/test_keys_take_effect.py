"""Each key is honoured, or refused with the reason."""

import numpy as np
import pandas as pd
import pytest

import binreg
from binreg.authoring.check import find_problems
from binreg.errors import UserError
from binreg.spec.base import Notes, Section, validate
from binreg.spec.load import load_spec
from binreg.spec.source import read_yaml

MODEL = "models:\n  m:\n    formula: y ~ x\n"


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "s.yaml").write_text(f"data: d.csv\n{text}\n")
        return load_spec(tmp_path / "s.yaml")

    return loaded


def formulas(spec):
    return {name: str(model.expanded([])) for name, model in spec.models.items()}


@pytest.mark.parametrize("key", ["title", "subtitle", "date", "abstract"])
def test_false_leaves_words_out_and_true_is_refused(load, key):
    assert getattr(load(f"{MODEL}{key}: false").document, key) == ""
    assert getattr(load(f"{MODEL}{key}: 'false'").document, key) == "false"
    assert getattr(load(f"{MODEL}{key}: 2020").document, key) == "2020"
    with pytest.raises(UserError, match="takes text"):
        load(f"{MODEL}{key}: true")


@pytest.mark.parametrize("addition", ["    label: false", "report: false", "authors: true"])
def test_a_truth_value_is_refused_where_it_could_only_be_printed(load, addition, tmp_path):
    with pytest.raises(UserError, match="takes text"):
        load(MODEL + addition)
    assert any("takes text" in problem.cause for problem in find_problems(tmp_path / "s.yaml"))


@pytest.mark.parametrize("word", ["false", "none"])
def test_false_removes_a_part(load, word):
    defaults = "defaults: {weights: {column: w, type: frequency}, absorb: g}\n"
    spec = load(f"{defaults}{MODEL}    weights: {word}\n    absorb: {word}\ntables: {word}\nfigures: {word}")
    assert (spec.models["m"].weights, spec.models["m"].absorb) == (None, ())
    assert spec.document.tables == spec.document.figures == {}


@pytest.mark.parametrize(
    ("typed", "notes"),
    [("false", False), ("none", False), ("true", ()), ("'false'", ("false",)), ("[a, 0]", ("a", "0"))],
)
def test_notes_can_be_switched_off(tmp_path, typed, notes):
    class Exhibit(Section):
        notes: Notes = ()

    (tmp_path / "s.yaml").write_text(f"notes: {typed}")
    assert validate(Exhibit, read_yaml(tmp_path / "s.yaml")[0]).notes == notes


def test_false_stays_a_level(load):
    effect = load(MODEL + "effects: {e: {type: prediction, set: {title: [false, none]}}}").document.effects["e"]
    assert effect.set["title"].values == ("false", "none")


def test_edits_in_defaults_apply_to_every_models_formula(load):
    spec = load("defaults: {add: z, outcome: v}\n" + MODEL + "  n: {extends: m, add: w}")
    assert formulas(spec) == {"m": "v ~ x + z", "n": "v ~ x + z + w"}


def test_a_new_formula_still_starts_afresh(load):
    spec = load(MODEL + "    add: z\n  n: {extends: m, formula: y ~ w}\n  o: {extends: m, each: {formula: {a: y ~ w}}}")
    assert formulas(spec) == {"m": "y ~ x + z", "n": "y ~ w", "o.a": "y ~ w"}


@pytest.mark.parametrize("keys", ["add: z, each: {formula: {a: y ~ w}}", "each: {add: [z], formula: {a: y ~ w}}"])
def test_edits_beside_varied_formulas_apply_to_each(load, keys):
    assert list(formulas(load(f"models: {{m: {{{keys}}}}}")).values()) == ["y ~ w + z"]


def test_a_models_own_key_replaces_one_that_its_parent_varies(load):
    spec = load(MODEL + "    each: {family: [logit, probit], add: [a, b]}\n  n: {extends: m, family: lpm}")
    assert {name: spec.models[name].family for name in spec.chosen(["n"])} == {"n.a": "lpm", "n.b": "lpm"}


def test_a_label_in_defaults_is_refused(load):
    with pytest.raises(UserError, match="One label"):
        load("defaults: {label: Model}\n" + MODEL)


@pytest.fixture(scope="module")
def fit():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"x": draw.normal(size=400), "z": draw.normal(size=400), "my b": draw.integers(0, 2, 400)})
    frame["g"] = draw.choice(["a", "b", "c:d"], 400)
    frame["y"] = (frame.x + draw.normal(size=400) > 0).astype(int)
    return binreg.fit(frame, "y ~ x * g * `my b` + poly(z, 2)")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"step": {"g": 2}}, "no amount"),
        ({"step": {"my b": 2}}, "no amount"),
        ({"variables": "z", "step": {"x": 2}}, "does not report"),
        ({"type": "odds_ratio", "variables": "g", "step": "sd"}, "None of"),
        ({"type": "prediction", "set": {"g": ["a", "b"]}, "by": "g", "compare": "g"}, "both `set` and `by`"),
    ],
)
def test_an_effects_key_that_could_not_be_honoured_is_refused(fit, keys, words):
    with pytest.raises(UserError, match=words):
        fit.effects(**keys)


def test_a_name_given_twice_is_reported_once(fit):
    assert list(fit.effects(variables=["x", "x"], by=["g", "g"])["at"]) == ["g=a", "g=b", "g=c:d"]


X_BY_G = ["x:g[b]", "x:g[c:d]", "x:g[b]:my b", "x:g[c:d]:my b"]


@pytest.mark.parametrize(
    ("term", "coefficients"),
    [
        ("x:g", X_BY_G),
        ("g : x", X_BY_G),
        ("`my b`:g:x", X_BY_G[2:]),
        ("x:my b", ["x:my b", *X_BY_G[2:]]),
        ("my b:x", ["x:my b", *X_BY_G[2:]]),
        ("poly(z,2)", ["poly(z, 2)[1]", "poly(z, 2)[2]"]),
        ("x:g[c:d]", ["x:g[c:d]"]),
        ("g[c:d]:x", ["x:g[c:d]"]),
    ],
)
def test_a_term_is_tested_with_those_that_contain_it(fit, term, coefficients):
    expected = fit.test(hypothesis=[f"{name} = 0" for name in coefficients])
    pd.testing.assert_frame_equal(fit.test(terms=[term]), expected)


def test_an_interaction_that_the_model_lacks_is_refused_with_its_terms(fit):
    with pytest.raises(UserError) as caught:
        fit.test(terms=["x:z"])
    assert "no term with `x:z`" in str(caught.value)
    assert "`x:g`" in str(caught.value)
