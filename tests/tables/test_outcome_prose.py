"""Live numbers, sentences, equations and the default text for ordered, multinomial, count and fractional models."""

import html
import re
from dataclasses import replace
from math import exp

import numpy as np
import pandas as pd
import pytest

from binreg.errors import UserError

SPEC = """
    data:
      path: data.csv
      derive: {outcome: vote}
      variables:
        grade: {levels: [low, mid, high]}
        vote: {reference: Lab, labels: {Con: Tory}}
    models:
      ordered: {family: ordered_logit, formula: grade ~ x + g}
      probit: {family: ordered_probit, formula: grade ~ g}
      choice: {family: multinomial, formula: vote ~ x + g}
      crossed: {family: multinomial, formula: outcome ~ x * g}
      rates: {family: poisson, formula: n ~ x + g + offset(log(t))}
      shares: {family: fractional, formula: s ~ x + g}
      shifted: {formula: I(n > 1) ~ x + offset(0.5 * x)}
      jump: {formula: I(n > 1) ~ I(x > 0) + g}
    effects:
      ame: {type: marginal}
      at: {type: prediction, set: {g: [a, b]}}
      or: {type: odds_ratio}
      gap: {type: difference, models: choice, from: {g: a}, to: {g: b}, measure: odds_ratio}
    tests:
      brant: {type: proportional_odds, models: ordered}
    tables: {}
"""


@pytest.fixture(scope="module")
def analysed(build):
    draw = np.random.default_rng(1)
    x, g, t = draw.normal(size=900), draw.choice(["a", "b"], 900), draw.uniform(1, 4, 900)
    latent = x + draw.logistic(size=900) * np.where(g == "b", 3, 0.7)  # so that g's slope differs by cutpoint
    columns = {
        "grade": np.array(["low", "mid", "high"])[np.digitize(latent, [-1, 1])],
        "vote": np.array(["Con", "Lab", "Lib"])[
            np.argmax(draw.gumbel(size=(3, 900)) + np.array([x, 0 * x, g == "b"]), axis=0)
        ],
        "n": draw.poisson(t * np.exp(0.3 * x)),
        "s": 1 / (1 + np.exp(-x - draw.normal(size=900))),
    }
    return build(SPEC, data=pd.DataFrame({"x": x, "g": g, "t": t, **columns}))


@pytest.fixture
def says(analysed, tmp_path):
    def run(expression):
        document = analysed.spec.document.model_copy(update={"report": expression and "{{ " + expression + " }}"})
        built = replace(analysed, spec=replace(analysed.spec, document=document), folder=tmp_path).write()
        body = re.search("<main>(.*)</main>", built.text("report.html"), re.DOTALL)[1]
        return " ".join(html.unescape(re.sub("<small>.*?</small>|<.*?>", "", body)).split())

    return run


@pytest.fixture
def value(analysed):
    def find(model, block, term, level=None):
        rows = (row for row in analysed.results[model].block(block) if row.term == term)
        return next(row.estimate for row in rows if level is None or row.category.level == level)

    return find


def test_levels_and_cutpoints_are_chosen_by_name(says, value):
    assert says('coef("x", "choice", vote="Con")') == f"{value('choice', 'coef', 'x', 'Con'):.3f}"
    assert says('coef("x", "crossed", outcome="Lib") | abs') == f"{-value('crossed', 'coef', 'x', 'Lib'):.3f}"
    assert says('coef("mid|high", "ordered")') == f"{value('ordered', 'cut', 'mid|high'):.3f}"
    assert says('coef("cut[mid|high]", "ordered")') == says('coef("mid|high", "ordered")')
    assert says('test("brant")') == f"{value('ordered', 'brant', 'chi2'):.2f}"
    assert says('effect("ame", "shares", "x") | points') == f"{100 * value('shares', 'ame', 'x'):.1f} percentage points"


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ('coef("x", "choice")', 'as in `vote="Con"`. `vote` takes `Con` and `Lib`'),
        ('coef("x", "choice", vote="Lab")', "reference"),
        ('effect("at", "ordered")', 'as in `grade="low", g="a"`'),
        ('sentence("ame", "crossed", "x")', 'as in `at={"outcome": "Con"}`'),
        ('effect("ame", "rates", "x") | points', "own units"),
        ('effect("at", "rates", g="a") | percent', "own units"),
        ('effect("ame", "shares", "x") | percent', "Use `points`"),
        ('coef("low|mid", "ordered") | percent', "not on the scale"),
        ('sentence("coef", "ordered", "low|mid")', "cannot be read by itself"),
        ('sentence("coef", "probit", "g")', "no plain reading"),
        ('sentence("coef", "shifted", "x")', "in an offset too"),
        ('effect("ame", "jump", "x")', 'term="I(x > 0)"'),
    ],
)
def test_what_is_ambiguous_or_would_mislead_is_refused(says, expression, words):
    with pytest.raises(UserError, match=re.escape(words)):
        says(expression)


