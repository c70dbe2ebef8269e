import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import FAMILIES, Textbook, assert_same_tables, by_term, matrix, people
from scipy import optimize, special, stats

import binreg
from binreg import UserError, limits
from binreg.spec.families import FAMILIES as TRAITS
from binreg.stats import gram, parallel
from binreg.stats.families import BY_LINK
from binreg.stats.measures import area_under_curve

DATA = people()


@pytest.mark.parametrize("family", FAMILIES)
def test_coefficients_and_default_errors_match_the_textbook(family):
    table = binreg.fit(DATA, "y ~ x * d + log(z) + g", family=family).coefficients()
    x = matrix(DATA, "x", "d", np.log(DATA.z), DATA.g == "B", DATA.g == "c", DATA.x * DATA.d)
    book = Textbook(x, DATA.y, family)
    assert list(table.term) == ["(Intercept)", "x", "d", "log(z)", "g[B]", "g[c]", "x:d"]
    assert_allclose(table.estimate, book.coefficients, rtol=1e-7)
    assert_allclose(table.std_error, np.sqrt(np.diag(book.robust)), rtol=1e-7)
    tail = stats.t(len(DATA) - 7).sf if family == "lpm" else stats.norm.sf
    assert_allclose(table.p_value, 2 * tail(np.abs(table.estimate / table.std_error)), rtol=1e-9)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_familys_derivatives_are_those_of_its_functions(name):
    family, index, h = BY_LINK[TRAITS[name].link], np.linspace(-4, 2, 25), 1e-5
    for functions, signs in [(family.derivatives, (1, 1))] + [
        (lambda at, y=y: family.likelihood(at, np.full(len(at), y)), (1, -1)) for y in (0.0, 1.0)
    ]:
        for order, sign in enumerate(signs):
            slope = (functions(index + h)[order] - functions(index - h)[order]) / (2 * h)
            assert_allclose(sign * functions(index)[order + 1], slope, rtol=1e-5, atol=1e-8)
    assert_allclose(family.link(family.mean(index)), index, atol=1e-9)


@pytest.mark.parametrize(("name", "exact"), [("logit", special.log_expit), ("probit", special.log_ndtr)])
def test_log_likelihoods_are_exact_far_in_the_tails(name, exact):
    index = np.array([-5000.0, -800, -45, -8, 8, 45, 800])
    value, score, curvature = BY_LINK[TRAITS[name].link].likelihood(index, np.ones(7))
    assert_allclose(value, exact(index), rtol=1e-12, atol=1e-15)
    assert np.isfinite([score, curvature]).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_a_regressors_unit_changes_only_its_own_scale(family, unit):
    plain = binreg.fit(DATA, "y ~ x * z + I(x^2)", family=family).coefficients()
    scaled = binreg.fit(DATA.assign(x=DATA.x * unit), "y ~ x * z + I(x^2)", family=family).coefficients()
    assert_allclose(scaled.estimate * [1, unit, 1, unit**2, unit], plain.estimate, rtol=1e-7)
    assert_allclose(scaled.p_value, plain.p_value, rtol=1e-6)


@pytest.mark.parametrize("family", ["lpm", "logit", "probit"])
def test_a_raw_year_cubed_and_interacted_is_as_good_as_a_centred_one(family):
    formula = "y ~ wave * x + I(wave^2) + I(wave^3)"
    centred = binreg.fit(DATA.assign(wave=DATA.wave * 3), formula, family=family)
    raw = binreg.fit(DATA.assign(wave=DATA.wave * 3 + 2000), formula, family=family)
    assert_allclose(raw.predict(), centred.predict(), rtol=1e-6)
    assert_same_tables(raw.effects(), centred.effects(), rtol=1e-5)
    assert_same_tables(raw.test(terms="wave"), centred.test(terms="wave"), 1e-5, ["estimate", "df"])


@pytest.mark.parametrize("family", ["logit", "probit", "cloglog"])
def test_an_outlier_far_in_the_tail_is_not_mistaken_for_separation(family):
    data = DATA.copy()
    data.loc[0, ["x", "y"]] = 1e6, 1
    fit = binreg.fit(data, "y ~ x + z", family=family, se="HC0")
    assert by_term(fit.measures())["n"] == len(data)
    assert_same_tables(fit.coefficients(), binreg.fit(data[1:], "y ~ x + z", family=family, se="HC0").coefficients())


def test_an_outlier_on_the_wrong_side_still_gives_the_maximum():
    data = DATA.copy()
    data.loc[0, ["x", "y"]] = 60, 0
    x, sign = matrix(data, "x"), 2 * data.y.to_numpy() - 1
    best = optimize.minimize(lambda b: -special.log_ndtr(sign * (x @ b)).sum(), [0, 0], method="Nelder-Mead", tol=1e-11)
    assert_allclose(binreg.fit(data, "y ~ x", family="probit").coefficients().estimate, best.x, atol=1e-6)


