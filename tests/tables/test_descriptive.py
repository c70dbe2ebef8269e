"""Tables of data against pandas and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

TABLES = """
    tables:
      summary: {type: summary, variables: [y, x, g]}
      balance: {type: balance, by: y, variables: [x, g]}
      three: {type: balance, by: g, variables: x}
      crosstab: {type: crosstab, variables: g}
      means: {type: means, by: g, variables: [y, x]}
      pearson: {type: correlation, variables: [y, x, z]}
      spearman: {type: correlation, variables: [x, z], method: spearman}
      confusion: {type: confusion, threshold: 0.4}
"""


@pytest.fixture(scope="module")
def data():
    random, n = np.random.default_rng(3), 300
    data = pd.DataFrame({"x": random.normal(size=n).round(1), "g": random.choice(list("abc"), n)})
    data["z"] = data.x + random.exponential(size=n)
    data["y"] = np.where(random.random(n) < 1 / (1 + np.exp(1 - data.z)), "yes", "no")
    data["w"] = random.integers(0, 5, n)
    data.loc[:9, "x"], data.loc[20:24, "g"] = np.nan, None
    return data


@pytest.fixture(scope="module")
def describe(build):
    def run(data, keys=""):
        return build("data: data.csv", f"models: {{m: {{formula: y ~ z, {keys}}}}}", TABLES, data=data)

    return run


@pytest.fixture(scope="module")
def unweighted(describe, data):
    return describe(data)


def figures(built, table, variable, level=None, *group):
    found = built.described[table].statistics
    return next(s.values for s in found if (s.variable, s.level, s.group) == (variable, level, group))


def test_summary(unweighted, data):
    x = data.x.describe().rename({"count": "n", "std": "sd", "25%": "p25", "50%": "median", "75%": "p75"})
    expected = x.to_dict() | {"missing": 10, "distinct": data.x.nunique(), "se": data.x.sem()}
    assert figures(unweighted, "summary", "x") == approx(expected)
    assert figures(unweighted, "summary", "g", "b") == approx(
        {"n": sum(data.g == "b"), "share": sum(data.g == "b") / 295}
    )
    assert unweighted.rows("summary")["y"][:4] == ["300", "0", "2", f"{np.mean(data.y == 'yes'):.1%}"]


def test_balance(unweighted, data):
    no, yes = (data.x[data.y == level].dropna() for level in ("no", "yes"))
    found = figures(unweighted, "balance", "x")
    assert found["smd"] == approx((yes.mean() - no.mean()) / np.sqrt((yes.var() + no.var()) / 2))
    assert found["p"] == approx(stats.ttest_ind(no, yes, equal_var=False).pvalue, rel=1e-9, abs=0)
    chi2 = stats.chi2_contingency(pd.crosstab(data.g, data.y), correction=False)
    assert figures(unweighted, "balance", "g")["p"] == approx(chi2.pvalue)
    assert unweighted.rows("balance")["x"][:2] == [
        f"{x.mean():.3f} ({x.std():.3f})".replace("-", "−") for x in (no, yes)
    ]


def test_welchs_test_of_three_groups(unweighted, data):
    from statsmodels.stats.oneway import anova_oneway

    groups = [x.dropna() for _, x in data.groupby("g").x]
    assert figures(unweighted, "three", "x")["p"] == approx(anova_oneway(groups, use_var="unequal").pvalue)


def test_crosstab(unweighted, data):
    counts = pd.crosstab(data.g, data.y)
    cell, odds = counts.yes["b"], counts.yes / counts.no
    shares = {"row": cell / counts.loc["b"].sum(), "column": cell / counts.yes.sum(), "cell": cell / 295}
    assert figures(unweighted, "crosstab", "g", "b", "yes") == approx({"count": cell, **shares})
    total = figures(unweighted, "crosstab", "g", "b")
    assert [total[k] for k in ("odds", "log_odds", "odds_ratio")] == approx([odds.b, np.log(odds.b), odds.b / odds.a])


def test_means(unweighted, data):
    assert figures(unweighted, "means", "y", "yes", "c")["mean"] == approx(np.mean(data.y[data.g == "c"] == "yes"))
    assert figures(unweighted, "means", "x", None, "a")["se"] == approx(data.x[data.g == "a"].sem())


def test_correlations(unweighted, data):
    complete = data.assign(y=data.y == "yes")[["y", "x", "z"]].dropna()
    assert figures(unweighted, "pearson", "z") == approx(complete.corr().z.to_dict())
    assert figures(unweighted, "spearman", "z")["x"] == approx(complete.corr("spearman").z.x)


def test_confusion(unweighted, data):
    event = (data.y == "yes").astype(int)
    counts = pd.crosstab(event, smf.logit("e ~ z", data.assign(e=event)).fit(disp=0).predict() > 0.4).to_numpy()
    found = figures(unweighted, "confusion", "m")
    assert list(found.values())[:4] == counts.ravel().tolist()
    assert found["sensitivity"] == approx(counts[1, 1] / counts[1].sum())


def all_figures(built, without=()):
    return {
        (name, s.variable, s.level, s.group, key): value
        for name, table in built.described.items()
        for s in table.statistics
        for key, value in s.values.items()
        if key not in without
    }


def test_frequency_weights_equal_the_expanded_data(describe, data):
    weighted = describe(data, "weights: {column: w, type: frequency}")
    expanded = describe(data.loc[data.index.repeat(data.w)])
    assert all_figures(weighted, ["missing"]) == approx(all_figures(expanded, ["missing"]))
    assert weighted.rows("summary") == expanded.rows("summary")
    assert weighted.rows("balance") == expanded.rows("balance")


def test_probability_weights_weigh_means_but_not_counts_and_ignore_their_scale(describe, data):
    keys = "weights: {column: w, type: probability}"
    built, used = describe(data, keys), data[data.w > 0].dropna(subset="x")
    found = figures(built, "summary", "x")
    survey = smf.wls("x ~ 1", used, weights=used.w).fit(cov_type="HC1")
    assert (found["n"], found["mean"], found["se"]) == approx((len(used), survey.params.iloc[0], survey.bse.iloc[0]))
    assert all_figures(built) == approx(all_figures(describe(data.assign(w=data.w * 1024), keys)))


def test_trials_equal_the_expanded_data(build):
    grouped = pd.DataFrame({"y": [3, 1, 4], "size": [10, 4, 5], "x": [1.0, 2.0, 4.0]})
    built = build("data: data.csv", "models: {m: {formula: y ~ x, trials: size, filter: x != 2}}", data=grouped)
    assert figures(built, "summary", "y", "yes") == approx({"n": 8, "share": 8 / 19})
    assert figures(built, "summary", "x")["sd"] == approx(np.repeat(grouped.x, grouped["size"]).std())


def test_a_summary_does_not_list_identifiers(build, data):
    people = data.assign(name=[f"person {i}" for i in range(len(data))])
    spec = "models: {m: {formula: y ~ z}}\ntables: {t: {type: summary, variables: name}}"
    built = build("data: data.csv", spec, data=people).write()
    assert built.rows() == {"name": ["300", "0", "300"]}
    assert "person" not in built.text("report.html")


def test_preview_and_loadings(build, data):
    tables = "tables: {t: {type: preview, n: 2, variables: [x, g, w]}, scores: loadings}"
    source = "data: {path: data.csv, derive: {c: {pca: [z, w]}}}"
    built = build(source, "models: {m: {formula: y ~ c}}", tables, data=data)
    assert built.rows() == {str(i + 1): ["—", data.g[i], str(data.w[i])] for i in range(2)}
    assert built.rows("scores")["z"] == [f"{0.5**0.5:.3f}"]
    assert built.rows("scores")["Share of variance"] == [f"{(1 + abs(data.z.corr(data.w))) / 2:.1%}"]


def test_a_balance_table_counts_zeros_and_ones(build, data):
    ones = data.assign(d=(data.w > 2).astype(int))
    built = build("data: data.csv", "models: {m: {formula: y ~ d}}", "tables: {t: {type: balance, by: y}}", data=ones)
    among = ones.d[ones.y == "no"]
    assert built.rows()["d"][0] == f"{among.sum()} ({among.mean():.1%})"


@pytest.fixture(scope="module")
def clustered(data):
    return data.dropna().assign(c=lambda rows: np.arange(len(rows)) % 30, s=lambda rows: rows.c % 3)


def test_errors_and_tests_follow_the_models_clusters(describe, clustered):
    built, n = describe(clustered, "se: {type: cluster, by: c}"), len(clustered)
    keys = {"cov_type": "cluster", "cov_kwds": {"groups": clustered.c, "use_correction": False}}
    t = smf.ols("x ~ y", clustered).fit(**keys).tvalues.iloc[1] * np.sqrt(29 / 30)
    assert figures(built, "balance", "x")["p"] == approx(2 * stats.t.sf(abs(t), 28), rel=1e-8, abs=0)
    errors = smf.ols("x ~ 0 + g", clustered).fit(**keys).bse * np.sqrt(30 / 29)
    found = [s.values["se"] for s in built.described["means"].statistics if s.variable == "x" and s.group]
    assert found == approx(list(errors))
    assert "clustering by c (30 clusters)" in built.note("means")
    # Copies of a row within its cluster are no new evidence.
    copied = describe(pd.concat([clustered] * 4), "se: {type: cluster, by: c}")
    assert figures(copied, "balance", "g")["p"] == approx(figures(built, "balance", "g")["p"])
    alone = describe(clustered.assign(c=np.arange(n)), "se: {type: cluster, by: c}")
    pearson = stats.chi2_contingency(pd.crosstab(clustered.g, clustered.y)).pvalue
    assert figures(alone, "balance", "g")["p"] == approx(pearson, abs=0.03)


def test_a_surveys_strata_enter_the_error_of_a_mean(describe, clustered):
    built = describe(clustered, "se: {type: survey, by: c, strata: s}")
    totals = ((clustered.x - clustered.x.mean()) / len(clustered)).groupby([clustered.s, clustered.c]).sum()
    assert figures(built, "means", "x")["se"] == approx(np.sqrt(10 * totals.groupby("s").var().sum()))


def test_no_error_or_test_is_given_for_a_design_that_it_cannot_follow(describe, clustered):
    built = describe(clustered, "se: {type: cluster, by: [c, w]}")
    assert figures(built, "balance", "x")["p"] is None
    assert figures(built, "balance", "g")["p"] is None
    assert "Standard errors are left out" in built.note("means")


def test_codes_that_enter_as_a_factor_are_counted_and_not_averaged(build, data):
    models = "models: {m: {formula: y ~ factor(w) + z}}"
    built = build("data: data.csv", models, "tables: {t: summary, b: {type: balance, by: y}}", data=data)
    assert built.rows()["3"][0] == str((data.w == 3).sum())
    assert built.rows("b")["3"][2] == f"{(data.w == 3).sum()} ({(data.w == 3).mean():.1%})"