@pytest.mark.parametrize(
    ("model", "term", "level", "subject"),
    [
        ("ordered", "x", None, "the odds of a higher level of “grade” are"),
        ("choice", "g[b]", "Con", "the odds of “vote = Tory” against “vote = Lab” are"),
        ("rates", "x", None, "the rate of “n” is"),
        ("shares", "x", None, "the odds of the mean share of “s” are"),
    ],
)
def test_a_coefficient_reads_as_its_models_own_ratio(says, value, model, term, level, subject):
    arguments = f'"{model}", "{term}"' + (f', vote="{level}"' if level else "")
    sentence = says(f'sentence("coef", {arguments})')
    assert f"{subject} {exp(value(model, 'coef', term, level)):.2f} times as high" in sentence
    assert model == "rates" or says(f'sentence("or", {arguments})') == sentence


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        (
            '"ame", "ordered", "x", grade="high"',
            r"higher, the probability of “grade = high” is about [\d.]+ percentage",
        ),
        (
            '"at", "choice", g="a", vote="Lab"',
            r"^Where “g” is a, the probability of “vote = Lab” is predicted to be \S+%",
        ),
        ('"gap", vote="Lib"', r"^Where “g” is b rather than a, the odds of “vote = Lib” are [\d.]+ times"),
        ('"ame", "rates", "x"', r"the mean of “n” is about [\d.]+ higher"),
        ('"at", "rates", g="a"', r"the mean of “n” is predicted to be [\d.]+ \("),
        ('"at", "shares", g="a"', r"the mean share of “s” is predicted to be [\d.]+%"),
        ('"or", "crossed", "x", g="b", at={"outcome": "Lib"}', "and “g” is b, the odds of “outcome = Lib” against"),
    ],
)
def test_other_effects_speak_of_what_the_model_predicts(says, arguments, pattern):
    assert re.search(pattern, says(f"sentence({arguments})"))


def test_equations(says, value):
    def shape(model):
        return re.sub(r"(?:[−+] ?)?\d\.\d{3}", "#", says(f'equation("{model}")'))

    assert shape("ordered") == "Pr(grade ≤ j) = Λ(κj − [# x # g: b]) κj = # for j = low, # for j = mid"
    assert f"κj = −{-value('ordered', 'cut', 'low|mid'):.3f} for" in says('equation("ordered")')
    lines = [f"log[Pr(vote = {level}) / Pr(vote = Lab)] = # # x # g: b" for level in ("Tory", "Lib")]
    assert shape("choice") == " ".join(lines)
    assert shape("rates") == "E(n) = exp(# # x # g: b + log(t))"
    assert shape("shares") == "E(s) = Λ(# # x # g: b)"
    assert shape("shifted").endswith("# x + 0.5 × x)")


def test_the_default_report_says_what_is_modelled(says):
    text = says(None)
    assert "“grade” are, from low to high, “low”, “mid” and “high”" in text and "with the reference, “Lab”" in text
    assert "“n” is a count" in text and "“s” is a share" in text and "log(t) enters as an offset" in text
    assert "Brant’s test rejects what the models “Ordered logit” and “Ordered probit” assume" in text


def test_the_default_text_does_not_describe_a_rare_level(build):
    draw = np.random.default_rng(1)
    data = pd.DataFrame({"v": ["Anarchist"] * 3 + list(draw.choice(["Con", "Lab"], 200)), "x": draw.normal(size=203)})
    spec = (
        "data: {path: data.csv, variables: {v: {reference: Lab}}}\nmodels: {m: {formula: v ~ x, family: multinomial}}"
    )
    page = build(spec, data=data).write().text("report.html")
    assert "the probability of “v = Con”" in page and "Anarchist" not in page
