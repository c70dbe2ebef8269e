"""Thresholds have effects of their own; squares and products move with their sources, wherever they were made."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import MEANS, Textbook, assert_same_tables, by_term, delta, matrix, people

import binreg

DATA = people(600, seed=3)


@pytest.mark.parametrize("at", ["observed", "typical"])
@pytest.mark.parametrize("family", ["lpm", "logit", "probit"])
@pytest.mark.parametrize("dummy", ["high", "I(x > 0.5)", "ifelse(x > 0.5, 1, 0)"])
def test_a_threshold_has_the_effects_of_a_hand_made_dummy(dummy, family, at):
    derive = {"high": "x > 0.5"}
    effects = binreg.fit(DATA, f"y ~ x * {dummy} + z", family=family, derive=derive).effects(at=at)
    by_hand = binreg.fit(DATA.assign(own=1.0 * (DATA.x > 0.5)), "y ~ x * own + z", family=family).effects(at=at)
    assert_same_tables(effects, by_hand.assign(term=["x", dummy, "z"]))


def test_the_jump_and_the_slope_agree_with_a_calculation_by_hand():
    def average(b, high, x=DATA.x):
        return MEANS["logit"](matrix(DATA, x, high + 0 * DATA.x) @ b).mean()

    high = 1.0 * (DATA.x > 0.5)
    book = Textbook(matrix(DATA, "x", high), DATA.y, "logit")
    slope = delta(lambda b: (average(b, high, DATA.x + 1e-5) - average(b, high)) / 1e-5, book.coefficients, book.robust)
    jump = delta(lambda b: average(b, 1) - average(b, 0), book.coefficients, book.robust)
    fit = binreg.fit(DATA, "y ~ x + I(x > 0.5)")
    assert_allclose(fit.effects()[["estimate", "std_error"]], [slope, jump], rtol=1e-4)
    stepped = average(book.coefficients, 1.0 * (DATA.x + 1 > 0.5), DATA.x + 1) - average(book.coefficients, high)
    assert by_term(fit.effects(step=1))["x"] == pytest.approx(stepped)


def test_bins_have_the_effects_of_a_hand_made_factor():
    derive = {"band": {"cases": {"low": "z < 2", "mid": "z < 4"}, "else": "top"}}
    effects = binreg.fit(DATA, "y ~ z + band", derive=derive).effects()
    by_hand = DATA.assign(band=np.select([DATA.z < 2, DATA.z < 4], ["low", "mid"], "top"))
    assert_same_tables(effects, binreg.fit(by_hand, "y ~ z + band").effects())


def test_a_variable_with_only_thresholds_has_no_derivative_and_they_answer_for_it():
    inline = binreg.fit(DATA, "y ~ I(count == 3) + I(count == 4) + x")
    assert list(inline.effects().term) == ["I(count == 3)", "I(count == 4)", "x"]
    assert list(inline.effects(variables=["count"]).term) == ["I(count == 3)", "I(count == 4)"]
    derived = binreg.fit(DATA, "y ~ high + x", derive={"high": "z > 3"})
    assert list(derived.effects(variables=["z"]).term) == ["high"]
    assert list(binreg.fit(DATA, "y ~ floor(z)").effects().term) == ["z"]


def test_a_request_that_names_a_follower_sets_it_directly():
    fit = binreg.fit(DATA, "y ~ z + z2", family="lpm", derive={"z2": "z^2"})
    assert fit.effects(variables=["z2"]).estimate[0] == pytest.approx(by_term(fit.coefficients())["z2"])
    assert fit.effects(variables=["z2"], at="typical").estimate[0] == pytest.approx(by_term(fit.coefficients())["z2"])


@pytest.mark.parametrize(
    ("stored", "term", "tolerance"),
    [
        (lambda d: d.z**2, "I(z^2)", 1e-9),
        (lambda d: -(d.z**3) / 1000, "I(-z^3 / 1000)", 1e-9),
        (lambda d: (d.z**2).astype(np.float32), "I(z^2)", 1e-4),
        (lambda d: (d.z**2 / 10).round(2), "I(z^2 / 10)", 2e-2),
        (lambda d: np.log(d.z), "log(z)", 1e-9),
        (lambda d: np.log10(d.z + 1).round(5), "log1p(z)", 1e-3),
        (lambda d: (d.z - 3) ** 2 / 10, "I(z^2)", 1e-9),
        (lambda d: d.z * d.d, "z:d", 1e-9),
        (lambda d: d.z * d.x, "z:x", 1e-9),
        (lambda d: d.d * (d.wave > 3), "d:late", 1e-9),
        (lambda d: d.z * (d.sex == "male"), "z:sex", 1e-9),
    ],
)
def test_a_product_in_the_file_follows_its_sources(stored, term, tolerance):
    data = DATA.assign(late=1.0 * (DATA.wave > 3), sex=np.where(DATA.t % 2, "male", "female"))
    fit = binreg.fit(data.assign(saved=stored(data)), "y ~ saved + z + d + x + late + sex")
    written = binreg.fit(data, f"y ~ z + d + x + late + sex + {term}")
    assert_same_tables(fit.effects(), written.effects(), tolerance, ["estimate", "std_error"])
    assert any(note.startswith("saved is") for note in fit.notes)


@pytest.mark.parametrize("formula", ["y ~ age + saved", "y ~ saved + age"])
@pytest.mark.parametrize("stored", [lambda age: np.log(age).round(3), lambda age: (age - 30) ** 2, lambda age: age**2])
def test_the_curve_follows_whole_years_and_not_the_other_way_round(formula, stored):
    data = DATA.assign(age=30 + DATA.t % 25)
    assert list(binreg.fit(data.assign(saved=stored(data.age)), formula).effects().term) == ["age"]


def test_a_square_is_found_after_both_columns_were_rounded():
    data = DATA.assign(z=DATA.z.round(2), z2=(DATA.z**2).round(2))
    assert list(binreg.fit(data, "y ~ z + z2").effects().term) == ["z"]


@pytest.mark.parametrize("seed", range(10))
def test_columns_that_are_no_products_keep_their_effects(seed):
    data, random = people(300, seed), np.random.default_rng(seed)
    nearly = data.z**2
    nearly[7] += 1
    data = data.assign(
        year=2000 + data.wave,
        flat=100 + random.integers(2, size=300),
        nearly=nearly,
        nested=data.d * random.integers(2, size=300),
        whole=(data.x * 50).round(),
    )
    names = ["x", "z", "d", "year", "flat", "nearly", "nested", "whole"]
    assert list(binreg.fit(data, "y ~ " + " + ".join(names), family="lpm").effects().term) == names
