"""Ordered and multinomial models, against R and against their likelihoods written out and differenced numerically."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import Textbook, assert_same_tables, by_term, delta, matrix, people, same
from scipy import special, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import binreg
from binreg import UserError, limits

MROZ = pd.read_csv(Path(__file__).parents[2] / "specs/data/mroz.csv").assign(kids=lambda d: d.kidsge6.clip(upper=3))
FAMILIES = ["ordered_logit", "ordered_probit", "multinomial"]
FORMULA = "level ~ x + log(z) + g"


def with_levels(n=400, seed=0):
    data, random = people(n, seed), np.random.default_rng(seed)
    latent = 0.8 * data.x + 0.5 * (data.g == "c") + random.logistic(size=n)
    return data.assign(level=np.searchsorted([-1, 0, 1.2], latent))


DATA = with_levels()


def columns(data):
    return matrix(data, "x", np.log(data.z), data.g == "B", data.g == "c")


def probabilities(family, parameters, x, offset=0):
    """The parameters are in the order of `estimates`: slopes, then cutpoints, or one equation after another."""
    if family == "multinomial":
        return special.softmax(np.column_stack([np.zeros(len(x)), x @ parameters.reshape(-1, x.shape[1]).T]), axis=1)
    slopes, cuts = np.split(parameters, [x.shape[1] - 1])
    distribution = stats.logistic if family == "ordered_logit" else stats.norm
    return np.diff(distribution.cdf(np.r_[-np.inf, cuts, np.inf] - (x[:, 1:] @ slopes + offset)[:, None]), axis=1)


def estimates(fit):
    rows = fit._fit.findings.parameters
    rows = [row for row in rows if row.block == "coef"] + [row for row in rows if row.block == "cut"]
    return pd.DataFrame([row.model_dump() for row in rows]).astype(dict.fromkeys(["estimate", "std_error"], float))


class ByHand:
    def __init__(self, family, parameters, weights=1.0, offset=0):
        def each(at):
            return weights * np.log(probabilities(family, at, columns(DATA), offset)[np.arange(len(DATA)), DATA.level])

        self.scores = approx_fprime(parameters, each, centered=True)
        self.bread = np.linalg.inv(-approx_hess(parameters, lambda at: each(at).sum(), 5e-4))
        assert np.abs(self.bread @ self.scores.sum(axis=0)).max() < 1e-6  # so they are the maximum

    def sandwich(self, kernel):
        return self.bread @ self.scores.T @ kernel @ self.scores @ self.bread


@pytest.mark.parametrize(
    ("family", "expected", "errors", "loglik", "age_limits"),
    [
        (
            "ordered_logit",
            [-0.11196096762, -0.07402591006, 0.10252169566, -6.35633809292, -5.15162651472, -3.98118661726],
            [0.009447288281, 0.031268967448, 0.143544077697, 0.598092075885, 0.582193974487, 0.574017489932],
            -946.6770533,
            [-0.1307082851, -0.09365555091],
        ),
        (
            "ordered_probit",
            [-0.06670845669, -0.05179188103, 0.07578428295, -3.86980551395, -3.14620999452, -2.45201454044],
            [0.005463703034, 0.018373970155, 0.086120909007, 0.347417197023, 0.341315682950, 0.337921449505],
            -947.3356142,
            [-0.07745664804, -0.05603740214],
        ),
    ],
)
def test_ordered_models_agree_with_r(family, expected, errors, loglik, age_limits):
    """ordinal::clm, and its confint."""
    fit = binreg.fit(MROZ, "kids ~ age + educ + city", family=family, se="classical", interval="profile")
    table = estimates(fit)
    assert list(table.term) == ["age", "educ", "city", "0|1", "1|2", "2|3"]
    assert_allclose(table[["estimate", "std_error"]].T, [expected, errors], rtol=1e-6)
    assert_allclose(table.loc[0, ["conf_low", "conf_high"]].astype(float), age_limits, rtol=1e-4)
    assert by_term(fit.measures())["loglik"] == pytest.approx(loglik)


def test_a_multinomial_model_agrees_with_r():
    """nnet::multinom."""
    fit = binreg.fit(MROZ, "kids ~ age + educ", family="multinomial", se="classical")
    table = fit.coefficients()
    assert list(table["at"]) == ["kids=1"] * 3 + ["kids=2"] * 3 + ["kids=3"] * 3
    assert_allclose(table.estimate[-3:], [8.589569446, -0.1613069653, -0.18211821357], rtol=1e-5)
    assert_allclose(table.std_error[:3], [0.8933867672, 0.01401957595, 0.04475250945], rtol=1e-5)
    assert_allclose(by_term(fit.measures())[["deviance", "aic"]], [1869.250438, 1887.250438])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["classical", "HC1", "cluster", "hac", "weights"])
def test_errors_are_the_sandwich_of_the_likelihood(family, kind):
    n, lag = len(DATA), np.abs(DATA.t.to_numpy()[:, None] - DATA.t.to_numpy())
    keys = {
        "cluster": {"se": {"type": "cluster", "by": "town"}},
        "hac": {"se": {"type": "hac", "time": "t", "lags": 3}},
        "weights": {"se": "HC0", "weights": {"column": "weight", "type": "probability"}},
    }.get(kind, {"se": kind})
    table = estimates(binreg.fit(DATA, FORMULA, family=family, **keys))
    book = ByHand(family, table.estimate.to_numpy(), DATA.weight.to_numpy() if kind == "weights" else 1.0)
    factor = n / (n - len(table))
    covariance = {
        "classical": book.bread,
        "HC1": factor * book.sandwich(np.eye(n)),
        "cluster": 25 / 24 * book.sandwich(same(DATA.town)),
        "hac": factor * book.sandwich(np.maximum(1 - lag / 4, 0)),
        "weights": book.sandwich(np.eye(n)),
    }[kind]
    assert_allclose(table.std_error, np.sqrt(np.diag(covariance)), rtol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("at", ["observed", "typical"])
def test_effects_come_once_for_each_level(family, at):
    fit = binreg.fit(DATA, FORMULA, family=family, se="classical")
    parameters = estimates(fit).estimate.to_numpy()
    covariance = ByHand(family, parameters).bread
    rows = DATA if at == "observed" else DATA[:1].assign(x=DATA.x.mean(), z=DATA.z.mean(), g="B")

    def change(level, high, low, size=1):
        def quantity(b):
            up, down = (probabilities(family, b, columns(rows.assign(**side)))[:, level].mean() for side in (high, low))
            return (up - down) / size

        return delta(quantity, parameters, covariance)

    expected = [
        found
        for level in range(4)
        for found in (
            change(level, {"x": rows.x + 1e-4}, {"x": rows.x - 1e-4}, 2e-4),
            change(level, {"z": rows.z + 1e-4}, {"z": rows.z - 1e-4}, 2e-4),
            change(level, {"g": "B"}, {"g": "a"}),
            change(level, {"g": "c"}, {"g": "a"}),
        )
    ]
    effects = fit.effects(at=at)
    assert list(effects["at"]) == [f"level={level}" for level in range(4) for _ in range(4)]
    assert_allclose(effects[["estimate", "std_error"]], expected, rtol=1e-4)
    predicted = fit.effects(type="prediction", at=at)
    assert_allclose(predicted.estimate, probabilities(family, parameters, columns(rows)).mean(axis=0))
    assert (predicted.conf_low > 0).all()
    simulated = fit.effects(at=at, variables=["x"], inference="simulation", draws=1000)
    assert_allclose(simulated.std_error, effects.std_error[effects.term == "x"], rtol=0.15)


@pytest.mark.parametrize(("family", "binary"), list(zip(FAMILIES, ["logit", "probit", "logit"], strict=True)))
@pytest.mark.parametrize(
    "se",
    [
        {"type": "jackknife", "by": "town"},
        {"type": "wild", "by": "wave", "reps": 199},
        {"type": "survey", "strata": "d", "by": "town"},
        {"type": "conley", "lat": "lat", "lon": "lon", "cutoff_km": 40},
    ],
    ids=lambda se: se["type"],
)
def test_with_two_levels_they_are_the_binary_model(family, binary, se):
    fit = binreg.fit(DATA, "y ~ x + z", family=family, se=se, convention="stata")
    plain = binreg.fit(DATA, "y ~ x + z", family=binary, se=se, convention="stata")
    assert_same_tables(fit.coefficients()[-2:], plain.coefficients()[-2:], rtol=2e-3 if "reps" in se else 1e-5)
    assert_same_tables(fit.effects()[-2:], plain.effects(), rtol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_bootstrap_is_near_the_sandwich(family):
    resampled = binreg.fit(DATA, "level ~ x", family=family, se={"type": "bootstrap", "reps": 199})
    assert_allclose(
        estimates(resampled).std_error, estimates(binreg.fit(DATA, "level ~ x", family=family)).std_error, 0.2
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_blocks_and_units_change_nothing(family, monkeypatch):
    def everything(data, formula=FORMULA, **keys):
        fit = binreg.fit(data, formula, family=family, **keys)
        return pd.concat([fit.coefficients(), fit.measures(), fit.effects()])

    expanded = DATA.loc[DATA.index.repeat(DATA["count"] * 5)]
    counted = everything(DATA.assign(count=DATA["count"] * 5), weights={"column": "count", "type": "frequency"})
    monkeypatch.setattr("binreg.stats.blocks.BLOCK_CELLS", 1)
    monkeypatch.setattr(limits, "MATRIX_BYTES", 100_000)
    assert_same_tables(counted, everything(expanded))
    years = binreg.fit(DATA.assign(x=2000 + DATA.x), "level ~ x + I(x^2)", family=family)
    assert_same_tables(years.effects(), binreg.fit(DATA, "level ~ x + I(x^2)", family=family).effects(), rtol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_collinear_term_is_omitted(family):
    fit = binreg.fit(DATA.assign(twice=2 * DATA.x + 1), "level ~ x + twice + z", family=family)
    table = estimates(fit)
    assert set(table.status[table.term == "twice"]) == {"omitted"}
    assert_same_tables(
        table[table.term != "twice"],
        estimates(binreg.fit(DATA, "level ~ x + z", family=family)),
        columns=["estimate", "std_error"],
    )
    assert fit.effects(variables=["twice"]).estimate.isna().all()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_group_that_is_always_at_the_top_is_dropped_and_named(family):
    data = DATA.assign(level=DATA.level.where(DATA.g != "c", 3))
    fit, rest = binreg.fit(data, FORMULA, family=family), binreg.fit(data[data.g != "c"], FORMULA, family=family)
    table = estimates(fit)
    assert set(table.term[table.status == "separated"]) == {"g[c]"}
    assert_same_tables(table[table.status == "ok"], estimates(rest), columns=["estimate", "std_error"])
    assert any("predicted perfectly" in note and "g[c]" in note for note in fit.notes)
    share = (data.g != "c").mean()
    assert_allclose(fit.effects(variables=["x"]).estimate, share * rest.effects(variables=["x"]).estimate)
    assert list(fit.effects(variables=["g"]).estimate.isna()) == [False, True] * 4


@pytest.mark.parametrize("never", [0, 2])
def test_a_level_that_one_group_never_chooses_has_no_coefficient_there(never):
    """A saturated model reproduces each group's shares, also in the limit."""
    data = DATA[(DATA.g != "c") | (DATA.level != never)]
    fit = binreg.fit(data, "level ~ g", family="multinomial", se="classical")
    table, counts = fit.coefficients(), pd.crosstab(data.g, data.level)
    blank = table[table.estimate.isna()]
    assert set(blank.term) == {"g[c]"}
    assert list(blank["at"]) == (["level=2"] if never else ["level=1", "level=2", "level=3"])
    assert_allclose(table.estimate[table.term == "(Intercept)"], np.log(counts.loc["a"][1:] / counts.loc["a"][0]))
    shares = counts.div(counts.sum(axis=1), axis=0).loc[["a", "B", "c"]]
    predicted = fit.effects(type="prediction", by="g").estimate.fillna(0)
    assert_allclose(predicted, shares.T.to_numpy().ravel(), atol=1e-9)
    changes = fit.effects().query("term == 'g[c]'").estimate
    assert_allclose(changes, (shares.loc["c"] - shares.loc["a"]).where(shares.columns != never))
    measures = by_term(fit.measures())
    assert measures["loglik"] == pytest.approx(special.xlogy(counts.loc[shares.index], shares).to_numpy().sum())
    assert measures["n"] == len(data)
    assert any("ruled out" in note for note in fit.notes)


