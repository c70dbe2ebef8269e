import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import FAMILIES, MEANS, Textbook, assert_same_tables, by_term, delta, matrix, people
from scipy import stats

import binreg
from binreg import UserError

DATA = people()
FORMULA = "y ~ x * g + I(x^2) + log(z) * d"


def columns(data):
    b, c = data.get("B", data.g == "B"), data.get("c", data.g == "c")
    return matrix(data, "x", b, c, data.x**2, np.log(data.z), "d", data.x * b, data.x * c, np.log(data.z) * data.d)


class ByHand:
    def __init__(self, family, at="observed"):
        self.book, self.mean = Textbook(columns(DATA), DATA.y, family), MEANS[family]
        one = DATA[:1].assign(g="B", d=DATA.d.mode()[0])
        self.rows = {
            "observed": DATA,
            "typical": one.assign(x=DATA.x.mean(), z=DATA.z.mean()),
            "medians": one.assign(x=DATA.x.median(), z=DATA.z.median()),
            "means": one.assign(x=DATA.x.mean(), z=DATA.z.mean(), d=DATA.d.mean()),
        }[at]
        self.shares = {"B": (DATA.g == "B").mean(), "c": (DATA.g == "c").mean()} if at == "means" else {}

    def average(self, b, **changes):
        return self.mean(columns(self.rows.assign(**({} if "g" in changes else self.shares), **changes)) @ b).mean()

    def slope(self, b, name):
        up, down = (self.average(b, **{name: self.rows[name] + h}) for h in (1e-5, -1e-5))
        return (up - down) / 2e-5

    def __call__(self, quantity):
        return delta(quantity, self.book.coefficients, self.book.robust)


def numbers(table):
    return table[["estimate", "std_error"]].to_numpy()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("at", ["observed", "typical", "medians", "means"])
def test_marginal_effects_match_finite_differences(family, at):
    hand, table = ByHand(family, at), binreg.fit(DATA, FORMULA, family=family).effects(at=at)
    expected = {
        "x": hand(lambda b: hand.slope(b, "x")),
        "g[B]": hand(lambda b: hand.average(b, g="B") - hand.average(b, g="a")),
        "g[c]": hand(lambda b: hand.average(b, g="c") - hand.average(b, g="a")),
        "z": hand(lambda b: hand.slope(b, "z")),
        "d": hand(lambda b: hand.average(b, d=1) - hand.average(b, d=0)),
    }
    assert list(table.term) == list(expected)
    assert_allclose(numbers(table), list(expected.values()), rtol=2e-5)


@pytest.mark.parametrize(
    "term",
    [
        "sqrt(z)",
        "asinh(z)",
        "log1p(z)",
        "log10(z)",
        "exp(-z)",
        "abs(z - 2.5)",
        "scale(z)",
        "I(x / z)",
        "I(z^x)",
        "winsorize(z, 0.1)",
        "poly(z, 3)",
        "poly(z, 2, raw = TRUE):x",
        "ns(z, 4)",
        "ns(log(z), 2):g",
        "pmin(z, 3)",
    ],
)
def test_the_slope_passes_through_every_function(term):
    fit = binreg.fit(DATA, f"y ~ x + {term}")
    moved = fit.predict(DATA.assign(z=DATA.z + 1e-6)) - fit.predict(DATA.assign(z=DATA.z - 1e-6))
    assert_allclose(fit.effects(variables="z").estimate, moved.mean() / 2e-6, rtol=1e-5)


def test_a_natural_spline_spans_the_truncated_power_basis():
    knots = np.quantile(DATA.z, [0, 1 / 3, 2 / 3, 1])

    def basis(data):
        bend = [
            (np.maximum(data.z - k, 0) ** 3 - np.maximum(data.z - knots[3], 0) ** 3) / (knots[3] - k) for k in knots[:3]
        ]
        return matrix(data, "z", bend[0] - bend[2], bend[1] - bend[2])

    beyond = DATA[:4].assign(z=[-2, 1, 5, 30])
    expected = basis(beyond) @ Textbook(basis(DATA), DATA.y, "logit").coefficients
    assert_allclose(binreg.fit(DATA, "y ~ ns(z, 3)").predict(beyond, scale="link"), expected, rtol=1e-6)


def test_a_variable_in_a_term_without_a_derivative_moves_by_one():
    fit = binreg.fit(DATA, "y ~ wave + floor(wave / 3)")
    expected = (fit.predict(DATA.assign(wave=DATA.wave + 1)) - fit.predict()).mean()
    assert_allclose(fit.effects().estimate, expected)


