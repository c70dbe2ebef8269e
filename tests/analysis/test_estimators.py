from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import FAMILIES, MEANS, Textbook, assert_same_tables, by_term, matrix, people, same
from scipy import optimize, special, stats

import binreg
from binreg import UserError

DATA = people()
X, Y, N = matrix(DATA, "x", "z"), DATA.y.to_numpy(), len(DATA)


@pytest.mark.parametrize("family", ["logit", "probit"])
def test_nonlinear_least_squares(family):
    best = optimize.least_squares(
        lambda b: MEANS[family](X @ b) - Y, np.zeros(3), "3-point", xtol=1e-15, ftol=1e-15, gtol=1e-15
    )
    table = binreg.fit(DATA, "y ~ x + z", family=family, estimator="nls", se="classical").coefficients()
    assert_allclose(table.estimate, best.x, rtol=1e-6)
    assert_allclose(table.std_error**2, np.diag(np.linalg.inv(best.jac.T @ best.jac)) * 2 * best.cost / (N - 3), 1e-5)


def test_firth_adds_half_to_each_cell_of_a_two_by_two_table():
    cells = pd.DataFrame({"d": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [12, 5, 7, 0]})
    fit = binreg.fit(cells, "y ~ d", estimator="firth", weights={"column": "n", "type": "frequency"})
    assert_allclose(fit.coefficients().estimate, np.log([5.5 / 12.5, 0.5 / 7.5 / (5.5 / 12.5)]), rtol=1e-7)


@pytest.mark.parametrize("exact_hessian", [True, False])
def test_firth_maximises_and_profiles_the_penalised_likelihood(exact_hessian, monkeypatch):
    monkeypatch.setattr("binreg.stats.firth._EXACT_HESSIAN_COST", 1e9 * exact_hessian)
    data = DATA[:30].assign(y=lambda frame: (frame.x > 0).astype(float))
    x, sign = matrix(data, "x", "z"), 2 * data.y.to_numpy() - 1

    def loss(b):
        weights = special.expit(x @ b) * special.expit(-x @ b)
        return -special.log_expit(sign * (x @ b)).sum() - np.linalg.slogdet(x.T @ (x * weights[:, None]))[1] / 2

    def least(function, start):
        return optimize.minimize(function, start, method="Nelder-Mead", tol=1e-11, options={"maxiter": 5000})

    fit, best = binreg.fit(data, "y ~ x + z", estimator="firth"), least(loss, np.zeros(3))
    row = fit.coefficients().iloc[1]
    assert_allclose(fit.coefficients().estimate, best.x, atol=1e-5)
    rises = [
        2 * (least(lambda b, v=v: loss(np.insert(b, 1, v)), best.x[::2] * v / best.x[1]).fun - best.fun)
        for v in (row.conf_low, row.conf_high, 0)
    ]
    assert_allclose(stats.chi2.sf(rises, 1), [0.05, 0.05, row.p_value], rtol=1e-4)
    assert_allclose(fit.test(against=binreg.fit(data, "y ~ z", estimator="firth")).p_value, row.p_value)


@pytest.mark.parametrize("family", ["lpm", "logit"])
@pytest.mark.parametrize(("kind", "share"), [("lasso", 1), ("elastic_net", 0.5), ("ridge", 0)])
def test_penalised_fits_meet_the_conditions_for_a_minimum(family, kind, share):
    names, strength = ["x", "z", "d", "lat", "lon", "t", "twin"], 0.02
    data = DATA.assign(twin=DATA.x + DATA.z)
    fit = binreg.fit(data, f"y ~ {' + '.join(names)}", family=family, penalty={"type": kind, "lambda": strength})
    x, table = data[names].to_numpy(), fit.coefficients()
    slopes, residuals = table.estimate[1:].to_numpy() * x.std(0), Y - fit.predict().to_numpy()
    ridge = strength * (1 - share) / (Y.std() if family == "lpm" else 1)
    pull = residuals @ (x / x.std(0)) / N - ridge * slopes
    assert abs(residuals.mean()) < 1e-9
    assert_allclose(pull[slopes != 0], strength * share * np.sign(slopes[slopes != 0]), atol=1e-8)
    assert np.all(np.abs(pull) <= strength * share + 1e-8)
    assert (slopes == 0).any() == (kind != "ridge")
    assert table[["std_error", "p_value"]].isna().all(axis=None)


