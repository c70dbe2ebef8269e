from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from oracle import FAMILIES, Textbook, assert_same_tables, by_term, matrix, people, same
from scipy import stats

import binreg
from binreg import UserError
from binreg.stats import parallel

DATA = people()
X = matrix(DATA, "x", "z")
N = len(DATA)


def errors(family, se, data=DATA, **keys):
    return binreg.fit(data, "y ~ x + z", family=family, se=se, **keys).coefficients().std_error


def clustered(labels):
    count = len(set(labels))
    return same(labels) * count / (count - 1)


def kilometres(data):
    lat, lon = np.radians(data.lat.to_numpy()), np.radians(data.lon.to_numpy())
    haversine = (
        np.sin((lat[:, None] - lat) / 2) ** 2
        + np.outer(np.cos(lat), np.cos(lat)) * np.sin((lon[:, None] - lon) / 2) ** 2
    )
    return 2 * 6371.0088 * np.arcsin(np.sqrt(haversine))


def bartlett(times, lags):
    times = np.asarray(times, float)
    return np.maximum(1 - np.abs(times[:, None] - times) / (lags + 1), 0)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("weighted", [False, True])
def test_every_sandwich_is_its_kernel_between_the_scores(family, weighted):
    book = Textbook(X, DATA.y, family, DATA.weight if weighted else None)
    keys = {"weights": {"column": "weight", "type": "probability"}} if weighted else {}
    linear, place = (
        (N - 1) / (N - 3) if family == "lpm" else 1,
        {"type": "conley", "lat": "lat", "lon": "lon", "cutoff_km": 60},
    )
    two_way = clustered(DATA.town) + clustered(DATA.wave) - clustered(DATA.town * 100 + DATA.wave)
    cases = [
        ("HC0", np.eye(N)),
        ("HC2", np.diag(1 / (1 - book.leverage))),
        ("HC3", np.diag(1 / (1 - book.leverage) ** 2)),
        ({"type": "cluster", "by": "town"}, clustered(DATA.town) * linear),
        ({"type": "cluster", "by": ["town", "wave"]}, two_way * linear),
        ({"type": "hac", "time": "t", "lags": 6}, bartlett(DATA.t, 6) * N / (N - 3)),
        ({"type": "hac", "time": "town", "lags": 2}, bartlett(DATA.town, 2) * N / (N - 3)),
        ({"type": "hac", "time": "t", "lags": 30, "by": "wave"}, bartlett(DATA.t, 30) * same(DATA.wave) * N / (N - 3)),
        (place, np.maximum(1 - kilometres(DATA) / 60, 0)),
        (place | {"kernel": "uniform", "cutoff_km": 25}, kilometres(DATA) <= 25),
    ]
    for se, kernel in cases:
        assert_allclose(errors(family, se, **keys), book.errors(kernel), rtol=1e-6, err_msg=str(se))


def test_cluster_sums_in_several_passes_are_the_same(monkeypatch):
    whole = errors("logit", se := {"type": "cluster", "by": ["town", "wave"]})
    monkeypatch.setattr("binreg.stats.scores._SUMS_CELLS", 30)
    assert_allclose(errors("logit", se), whole)