@pytest.mark.parametrize(
    ("step", "size"), [("sd", DATA.z.std()), ("2sd", 2 * DATA.z.std()), ("iqr", stats.iqr(DATA.z)), (10, 10)]
)
def test_chosen_steps(step, size):
    hand = ByHand("logit")
    expected = hand(lambda b: hand.average(b, z=DATA.z + size) - hand.average(b))
    assert_allclose(numbers(binreg.fit(DATA, FORMULA).effects(variables="z", step=step)), [expected], rtol=1e-5)
    plain = binreg.fit(DATA, "y ~ z + d")
    ratios, unit = plain.effects(type="odds_ratio", step=step), plain.coefficients()
    for column in ("estimate", "conf_low", "conf_high"):
        assert_allclose(ratios[column], np.exp(unit[column] * [1, size, 1]))


@pytest.mark.parametrize("at", ["observed", "typical", "means"])
def test_derived_variables_follow_their_sources(at):
    inline = binreg.fit(DATA, "y ~ x + I(x^2) + I(x^4) + I(x * d) + d + log(z)")
    steps = {"x2": "x^2", "x4": "x2^2", "xd": "x * d", "log_z": "log(z)"}
    derived = binreg.fit(DATA, "y ~ x + x2 + x4 + xd + d + log_z", derive=steps)
    assert list(derived.effects().term) == ["x", "d", "log_z"]
    for keys in ({"variables": ["x", "d"], "set": {"z": [2, 9]}}, {"variables": "z"}):
        assert_same_tables(derived.effects(at=at, **keys), inline.effects(at=at, **keys))


def test_a_derived_variable_with_a_source_outside_the_model_stays_put():
    fit = binreg.fit(DATA, "y ~ x + ratio", derive={"ratio": "x / z"})
    assert_same_tables(fit.effects(), binreg.fit(DATA.assign(ratio=DATA.x / DATA.z), "y ~ x + ratio").effects())


def test_grids_of_values_ranges_and_quantiles():
    fit = binreg.fit(DATA, FORMULA)
    grid = {"x": {"from": 0, "to": 0.3, "by": 0.1}, "g": ["c", "a"], "z": {"quantiles": [0.25]}}
    table, hand, z = fit.effects(type="prediction", set=grid), ByHand("logit"), DATA.z.quantile(0.25)
    assert list(table["at"]) == [f"x={x}; g={g}; z={z}" for x in (0, 0.1, 0.2, 0.3) for g in "ca"]
    expected = [hand(lambda b, x=x, g=g: hand.average(b, x=x, g=g, z=z)) for x in (0, 0.1, 0.2, 0.3) for g in "ca"]
    assert_allclose(numbers(table), expected, rtol=1e-5)


@pytest.mark.parametrize("family", ["logit", "probit", "cloglog"])
def test_a_probabilitys_interval_is_the_indexs_transformed(family):
    fit, keys = binreg.fit(DATA, "y ~ x", family=family), {"type": "prediction", "set": {"x": [-300, -9, 0, 9, 300]}}
    ends = ["estimate", "conf_low", "conf_high"]
    assert_allclose(fit.effects(**keys)[ends], MEANS[family](fit.effects(scale="link", **keys)[ends]), atol=1e-9)


@pytest.mark.parametrize(("measure", "scale"), [("ratio", np.log), ("odds_ratio", stats.logistic.ppf)])
def test_ratios_have_intervals_from_the_log_scale(measure, scale):
    hand = ByHand("probit")
    log, error = hand(lambda b: scale(hand.average(b, d=1)) - scale(hand.average(b, d=0)))
    fit = binreg.fit(DATA, FORMULA, family="probit", level=0.9)
    row = fit.effects(type="difference", measure=measure, from_={"d": 0}, to={"d": 1}).iloc[0]
    assert_allclose(
        [row.estimate, row.conf_low, row.conf_high], np.exp(log + stats.norm.ppf([0.5, 0.05, 0.95]) * error), 1e-6
    )
    assert_allclose(row.p_value, 2 * stats.norm.sf(abs(log / error)), rtol=1e-5)


def test_second_differences_and_one_groups_effect_against_anothers():
    fit, hand = binreg.fit(DATA, FORMULA), ByHand("logit")
    second = fit.effects(type="difference", from_={"d": 0}, to={"d": 1}, set={"z": [1, 6]}, compare="z")
    gap = lambda b, z: hand.average(b, d=1, z=z) - hand.average(b, d=0, z=z)  # noqa: E731
    assert list(second["at"]) == ["z=6 vs 1"]
    assert_allclose(numbers(second), [hand(lambda b: gap(b, 6) - gap(b, 1))], rtol=1e-5)

    def within(b, group):
        hand.rows = DATA[DATA.g == group]
        return hand.slope(b, "x")

    assert_allclose(
        numbers(fit.effects(variables="x", by="g")), [hand(lambda b, g=g: within(b, g)) for g in "aBc"], 1e-5
    )
    expected = [hand(lambda b, g=g: within(b, g) - within(b, "a")) for g in "Bc"]
    assert_allclose(numbers(fit.effects(variables="x", by="g", compare="g")), expected, rtol=1e-5)