@pytest.mark.parametrize("family", ["lpm", "logit"])
def test_cross_validation_equals_refitting_without_each_cluster(family):
    formula, se = "y ~ x + z + d + lat + lon", {"type": "cluster", "by": "g"}
    fit = binreg.fit(DATA, formula, family=family, se=se, penalty={"type": "lasso", "folds": 3, "steps": 20})
    path, losses = fit.penalty_path().reset_index(), []
    for _, held in DATA.groupby("g"):
        penalty = {"type": "lasso", "lambda": path["lambda"][4], "steps": 2}
        p = binreg.fit(DATA.drop(held.index), formula, family=family, penalty=penalty).predict(held)
        losses += list((held.y - p) ** 2 if family == "lpm" else -2 * stats.bernoulli.logpmf(held.y, p))
    assert_allclose(path.cv_mean[4], np.mean(losses), rtol=1e-4)
    best = np.argmin(path.cv_mean)
    within = path.cv_mean <= path.cv_mean[best] + path.cv_error[best]
    assert by_term(fit.measures())["lambda"] == path["lambda"][within].max()
    least = binreg.fit(
        DATA, formula, family=family, se=se, penalty={"type": "lasso", "folds": 3, "steps": 20, "rule": "min"}
    )
    assert by_term(least.measures())["lambda"] == path["lambda"][best]


def test_a_lasso_finds_the_true_terms_among_more_columns_than_rows_and_refits_them():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(90, 110))).add_prefix("v")
    data["y"] = 2 * data.v3 - 2 * data.v70 + random.normal(size=90)
    fit = binreg.fit(data, "y ~ .", family="ols", penalty={"type": "lasso", "refit": True, "steps": 25, "folds": 5})
    chosen = fit.coefficients().dropna(subset="estimate")
    assert {"v3", "v70"} <= set(chosen.term)
    assert len(chosen) < 15
    assert_same_tables(chosen, binreg.fit(data, "y ~ " + " + ".join(chosen.term[1:]), family="ols").coefficients())


IV = DATA.assign(near=DATA.x + DATA.weight * 2, far=DATA.x + np.sin(DATA.t) * 3)
IV_KEYS = {"family": "lpm", "iv": {"endogenous": ["x"], "instruments": ["near", "far"]}}
Z = matrix(IV, "z", "near", "far")


def test_two_stage_least_squares_with_its_first_stage():
    fit = binreg.fit(IV, "y ~ x + z", **IV_KEYS)
    fitted = Z @ np.linalg.lstsq(Z, X)[0]
    b = np.linalg.lstsq(fitted, Y)[0]
    influence = np.linalg.pinv(fitted) * (Y - X @ b)
    assert_allclose(fit.coefficients().estimate, b)
    assert_allclose(fit.coefficients().std_error ** 2, np.sum(influence**2, axis=1) * N / (N - 3))
    first = binreg.fit(IV, "x ~ z + near + far", family="ols")
    assert_same_tables(fit.first_stage(), first.coefficients())
    assert_allclose(by_term(fit.measures())["first_stage_f"], first.test(terms=["near", "far"]).estimate[0])
    residuals = Y - X @ b
    sargan = N * residuals @ Z @ np.linalg.lstsq(Z, residuals)[0] / (residuals @ residuals)
    assert_allclose(by_term(binreg.fit(IV, "y ~ x + z", se="classical", **IV_KEYS).measures())["hansen_j"], sargan)


@pytest.mark.parametrize("by", [None, "town"])
def test_two_step_gmm(by):
    first = binreg.fit(IV, "y ~ x + z", **IV_KEYS).coefficients().estimate.to_numpy()
    kernel, moments = same(IV[by]) if by else np.eye(N), Z * (Y - X @ first)[:, None]
    weight = np.linalg.inv(moments.T @ kernel @ moments)
    projector = np.linalg.solve(X.T @ Z @ weight @ Z.T @ X, X.T @ Z @ weight @ Z.T)
    residuals = Y - X @ projector @ Y
    fit = binreg.fit(IV, "y ~ x + z", estimator="gmm", se={"type": "cluster", "by": by} if by else "HC0", **IV_KEYS)
    variance = np.diag((projector * residuals) @ kernel @ (projector * residuals).T)
    assert_allclose(fit.coefficients().estimate, projector @ Y)
    assert_allclose(fit.coefficients().std_error ** 2, variance * (25 / 24 * (N - 1) / (N - 3) if by else 1))
    assert_allclose(by_term(fit.measures())["hansen_j"], residuals @ Z @ weight @ Z.T @ residuals)