def test_newey_west_respects_gaps_and_counts_dates_in_their_own_unit():
    data = DATA.assign(t=DATA.t + 7 * (DATA.t > 100) + 2 * (DATA.t // 50))
    expected = Textbook(X, DATA.y, "logit").errors(bartlett(data.t, 5), N / (N - 3))  # 4 × 4^(2/9), rounded down
    months = pd.date_range("1970-01-31", periods=500, freq="ME")[data.t]
    for times in (data.t, data.t * 5 + 1900, 1950 + data.t / 12, months):
        assert_allclose(errors("logit", {"type": "hac", "time": "t"}, data.assign(t=times)), expected, rtol=1e-6)


def test_a_survey_keeps_the_psus_of_filtered_rows_and_centres_a_lone_one_at_zero():
    data = DATA.assign(stratum=DATA.town // 4)  # town 24 is alone in its stratum
    rows = (data.town != 3) & (data.z > 1)
    book = Textbook(X[rows], data.y[rows], "logit", data.weight[rows])
    totals = pd.DataFrame(book.scores).groupby(data.town[rows].to_numpy()).sum().reindex(range(25), fill_value=0)
    meat = np.outer(totals.loc[24], totals.loc[24]) + sum(4 * np.cov(totals[4 * s : 4 * s + 4].T) for s in range(6))
    se, weights = {"type": "survey", "strata": "stratum", "by": "town"}, {"column": "weight", "type": "probability"}
    fit = binreg.fit(data, "y ~ x + z", filter="town != 3 & z > 1", se=se, weights=weights)
    assert_allclose(fit.coefficients().std_error, np.sqrt(np.diag(book.bread @ meat @ book.bread)), rtol=1e-6)
    assert set(fit.coefficients().df) == {24 - 7}
    assert any("single PSU" in note for note in fit.notes)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_jackknife_is_the_spread_of_refits(family):
    full = Textbook(X, DATA.y, family).coefficients
    moves = np.array(
        [Textbook(X[DATA.wave != g], DATA.y[DATA.wave != g], family).coefficients - full for g in range(8)]
    )
    assert_allclose(
        errors(family, {"type": "jackknife", "by": "wave"}), np.sqrt(np.sum(moves**2, 0) * 7 / 8), rtol=1e-6
    )


@pytest.mark.parametrize("family", ["lpm", "logit"])
def test_the_jackknife_gives_no_error_for_a_clusters_own_dummy(family):
    se = {"type": "jackknife", "by": "wave"}
    dummies = by_term(binreg.fit(DATA, "y ~ x + factor(wave)", family=family, se=se).coefficients(), "std_error")
    assert list(dummies.dropna().index) == ["x"]
    assert_allclose(
        dummies["x"], binreg.fit(DATA, "y ~ x", family=family, se=se, absorb="wave").coefficients().std_error, 1e-6
    )


@pytest.mark.parametrize("family", ["lpm", "logit", "probit"])
@pytest.mark.parametrize("by", [[], ["town"]])
def test_the_bootstrap_agrees_with_the_sandwich(family, by):
    table = binreg.fit(
        DATA, "y ~ x + z", family=family, se={"type": "bootstrap", "by": by, "reps": 1500}
    ).coefficients()
    assert_allclose(table.std_error, errors(family, {"type": "cluster", "by": by} if by else "HC1"), rtol=0.09)
    assert list(table.p_value <= 0.05) == list(table.conf_low * table.conf_high > 0)


def test_batched_replicates_equal_refits_one_by_one():
    from binreg.stats.resampling import Refitter

    setup = binreg.fit(DATA, "y ~ x + z", family="cloglog")._fit.setup
    weights = np.random.default_rng(0).poisson(1, (5, N)).astype(float)
    expected = [Textbook(X[w > 0], DATA.y[w > 0], "cloglog", w[w > 0]).coefficients for w in weights]
    assert_allclose(
        Refitter(setup.solve(), setup.estimator, setup.blocks()).refit_batch(weights, 1e-2)[:, 0], expected, atol=1e-4
    )


def test_failed_replicates_are_counted():
    data = DATA.assign(rare=DATA.index.isin([*DATA.index[DATA.y == 1][:2], *DATA.index[DATA.y == 0][:20]]))
    fit = binreg.fit(data, "y ~ x + rare", se={"type": "bootstrap", "reps": 1000})
    assert 100 < by_term(fit.measures())["failed_replicates"] < 170  # both events go undrawn with chance exp(−2)
    assert fit.coefficients().std_error.max() < 2


@pytest.mark.parametrize("se", [{"type": "bootstrap", "reps": 400}, {"type": "wild", "by": "town", "reps": 1999}])
def test_replicates_depend_on_the_seed_and_not_on_the_threads(se, monkeypatch):
    def table(threads, seed):
        monkeypatch.setattr(parallel, "_threads", threads)
        return binreg.fit(DATA, "y ~ x + z", se=se, seed=seed).coefficients()

    pd.testing.assert_frame_equal(table(1, 5), table(3, 5), check_exact=True)
    assert not table(1, 5).equals(table(1, 6))


SIGNS = np.array(list(product([-1, 1], repeat=12)))
TWELVE = DATA[DATA.town < 12]


def enumerated_wild_p(rows, target):
    """Refits the LPM to the outcome that each of the 4,096 patterns of signs makes under the null."""
    x, y, member = matrix(TWELVE, "x", "z", "d"), TWELVE.y.to_numpy(), np.eye(12)[TWELVE.town]
    bread = np.linalg.inv(x.T @ x)
    free = bread @ x.T @ y
    null = free - bread @ rows.T @ np.linalg.solve(rows @ bread @ rows.T, rows @ free - target)
    outcomes = x @ null + SIGNS[:, TWELVE.town] * (y - x @ null)
    fits = outcomes @ x @ bread
    sums = np.einsum("ri,ig,iq->rgq", outcomes - fits @ x.T, member, x @ bread @ rows.T, optimize=True)
    gaps = fits @ rows.T - target
    statistics = np.sum(gaps * np.linalg.solve(sums.transpose(0, 2, 1) @ sums, gaps[..., None])[..., 0], axis=1)
    return np.mean(statistics >= statistics[-1] * (1 - 1e-9))


def test_the_wild_bootstrap_matches_enumeration_in_p_values_intervals_and_joint_tests():
    fit = binreg.fit(TWELVE, "y ~ x + z + d", family="lpm", se={"type": "wild", "by": "town", "reps": 40_000})
    row, unit = fit.coefficients().iloc[2], np.eye(4)
    assert abs(row.p_value - enumerated_wild_p(unit[[2]], 0)) < 0.008
    for end in (row.conf_low, row.conf_high):
        assert abs(enumerated_wild_p(unit[[2]], end) - 0.05) < 0.005
    joint = fit.test(hypothesis=["z = 0.01", "d = 0"]).p_value[0]
    assert abs(joint - enumerated_wild_p(unit[[2, 3]], np.array([0.01, 0]))) < 0.008
    assert_same_tables(fit.effects(), fit.coefficients()[1:], rtol=1e-5)


def test_the_score_bootstrap_matches_enumeration():
    def p_value(null):
        x, z = matrix(TWELVE, "x"), TWELVE.z.to_numpy()
        p = sm.GLM(TWELVE.y, x, sm.families.Binomial(), offset=null * z).fit(tol=1e-12).mu
        rest = z - x @ np.linalg.solve(x.T @ (x * (p * (1 - p))[:, None]), x.T @ (p * (1 - p) * z))
        statistics = np.abs(SIGNS @ np.bincount(TWELVE.town, rest * (TWELVE.y - p)))
        return np.mean(statistics >= statistics[-1] * (1 - 1e-9))

    fit = binreg.fit(TWELVE, "y ~ x + z", se={"type": "wild", "by": "town", "reps": 40_000})
    row = fit.coefficients().iloc[2]
    assert_allclose([p_value(0), p_value(row.conf_low), p_value(row.conf_high)], [row.p_value, 0.05, 0.05], atol=0.008)
    assert_allclose(fit.test(terms="z").p_value, row.p_value)


@pytest.mark.parametrize("family", ["logit", "probit", "cloglog"])
def test_profile_limits_are_where_the_deviance_reaches_its_critical_value(family):
    data, link = DATA[:60], {"logit": "Logit", "probit": "Probit", "cloglog": "CLogLog"}[family]
    row = binreg.fit(data, "y ~ x + z", family=family, se="classical", interval="profile").coefficients().iloc[1]

    def loglik(slope):
        distribution = sm.families.Binomial(getattr(sm.families.links, link)())
        return sm.GLM(data.y, matrix(data, "z"), distribution, offset=slope * data.x).fit(tol=1e-13).llf

    tails = [stats.chi2.sf(2 * (loglik(row.estimate) - loglik(value)), 1) for value in (row.conf_low, row.conf_high, 0)]
    assert_allclose(tails, [0.05, 0.05, row.p_value], rtol=1e-5)


def test_statas_convention_uses_the_observed_information():
    probit = sm.Probit(DATA.y, X)
    assert_allclose(errors("probit", "classical", convention="stata"), probit.fit(disp=0).bse, rtol=1e-6)
    robust = probit.fit(disp=0, cov_type="HC0").bse * np.sqrt(N / (N - 1))
    assert_allclose(errors("probit", "HC1", convention="stata"), robust, rtol=1e-6)


def test_an_indefinite_covariance_is_repaired_in_any_units():
    se, formula = {"type": "cluster", "by": ["count", "wave"]}, "y ~ x + z + d + lat + lon + t"
    fit = binreg.fit(DATA, formula, family="lpm", se=se)
    book = Textbook(matrix(DATA, "x", "z", "d", "lat", "lon", "t"), DATA.y, "lpm")
    raw = book.sandwich(clustered(DATA["count"]) + clustered(DATA.wave) - clustered(DATA["count"] * 100 + DATA.wave))
    assert np.linalg.eigvalsh(raw)[0] < 0
    assert (fit.coefficients().std_error ** 2 > np.maximum(np.diag(raw), 0)).all()
    assert any("positive semi-definite" in note for note in fit.notes)
    other = binreg.fit(DATA.assign(x=DATA.x * 1e5), formula, family="lpm", se=se)
    assert_allclose(other.coefficients().p_value, fit.coefficients().p_value, rtol=1e-7)


@pytest.mark.parametrize("family", ["lpm", "logit"])
def test_too_few_clusters_give_no_joint_test_and_no_false_star(family):
    se = {"type": "cluster", "by": "g"}
    assert binreg.fit(DATA, "y ~ x + z + d", family=family, se=se).test(terms=["x", "z", "d"]).estimate.isna().all()
    saturated = binreg.fit(DATA, "y ~ g", family=family, se=se)
    assert saturated.coefficients().estimate.notna().all()
    assert saturated.coefficients().p_value.isna().all()
    assert saturated.effects().p_value.isna().all()


@pytest.mark.parametrize("se", ["HC0", "HC2", "HC3"])
def test_a_row_with_leverage_one_gets_the_models_variance(se):
    data = DATA.assign(one=DATA.z + (DATA.index == 0))
    table = binreg.fit(data, "y ~ x + z + one", family="lpm", se=se).coefficients()
    rest = binreg.fit(DATA[1:], "y ~ x + z", family="lpm", se=se)
    assert_allclose(table.std_error[:2], rest.coefficients().std_error[:2])
    predicted = rest.effects(type="prediction", set={"x": DATA.x[0], "z": DATA.z[0]}).std_error[0]
    assert_allclose(table.std_error[3], np.hypot(predicted, by_term(rest.measures())["sigma"]))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"interval": "profile"}, "se: classical"),
        ({"family": "poisson", "se": "classical"}, "robust"),
        ({"weights": {"column": "weight", "type": "probability"}, "se": "classical"}, "probability weights"),
        ({"weights": {"column": "weight", "type": "precision"}}, "no meaning in a logit"),
        ({"se": {"type": "conley", "lat": "t", "lon": "lon", "cutoff_km": 5}}, "beyond ±90"),
        ({"se": {"type": "hac", "time": "x"}}, "regular grid"),
        ({"se": {"type": "survey", "strata": "town", "by": "town"}}, "single PSU"),
        ({"se": {"type": "cluster", "by": "town", "lags": 2}}, "no meaning"),
    ],
)
def test_errors_without_a_meaning_are_refused(keys, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(DATA, "y ~ x", **keys)


@pytest.mark.parametrize("product_cells", [0, 2**24])
def test_replicates_are_the_same_over_stretches_of_rows(monkeypatch, product_cells):
    def errors():
        return binreg.fit(people(), "y ~ x + z + d", se={"type": "bootstrap", "reps": 200}).coefficients().std_error

    whole = errors()
    monkeypatch.setattr("binreg.stats.batched.CACHED_CELLS", 7_001)
    monkeypatch.setattr("binreg.stats.batched._PRODUCT_CELLS", product_cells)
    assert_allclose(errors(), whole, rtol=1e-9)
