"""A level that is predicted perfectly, or that one person has, spoils no other number and gives nobody away."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import Textbook, assert_same_tables, by_term, matrix, people

import binreg

DATA = people()


def with_level(name, rows):
    return DATA.assign(g=DATA.g.mask(DATA.index.isin(rows), name))


@pytest.mark.parametrize("keys", [{}, {"family": "probit"}, {"family": "poisson"}, {"absorb": "d"}])
def test_a_separated_reference_gives_way_to_the_next_level(keys):
    rows = DATA.index[DATA.y == 0][:3]
    fit = binreg.fit(with_level("_first", rows), "y ~ x + g", **keys)
    table, without = fit.coefficients(), binreg.fit(DATA.drop(rows), "y ~ x + g", **keys).coefficients()
    assert np.isnan(by_term(table)["g[_first]"])
    assert_same_tables(table[table.term != "g[_first]"], without)
    missing = by_term(fit.effects()).isna().to_dict()
    assert "absorb" in keys or missing == {"x": False, "g[_first]": True, "g[B]": False, "g[c]": False}


def test_a_reference_that_the_spec_names_stays():
    data = with_level("_first", DATA.index[DATA.y == 0][:3])
    table = binreg.fit(data, "y ~ x + g", variables={"g": {"reference": "_first"}}).coefficients()
    assert list(table.term[table.estimate.isna()]) == ["(Intercept)", "g[a]", "g[B]", "g[c]"]


@pytest.mark.parametrize("name", ["_first", "last"])
@pytest.mark.parametrize(
    "keys",
    [
        {"family": "lpm"},
        {"family": "lpm", "se": "classical"},
        {"family": "lpm", "absorb": "wave"},
        {"family": "poisson"},
        {"estimator": "firth"},
        {"penalty": {"type": "ridge", "lambda": 0.01}},
        {},
    ],
)
def test_a_level_with_one_row_gets_no_number(name, keys):
    fit = binreg.fit(with_level(name, DATA.index[DATA.y == 1][:1]), "y ~ x + g", **keys)
    for table in (fit.coefficients(), fit.effects()):
        assert list(table.term[table.estimate.isna()]) == [f"g[{name}]"]
        assert table[table.estimate.isna()].iloc[:, 4:].isna().all(axis=None)
    for request in ({"by": "g"}, {"set": {"g": ["a", name]}}, {"set": {"g": ["a", name]}, "at": "typical"}):
        table = fit.effects(type="prediction", **request)
        assert list(table["at"][table.estimate.isna()]) == [f"g={name}"]
    assert fit.effects(type="prediction", at="means").estimate.notna().all() or not keys


def test_the_lone_row_stays_in_the_fit():
    data = with_level("last", [5])
    fit = binreg.fit(data, "y ~ x + g", family="lpm")
    book = Textbook(matrix(data, "x", data.g == "B", data.g == "c", data.g == "last"), data.y, "lpm")
    assert_allclose(fit.coefficients().estimate[:-1], book.coefficients[:-1])
    assert by_term(fit.measures())["n"] == len(data)


@pytest.mark.parametrize("row", [0, 5, 399])
@pytest.mark.parametrize(("rare", "usual"), [(0, 1), (1, 0), (37.25, 0), (2, 1)])
def test_a_column_that_one_row_sets_apart_gets_no_number(rare, usual, row):
    data = DATA.assign(dummy=np.where(DATA.index == row, rare, usual))
    table = by_term(binreg.fit(data, "y ~ x + dummy", family="lpm").coefficients())
    assert table.isna().to_dict() == {"(Intercept)": usual != 0, "x": False, "dummy": True}
    fit = binreg.fit(data, "y ~ x + dummy", family="lpm")
    assert fit.test(terms="dummy").estimate.isna().all()
    assert list(fit.effects().estimate.isna()) == list(fit.effects(step=0.01).estimate.isna()) == [False, True]


def test_a_cell_of_an_interaction_with_one_row_gets_no_number():
    data = DATA.assign(d=DATA.d.mask(DATA.g == "c", 0.0))
    data.loc[data.index[data.g == "c"][0], "d"] = 1.0
    table = binreg.fit(data, "y ~ g * d", family="lpm").coefficients()
    assert list(table.term[table.estimate.isna()]) == ["g[c]:d"]


def test_a_row_that_counts_several_people_is_not_lone():
    data = with_level("last", [5]).assign(count=6)
    fit = binreg.fit(data, "y ~ g", family="lpm", weights={"column": "count", "type": "frequency"})
    assert fit.coefficients().estimate.notna().all()


def test_a_subpopulation_counts_only_its_own_psus_for_the_degrees_of_freedom():
    """R: svyglm(HI_CHOL ~ factor(RIAGENDR), subset(design, race == 3 & agecat == "(59,Inf]")), and degf()."""
    data = pd.read_csv(Path(__file__).parents[1] / "datasets/nhanes.csv")
    fit = binreg.fit(
        data,
        "HI_CHOL ~ factor(RIAGENDR)",
        filter='race == 3 & agecat == "(59,Inf]"',
        weights={"column": "WTMEC2YR", "type": "probability"},
        se={"type": "survey", "strata": "SDMVSTRA", "by": "SDMVPSU"},
    )
    found = fit.coefficients().loc[1, ["estimate", "std_error", "df"]].astype(float)
    assert_allclose(found, [0.582595652, 0.362785399, 14], rtol=1e-5)


def test_a_poisson_risk_above_one_keeps_its_true_interval():
    book = Textbook(matrix(DATA, "x"), DATA.y, "poisson")
    row, half_width = np.array([1, 3.0]), 1.959963985 * np.sqrt([1, 3.0] @ book.robust @ [1, 3.0])
    found = binreg.fit(DATA, "y ~ x", family="poisson").effects(type="prediction", set={"x": 3})
    expected = np.exp(row @ book.coefficients + np.array([0, -half_width, half_width]))
    assert expected[0] > 1
    assert_allclose(found.loc[0, ["estimate", "conf_low", "conf_high"]].astype(float), expected, rtol=1e-6)


def test_a_reference_cannot_turn_the_event_round_unnoticed():
    with pytest.raises(binreg.UserError, match="does not choose the event"):
        binreg.fit(DATA, "y ~ x", variables={"y": {"reference": 1}})
    stated = binreg.fit(DATA, "y ~ x", variables={"y": {"reference": 1, "event": 0}})
    assert_allclose(stated.coefficients().estimate, -binreg.fit(DATA, "y ~ x").coefficients().estimate)


@pytest.mark.parametrize("absorb", [(), "wave"])
@pytest.mark.parametrize(("family", "values"), [("poisson", [0, 3]), ("fractional", [0, 0.5, 1])])
def test_a_lone_count_or_share_reads_the_same_whatever_it_is(family, values, absorb):
    def fitted(value):
        outcome = (DATA["count"] / (4 if family == "fractional" else 1)).where(DATA.index != 5, value)
        return binreg.fit(with_level("last", [5]).assign(y=outcome), "y ~ x + g", family=family, absorb=absorb)

    first, *others = map(fitted, values)
    for other in others:
        assert other.notes == first.notes
        assert by_term(other.measures())["n"] == by_term(first.measures())["n"] == len(DATA)
        assert_allclose(other.coefficients().estimate, first.coefficients().estimate, rtol=1e-6)