def test_total_least_squares_and_deming_with_jackknife_errors():
    data = IV[:80].assign(x=IV.x + 5000)

    def solved(rows, ratio):
        stacked = np.column_stack([rows.x, rows.z, rows.far / ratio**0.5])
        normal = np.linalg.svd(stacked - stacked.mean(0))[2][-1]
        slopes = -normal[:2] / normal[2] * ratio**0.5
        return np.append(rows.far.mean() - stacked.mean(0)[:2] @ slopes, slopes)

    for ratio in (1, 9):
        table = binreg.fit(data, "far ~ x + z", family="ols", estimator="deming", error_ratio=ratio).coefficients()
        moves = np.array([solved(data.drop(row), ratio) for row in data.index]) - solved(data, ratio)
        assert_allclose(table.estimate, solved(data, ratio), rtol=1e-7)
        assert_allclose(table.std_error, np.sqrt(np.sum(moves**2, axis=0) * 79 / 80), rtol=1e-6)


PANEL = people(700, seed=5)
PANEL.loc[PANEL.town == 4, "y"] = 0


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("absorb", [["town"], ["wave", "town"], ["count", "town", "wave"]])
def test_absorbed_effects_equal_dummies_in_coefficients_effects_and_predictions(family, absorb):
    formula = "y ~ x * g + log(z) + d"
    for se in ["HC1", {"type": "cluster", "by": "t"}] + ["classical"] * (family != "poisson"):
        absorbed = binreg.fit(PANEL, formula, family=family, se=se, absorb=absorb)
        dummies = binreg.fit(PANEL, formula + "".join(f" + factor({name})" for name in absorb), family=family, se=se)
        table = dummies.coefficients()
        assert_same_tables(absorbed.coefficients(), table[~table.term.str.contains("factor|Intercept")])
        for keys in ({"variables": ["x", "g", "z", "d"]}, {"type": "prediction", "set": {"x": [0, 2]}, "by": "d"}):
            assert_same_tables(absorbed.effects(**keys), dummies.effects(**keys), rtol=1e-5)
    assert_allclose(absorbed.predict(), dummies.predict(), atol=1e-7)
    assert_allclose(absorbed.predict(PANEL[:50]), dummies.predict(PANEL[:50]), atol=1e-7)
    shared = ["n", "auc", *{"lpm": ["r2", "adj_r2"], "poisson": []}.get(family, ["loglik", "aic"])]
    assert_allclose(by_term(absorbed.measures())[shared], by_term(dummies.measures())[shared])


def test_absorbing_drops_singletons_in_turn_and_omits_what_it_explains():
    extra = PANEL[:3].assign(town=[90, 91, 91], wave=[1, 50, 2])  # the last is alone once the second has gone
    data = pd.concat([PANEL, extra]).assign(size=lambda frame: 1e6 + np.sqrt(frame.town) + frame.wave)
    keys = {"family": "lpm", "absorb": ["town", "wave"], "se": {"type": "cluster", "by": "town"}}
    fit = binreg.fit(data, "y ~ size + x", **keys)
    assert list(by_term(fit.measures())[["n", "clusters"]]) == [700, 25]
    assert np.isnan(by_term(fit.coefficients())["size"])
    dummies = [PANEL.town == g for g in range(1, 25)] + [PANEL.wave == g for g in range(1, 8)]
    book = Textbook(matrix(PANEL, "x", *dummies), PANEL.y, "lpm")
    expected = book.errors(same(PANEL.town), 25 / 24 * 699 / (700 - 9))[1]  # the slope, the constant and seven waves
    assert_allclose(by_term(fit.coefficients(), "std_error")["x"], expected)