@pytest.mark.parametrize("family", ["lpm", "logit"])
def test_the_later_of_collinear_terms_is_omitted(family):
    data = DATA.assign(total=DATA.x + 2 * DATA.z, one=3.0, only="a")
    fit = binreg.fit(data, "y ~ x + one + z + total + only + d", family=family)
    plain = binreg.fit(data, "y ~ x + z + d", family=family)
    table, effects = fit.coefficients(), fit.effects()
    assert list(table.term[table.estimate.isna()]) == ["one", "total", "only"]
    assert_same_tables(table.dropna(subset="estimate"), plain.coefficients())
    assert_same_tables(effects.dropna(subset="estimate"), plain.effects())
    assert any("one, total and only" in note for note in fit.notes)


def test_an_effect_that_needs_an_empty_cell_gets_no_number():
    data = DATA[~((DATA.g == "c") & (DATA.d == 1))]
    effects = by_term(binreg.fit(data, "y ~ g * d + x", family="lpm").effects())
    assert list(effects.index[effects.isna()]) == ["g[c]", "d"]


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ 0 + g + g:d", ["g[a]", "g[B]", "g[c]", "g[a]:d", "g[B]:d", "g[c]:d"]),
        ("y ~ x / g", ["(Intercept)", "x", "x:g[B]", "x:g[c]"]),
        ("y ~ factor(d):x - 1", ["factor(d)[0]:x", "factor(d)[1]:x"]),
        ("y ~ x:g + g", ["(Intercept)", "g[B]", "g[c]", "x:g[a]", "x:g[B]", "x:g[c]"]),
        ("y ~ poly(x, 2):d", ["(Intercept)", "poly(x, 2)[1]:d", "poly(x, 2)[2]:d"]),
    ],
)
def test_contrasts_follow_rs_rules(formula, terms):
    table = binreg.fit(DATA, formula).coefficients()
    assert list(table.term) == terms
    assert table.estimate.notna().all()


def test_blocks_threads_and_the_memory_limit_change_no_digit(monkeypatch):
    data = people(70_000, seed=3)

    def numbers():
        fit = binreg.fit(data, "y ~ x * g + factor(wave) + log(z)", se={"type": "cluster", "by": "town"})
        return pd.concat([fit.coefficients(), fit.effects(variables=["x", "g"]), fit.measures()])

    monkeypatch.setattr(parallel, "_threads", 1)
    alone = numbers()
    monkeypatch.setattr(parallel, "_threads", 3)
    monkeypatch.setattr(limits, "MATRIX_BYTES", 100_000)
    pd.testing.assert_frame_equal(numbers(), alone, check_exact=True)


def test_a_fitted_model_does_not_hold_its_matrix():
    data = people(40_000, seed=2).assign(group=np.arange(40_000) % 50)
    binreg.fit(DATA, "y ~ x")
    tracemalloc.start()
    try:
        fit = binreg.fit(data, "y ~ x + factor(group)")
        fit.measures()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 8 * len(data) * len(fit.coefficients()) / 5


def test_a_warm_start_from_some_blocks_ends_at_the_same_maximum(monkeypatch):
    data = people(60_000, seed=4).sort_values("y")
    monkeypatch.setattr("binreg.stats.blocks.BLOCK_CELLS", 1)
    book = Textbook(matrix(data, "x", "z"), data.y, "probit")
    assert_allclose(binreg.fit(data, "y ~ x + z", family="probit").coefficients().estimate, book.coefficients, 1e-8)


@pytest.mark.parametrize(("width", "rows"), [(1, 4096), (8, 4097), (9, 5000), (23, 6143), (100, 4608)])
@pytest.mark.parametrize("in_tiles", [True, False])
def test_cross_products_are_the_same_on_any_processor(monkeypatch, in_tiles, width, rows):
    monkeypatch.setattr(gram, "has_small_matrix_kernels", lambda: in_tiles)
    random = np.random.default_rng(width)
    x = random.normal(size=(width, rows))
    for weights in (None, random.random(rows), random.normal(size=rows)):
        expected = np.einsum("in,jn,n->ij", x, x, np.ones(rows) if weights is None else weights)
        assert_allclose(gram.gram(x, weights), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("family", ["logit", "poisson"])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 300), (1e-60, 0), (1e60, 0)])