@pytest.mark.parametrize("inference", ["simulation", "bootstrap"])
def test_draws_agree_with_the_delta_method_in_a_large_sample(inference):
    fit = binreg.fit(people(1500, seed=2), "y ~ x + d")
    for keys in (
        {},
        {"type": "prediction", "by": "d"},
        {"type": "difference", "measure": "ratio", "from": {"d": 0}, "to": {"d": 1}},
    ):
        exact, drawn = fit.effects(**keys), fit.effects(inference=inference, draws=1500, **keys)
        assert_allclose(drawn.estimate, exact.estimate, rtol=1e-12)
        assert_allclose(drawn.std_error, exact.std_error, rtol=0.08)
        assert (np.abs(drawn.conf_low - exact.conf_low) < 0.3 * exact.std_error).all()


def test_simulation_has_the_t_tails_of_a_model_with_few_clusters():
    fit = binreg.fit(DATA, "y ~ x", family="lpm", se={"type": "cluster", "by": "wave"})
    exact, drawn = fit.effects(), fit.effects(inference="simulation", draws=40_000)
    assert abs(drawn.conf_high[0] - exact.conf_high[0]) < 0.06 * exact.std_error[0]
    assert_allclose(drawn.std_error, exact.std_error, rtol=0.02)


def test_crude_estimates_are_those_of_one_variable_on_the_same_rows():
    data = DATA.assign(z=DATA.z.where(DATA.t > 40))
    ratios = binreg.fit(data, "y ~ x + I(x^2) + g + z + x:z").effects(type="odds_ratio", crude=True)
    crude = by_term(ratios[ratios["at"] == ""])
    assert list(crude.index) == ["x", "I(x^2)", "g[B]", "g[c]", "z"]
    for formula in ("y ~ x + I(x^2)", "y ~ g", "y ~ z"):
        alone = by_term(binreg.fit(data.dropna(), formula).coefficients())[1:]
        assert_allclose(crude[alone.index], np.exp(alone))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"variables": "lat"}, "No chosen model depends on `lat`"),
        ({"type": "prediction", "set": {"g": "b"}}, "no level `b`"),
        ({"type": "prediction", "set": {"z": 0}}, "no finite value"),
        ({"type": "prediction", "set": {"x": "high"}}, "is numeric"),
        ({"type": "prediction", "set": {"x": {"n": 500}, "z": {"n": 500}}}, "more than 10,000 cells"),
        ({"set": {"x": {"n": 5000}}, "variables": "d", "inference": "simulation", "draws": 100_000}, "GiB at once"),
        ({"type": "risk_ratio"}, "poisson"),
        ({"step": "big"}, "not a step"),
    ],
)
def test_effects_without_a_meaning_are_refused(keys, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(DATA, FORMULA).effects(**keys)


def test_wald_tests_match_the_quadratic_form():
    fit, book = binreg.fit(DATA, FORMULA), Textbook(columns(DATA), DATA.y, "logit")
    unit = np.eye(10)
    cases = [
        ({"terms": "g"}, unit[[2, 3, 7, 8]], 0),
        (
            {"hypothesis": ["g[B]:x = 2 * `x` - 0.5", "I(x ^ 2)/2"]},
            np.array([unit[7] - 2 * unit[1], unit[4]]),
            [-0.5, 0],
        ),
        ({"hypothesis": ["g[B] = g[c] = 0", "g[B] == 0"]}, unit[[2, 3]], 0),
    ]
    for keys, rows, target in cases:
        gap, count = rows @ book.coefficients - target, len(rows)
        chi2, table = gap @ np.linalg.solve(rows @ book.robust @ rows.T, gap), fit.test(**keys)
        assert_allclose(table.estimate, [chi2 / count, chi2], rtol=1e-6)
        assert_allclose(table.p_value, [stats.f.sf(chi2 / count, count, 390), stats.chi2.sf(chi2, count)], rtol=1e-5)


@pytest.mark.parametrize(
    ("hypothesis", "words"),
    [
        ("g[b] = 0", r"Did you mean `g\[B\]`"),
        ("x * d = 1", "not a linear"),
        (["x = 0", "x = 1"], "contradict"),
        ("1 = 2", "no coef"),
    ],
)
def test_hypotheses_without_a_meaning_are_refused(hypothesis, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(DATA, FORMULA).test(hypothesis=hypothesis)


def test_likelihood_ratios_need_nested_models_on_the_same_rows():
    line, curve = binreg.fit(DATA, "y ~ x", family="lpm"), binreg.fit(DATA, "y ~ poly(x, 3)", family="lpm")
    logliks = [by_term(fit.measures())["loglik"] for fit in (curve, line)]
    assert_allclose(curve.test(against=line)[["estimate", "df"]], [[2 * (logliks[0] - logliks[1]), 2]])
    for other, words in [
        (binreg.fit(DATA, "y ~ z", family="lpm"), "not nested"),
        (binreg.fit(DATA, "y ~ x"), "differ in `family`"),
        (binreg.fit(DATA[1:], "y ~ x", family="lpm"), "different rows"),
    ]:
        with pytest.raises(UserError, match=words):
            curve.test(against=other)