def test_effects_that_barely_connect_are_still_solved_exactly():
    data = people(1200, seed=6).assign(worker=np.arange(1200) // 6, firm=np.minimum(np.arange(1200) + 1, 1199) // 12)
    absorbed = binreg.fit(data, "y ~ x + z", family="lpm", absorb=["worker", "firm"])
    dummies = binreg.fit(data, "y ~ x + z + factor(worker) + factor(firm)", family="lpm")
    assert_same_tables(absorbed.coefficients(), dummies.coefficients()[1:3])


def test_instruments_with_absorbed_effects_equal_dummies():
    absorbed = binreg.fit(IV, "y ~ x + z", absorb="wave", **IV_KEYS)
    dummies = binreg.fit(IV, "y ~ x + z + factor(wave)", **IV_KEYS)
    assert_same_tables(absorbed.coefficients(), dummies.coefficients()[1:3])
    terms = ["first_stage_f", "hansen_j"]
    assert_allclose(by_term(absorbed.measures())[terms], by_term(dummies.measures())[terms])
    assert_same_tables(*(fit.effects(type="prediction", set={"x": 1}) for fit in (absorbed, dummies)))


@pytest.mark.parametrize("keys", [{"family": "logit"}, {"family": "probit"}, {"estimator": "conditional"}])
def test_separation_beside_absorbed_effects(keys):
    data = PANEL.assign(y=PANEL.y.where(PANEL.g != "c", 0))
    fit = binreg.fit(data, "y ~ x + g", absorb="town", **keys)
    assert_same_tables(
        fit.coefficients()[:2], binreg.fit(data[data.g != "c"], "y ~ x + g", absorb="town", **keys).coefficients()
    )
    assert np.isnan(by_term(fit.coefficients())["g[c]"])


def test_the_conditional_logit_matches_enumerating_every_choice_of_events():
    data = DATA.assign(pair=DATA.t % 70 + 70 * (DATA.t % 3 == 0))
    groups = [(g[["x", "z"]].to_numpy(), g.y.to_numpy()) for _, g in data.groupby("pair") if 0 < g.y.mean() < 1]
    fit = binreg.fit(data, "y ~ x + z", absorb="pair", estimator="conditional", se="classical")
    b, scores, information = fit.coefficients().estimate.to_numpy(), [], 0
    for x, y in groups:
        sums = np.array([x[list(rows)].sum(0) for rows in combinations(range(len(y)), int(y.sum()))])
        chances = special.softmax(sums @ b)
        scores.append(y @ x - chances @ sums)
        information += np.cov(sums.T, aweights=chances, ddof=0)
    bread, scores = np.linalg.inv(information), np.array(scores)
    assert_allclose(scores.sum(0), 0, atol=1e-8)
    assert_allclose(fit.coefficients().std_error ** 2, np.diag(bread))
    assert by_term(fit.measures())["n"] == sum(len(y) for _, y in groups)
    robust = binreg.fit(data, "y ~ x + z", absorb="pair", estimator="conditional").coefficients().std_error
    assert_allclose(robust**2, np.diag(bread @ scores.T @ scores @ bread) * len(groups) / (len(groups) - 1))
    resampled = binreg.fit(
        data, "y ~ x + z", absorb="pair", estimator="conditional", se={"type": "bootstrap", "reps": 99}
    )
    assert_allclose(resampled.coefficients().std_error, robust, rtol=0.3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"absorb": "pair"}, "conditional(.|\n)*lpm(.|\n)*short_panels"),
        ({"absorb": "town", "estimator": "conditional", "se": {"type": "cluster", "by": "wave"}}, "cut across"),
        ({"estimator": "firth", "family": "probit"}, "cannot fit a probit"),
        ({"iv": IV_KEYS["iv"]}, "cannot fit a logit"),
        ({"family": "lpm", "iv": {"endogenous": ["x", "z"], "instruments": "near"}}, "do not identify"),
        ({"family": "lpm", "iv": {"endogenous": "x", "instruments": "z"}}, "in the formula too"),
        ({"family": "lpm", "iv": {"endogenous": "lat", "instruments": "near"}}, "not in the formula"),
        ({"family": "probit", "penalty": "lasso"}, "A penalty is for"),
        ({"family": "ols", "estimator": "deming", "se": "HC1"}, "jackknife"),
    ],
)
def test_combinations_without_a_meaning_are_refused(keys, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(IV.assign(pair=IV.t // 4), "y ~ x + z", **keys)


def test_a_weighted_conditional_logit_equals_the_expanded_data():
    keys, data = {"absorb": "town", "estimator": "conditional"}, DATA.assign(size=1 + DATA.town % 3)

    def numbers(rows, **more):
        fit = binreg.fit(rows, "y ~ x + z", **keys, **more)
        return pd.concat([fit.coefficients(), fit.measures()])

    for se in ("classical", "jackknife"):
        weighted = numbers(data, se=se, weights={"column": "count", "type": "frequency"})
        assert_same_tables(weighted, numbers(data.loc[data.index.repeat(data["count"])], se=se))
    copies = pd.concat(data[data["size"] > copy].assign(town=data.town + 100 * copy) for copy in range(3))
    assert_allclose(
        numbers(data, weights={"column": "size", "type": "probability"}).estimate[:2], numbers(copies).estimate[:2]
    )
    with pytest.raises(UserError, match="vary within `town`"):
        numbers(data, weights={"column": "weight", "type": "probability"})