@pytest.mark.parametrize("family", FAMILIES[:2])
def test_a_dummy_that_splits_the_levels_makes_the_cutpoints_beyond_it_infinite(family):
    data = DATA.assign(high=1.0 * (DATA.level > 1), upper=DATA.level % 2)
    table = estimates(binreg.fit(data, "level ~ x + high", family=family, se="classical")).set_index("term")
    assert list(table.index[table.status == "separated"]) == ["high", "1|2", "2|3"]
    limit = binreg.fit(data, "upper ~ x + high", family=family.removeprefix("ordered_")).coefficients()
    assert_allclose(table.estimate[["x", "0|1"]], [limit.estimate[1], -limit.estimate[0]], rtol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_complete_separation_is_refused(family):
    with pytest.raises(UserError, match="`x` predicts `level` perfectly"):
        binreg.fit(DATA.assign(level=np.searchsorted([-1, 0, 1], DATA.x)), "level ~ x", family=family)


@pytest.mark.parametrize("seed", range(25))
def test_tiny_samples_reach_the_supremum_of_the_likelihood(seed):
    """Most are separated somehow. A ridge that fades away climbs towards the same value from below."""
    from scipy.optimize import minimize

    data, family = with_levels(22, seed), FAMILIES[seed % 3]
    data = data.assign(level=data.level.rank(method="dense").astype(int) - 1)
    x, count = matrix(data, "x", "d", data.g == "c"), data.level.max()

    def loss(b):
        b = b if family == "multinomial" else np.append(b[:3], np.cumsum(np.append(b[3], np.abs(b[4:]))))
        own = probabilities(family, b, x)[np.arange(len(x)), data.level]
        return -np.log(own + 1e-300).sum() + 1e-9 * b @ b

    start = np.zeros(4 * count) if family == "multinomial" else np.r_[0, 0, 0, np.ones(count)]
    fit = binreg.fit(data, 'level ~ x + d + I(g == "c")', family=family)
    assert by_term(fit.measures())["loglik"] == pytest.approx(-minimize(loss, start, tol=1e-9).fun, abs=2e-3)
    assert fit.effects(type="prediction").estimate.sum() == pytest.approx(1)


def test_the_order_must_be_known_and_empty_levels_are_named():
    words = DATA.assign(level=np.array(["low", "mid", "high", "top"])[DATA.level])
    with pytest.raises(UserError, match="no order but the alphabet"):
        binreg.fit(words, "level ~ x", family="ordered_logit")
    levels = ["none", "low", "mid", "high", "top"]
    fit = binreg.fit(words, "level ~ x", family="ordered_logit", variables={"level": {"levels": levels}})
    assert list(estimates(fit).term) == ["x", "low|mid", "mid|high", "high|top"]
    assert any("never" in note and "none" in note for note in fit.notes)
    factor = words.assign(level=pd.Categorical(words.level, levels, ordered=True))
    for other in (factor, DATA):
        assert_allclose(
            estimates(binreg.fit(other, "level ~ x", family="ordered_logit")).estimate, estimates(fit).estimate
        )


def test_the_outcomes_reference_changes_coefficients_but_no_effect():
    first = binreg.fit(DATA, FORMULA, family="multinomial")
    other = binreg.fit(DATA, FORMULA, family="multinomial", variables={"level": {"reference": 2}})
    assert list(other.coefficients()["at"].unique()) == ["level=0", "level=1", "level=3"]
    assert_allclose(other.coefficients().estimate[:5], -first.coefficients().estimate[5:10])
    assert_same_tables(first.effects(), other.effects())


def test_a_level_of_the_outcome_or_of_a_regressor_with_one_row_gets_no_number():
    lone = DATA.assign(level=DATA.level.where(DATA.index != 7, 9))
    fit = binreg.fit(lone, "level ~ x + g", family="multinomial")
    assert not any("separation" in note or "g[" in note for note in fit.notes)
    assert any("single observation" in note for note in fit.notes)
    for table in (fit.coefficients(), fit.effects()):
        assert set(table["at"][table.estimate.isna()]) == {"level=9"}
    rare = DATA.assign(g=DATA.g.where(DATA.index != DATA.index[DATA.level == 1][0], "z"))
    fit = binreg.fit(rare, "level ~ x + g", family="ordered_logit")
    for table in (fit.coefficients(), fit.effects()):
        assert set(table.term[table.estimate.isna()]) == {"g[z]"}


def test_an_ordered_model_takes_an_offset():
    fit = binreg.fit(DATA, FORMULA + " + offset(0.3 * d)", family="ordered_probit", se="classical")
    table = estimates(fit)
    book = ByHand("ordered_probit", table.estimate.to_numpy(), offset=0.3 * DATA.d.to_numpy())
    assert_allclose(table.std_error, np.sqrt(np.diag(book.bread)), rtol=1e-5)
    high, low = (probabilities("ordered_probit", table.estimate.to_numpy(), columns(DATA), o) for o in (0.3, 0))
    assert_allclose(fit.effects(variables=["d"]).estimate, (high - low).mean(axis=0))


def test_wald_and_likelihood_ratio_tests_span_the_equations():
    fit, small = (binreg.fit(DATA, f, family="multinomial", se="classical") for f in (FORMULA, "level ~ x + log(z)"))
    b = estimates(fit).estimate.to_numpy()
    covariance = ByHand("multinomial", b).bread

    def chi2(rows):
        return rows @ b @ np.linalg.solve(rows @ covariance @ rows.T, rows @ b)

    unit = np.eye(15)
    for keys, rows in [
        ({"terms": "g"}, unit[[3, 4, 8, 9, 13, 14]]),
        ({"hypothesis": "g[B] = g[c]"}, unit[[3, 8, 13]] - unit[[4, 9, 14]]),
        ({"hypothesis": "level[1]:x = level[3]:x"}, unit[[1]] - unit[[11]]),
    ]:
        found = fit.test(**keys).iloc[1]
        assert (found.estimate, found.df) == (pytest.approx(chi2(rows), rel=1e-5), len(rows))
    gain = by_term(fit.measures())["loglik"] - by_term(small.measures())["loglik"]
    assert_allclose(fit.test(against=small).loc[0, ["estimate", "df"]].astype(float), [2 * gain, 6])


def test_ratios_and_their_contrasts_are_given_for_each_equation():
    fit = binreg.fit(DATA, "level ~ d * x", family="multinomial")
    ratios, b = fit.effects(type="odds_ratio"), fit.coefficients().estimate.to_numpy().reshape(3, 4)
    assert_allclose(ratios.estimate[:12], np.exp(b.ravel()))
    in_group = ratios[(ratios.term == "x") & ratios["at"].str.endswith("d=1")]
    assert_allclose(in_group.estimate, np.exp(b[:, 2] + b[:, 3]))
    crude = fit.effects(type="odds_ratio", crude=True, variables=["x"])
    alone = binreg.fit(DATA, "level ~ x", family="multinomial").effects(type="odds_ratio", variables=["x"])
    assert_same_tables(crude, alone)


@pytest.mark.parametrize("clustered", [False, True])
def test_brants_test_is_the_wald_test_of_the_binary_fits(clustered):
    x = columns(DATA)
    books = [Textbook(x, DATA.level > cut, "logit") for cut in range(3)]

    def covariance(between):
        return np.block([[books[i].bread @ between(i, j) @ books[j].bread for j in range(3)] for i in range(3)])

    brants = covariance(lambda i, j: x.T @ (x * (books[max(i, j)].mean - books[i].mean * books[j].mean)[:, None]))
    sandwich = covariance(lambda i, j: 25 / 24 * books[i].scores.T @ same(DATA.town) @ books[j].scores)
    b, se = np.concatenate([book.coefficients for book in books]), {"type": "cluster", "by": "town"}
    fit = binreg.fit(DATA, FORMULA, family="ordered_logit", se=se if clustered else "HC1")
    for keys, slopes in [({}, [1, 2, 3, 4]), ({"terms": "g"}, [3, 4])]:
        rows = np.kron([[1, -1, 0], [1, 0, -1]], np.eye(5)[slopes])
        chi2, df = rows @ b @ np.linalg.solve(rows @ brants @ rows.T, rows @ b), len(rows)
        if clustered:  # Rao and Scott's second-order correction
            effects = np.linalg.eigvals(np.linalg.solve(rows @ brants @ rows.T, rows @ sandwich @ rows.T)).real
            inflation = 1 + effects.var() / effects.mean() ** 2
            chi2, df = chi2 / effects.mean() / inflation, df / inflation
        assert_allclose(
            fit.test(type="proportional_odds", **keys).loc[1, ["estimate", "df"]].astype(float), [chi2, df], 1e-5
        )
    assert by_term(fit.measures())["proportional_odds"] == pytest.approx(fit.test(type="proportional_odds").estimate[1])


def test_brants_test_holds_its_size_with_nearly_as_many_restrictions_as_clusters():
    def p_value(seed):
        fit = binreg.fit(
            with_levels(500, seed), FORMULA + " + d + lat", family="ordered_logit", se={"type": "cluster", "by": "town"}
        )
        return by_term(fit.measures(), "p_value")["proportional_odds"]

    assert sum(p_value(seed) < 0.05 for seed in range(60)) <= 7  # as 99% of exact tests would


def test_a_level_found_in_one_cluster_gets_no_false_precision():
    data = DATA.assign(level=DATA.level.where(DATA.town != 0, 9), town=DATA.town // 2)
    fit = binreg.fit(data, "level ~ lat", family="multinomial", se={"type": "cluster", "by": "town"})
    independent = binreg.fit(data, "level ~ lat", family="multinomial")
    assert fit.coefficients().std_error.iloc[-1] > 0.9 * independent.coefficients().std_error.iloc[-1]
    assert any("one cluster alone" in note for note in fit.notes)
    with pytest.raises(UserError, match="one cluster alone"):
        binreg.fit(data, "level ~ lat", family="multinomial", se={"type": "bootstrap", "by": "town"})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"se": "HC3"}, "several equations"),
        ({"absorb": "town"}, "absorbed from one equation"),
        ({"estimator": "firth"}, "cannot fit"),
        ({"penalty": "lasso"}, "A penalty is for"),
        ({"trials": "count"}, "yes/no outcome"),
        ({"weights": {"column": "weight", "type": "precision"}}, "Precision weights"),
        ({"formula": "level ~ x + offset(z)"}, "An offset has no meaning"),
        ({"formula": "level ~ 0 + x", "family": "ordered_logit"}, "cutpoints take the intercept's place"),
        ({"formula": "z ~ x"}, "the limit is 50"),
    ],
)
def test_what_has_no_meaning_is_refused_with_the_reason(keys, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(DATA, **{"formula": "level ~ x", "family": "multinomial"} | keys)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_without_regressors_gives_the_shares(family):
    fit = binreg.fit(DATA, "level ~ 1", family=family)
    assert_allclose(fit.effects(type="prediction").estimate, DATA.level.value_counts(normalize=True).sort_index())
    assert by_term(fit.measures())["mcfadden_r2"] == 0