def test_a_large_fit_is_exact_at_any_scale_of_a_column(family, scale, shift):
    data = people(50_000, seed=5)
    book = Textbook(matrix(data, "z", "x"), data.y, family)
    slope = binreg.fit(data.assign(x=scale * data.x + shift), "y ~ z + x", family=family).coefficients().iloc[-1]
    assert_allclose(slope.estimate * scale, book.coefficients[-1], rtol=1e-10)
    assert_allclose(slope.std_error * scale, np.sqrt(book.robust[-1, -1]), rtol=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_the_auc_counts_every_pair_and_half_of_each_tie(seed):
    random = np.random.default_rng(seed)
    y, index = np.append([0.0, 1.0], random.integers(2, size=60)), random.integers(-seed, seed + 1, size=62) / 3
    wins = (1 + np.sign(index[y == 1, None] - index[y == 0])) / 2
    assert_allclose(area_under_curve(y, index, None), wins.mean(), rtol=1e-12)
    weights = random.random(62) * np.where(y == 1, 1, 1e-12 ** (seed % 3 - 1))
    pairs = np.outer(weights[y == 1], weights[y == 0])
    assert_allclose(area_under_curve(y, index, weights), np.average(wins, weights=pairs), rtol=1e-12)


@pytest.mark.parametrize("family", ["lpm", "logit", "probit"])
def test_fit_measures_match_their_definitions(family):
    fit = binreg.fit(DATA, "y ~ x + z + d", family=family, diagnostics=["vif"])
    x, y = matrix(DATA, "x", "z", "d"), DATA.y.to_numpy()
    book, table = Textbook(x, y, family), fit.measures()
    p, n, got = book.mean, len(y), by_term(table)
    expected = {
        "events": y.sum(),
        "brier": np.mean((y - p) ** 2),
        "correct": np.mean((p > 0.5) == y),
        "auc": stats.mannwhitneyu(p[y == 1], p[y == 0]).statistic / y.sum() / (n - y.sum()),
        "tjur_r2": p[y == 1].mean() - p[y == 0].mean(),
        **dict(zip("xzd", np.diag(np.linalg.inv(np.corrcoef(x[:, 1:].T))), strict=True)),
    }
    if family == "lpm":
        slopes = book.coefficients[1:]
        expected |= {"r2": 1 - np.var(y - p) / np.var(y), "outside_unit": np.sum((p < 0) | (p > 1))}
        expected |= {"f": slopes @ np.linalg.solve(book.robust[1:, 1:], slopes) / 3, "aic": 10 - 2 * book.loglik}
    else:
        null = stats.bernoulli(y.mean()).logpmf(y).sum()
        expected |= {"loglik": book.loglik, "mcfadden_r2": 1 - book.loglik / null, "lr_chi2": 2 * (book.loglik - null)}
        expected |= {"bic": 4 * np.log(n) - 2 * book.loglik}
    assert_allclose(got[list(expected)], list(expected.values()), rtol=1e-7)


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        (["No", "YES"], {}),
        ([False, True], {}),
        (["n", "y"], {}),
        (["lived", "died"], {"variables": {"y": {"event": "died"}}}),
        ([2, 1], {"variables": {"y": {"event": 1}}}),
    ],
)
def test_codings_of_the_outcome(values, keys):
    recoded = DATA.assign(y=np.array(values)[DATA.y.astype(int)])
    assert_same_tables(binreg.fit(recoded, "y ~ x", **keys).coefficients(), binreg.fit(DATA, "y ~ x").coefficients())


@pytest.mark.parametrize(
    ("formula", "keys", "words"),
    [
        ("g ~ x", {}, "3 values"),
        ("g ~ x", {"variables": {"g": {"event": "a"}}}, "3 values"),
        ("I(d + 1) ~ x", {}, "which is the event"),
        ("y ~ x + y", {}, "also a regressor"),
        ("y ~ factor(t)", {}, "identifier"),
        ("y ~ sqrt(x)", {}, r"sqrt\(x\)` has no finite value"),
        ("y ~ I(2 * y)", {"family": "lpm"}, "exactly"),
        ("y ~ poly(x, 6)", {"filter": "t < 7"}, "7 coefficients but only 7"),
        ("y ~ x", {"weights": {"column": "x", "type": "probability"}}, "negative"),
        ("y ~ x", {"famly": "probit"}, "Did you mean `family`"),
    ],
)
def test_mistakes_are_refused_with_their_cause(formula, keys, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(DATA, formula, **keys)


def test_new_rows_are_predicted_with_the_constants_and_levels_of_the_fit():
    formula = 'y ~ scale(x) + poly(z, 2) + winsorize(t, 0.1) + ns(lat, 3) + I(g == "c") + size'
    fit = binreg.fit(DATA, formula, derive={"size": "scale(log(weight))"})
    new = DATA[DATA.g == "a"].head(5).drop(columns="y")
    new.loc[new.index[0], "x"] = np.nan
    predicted = fit.predict(new)
    assert np.isnan(predicted.iloc[0])
    assert_allclose(predicted[1:], fit.predict()[new.index[1:]])
    with pytest.raises(UserError, match="never `other`"):
        binreg.fit(DATA, "y ~ g").predict(new.assign(g="other"))


def test_editing_the_frame_afterwards_changes_no_result():
    data = DATA.copy()
    fit = binreg.fit(data, "y ~ x + z")
    before = fit.effects()
    data.loc[:, "x"] = 0.0
    data.iloc[:50, 1] = 9.0
    pd.testing.assert_frame_equal(fit.effects(), before)
