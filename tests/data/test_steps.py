"""rename, select, derive, filter and join, and the store that holds their result."""

import numpy as np
import pandas as pd
import pytest
from data_tools import cells, prepared, read_all, refusal, table_of, write_spec

import binreg
from binreg.data import expressions, steps, store
from binreg.data.groups import require_memory
from binreg.data.in_memory import frame_in_memory
from binreg.data.prepare import prepare
from binreg.spec.load import load_spec

DATA = "y,x,g,day\n1,0,a,2020-01-01\n0,1,b,2020-06-01\n1,4,a,2021-01-01\n0,,b,\n1,-99,c,2022-01-01\n"
MISSING = {"x": {"missing": -99}}


def derived(folder, definition):
    return prepared(folder, DATA, formula="y ~ v", derive={"v": definition}, variables=MISSING)


def test_the_order_of_work_is_rename_missing_derive_filter(tmp_path):
    keys = {"rename": {"x": "g", "g": "x"}, "variables": {"g": {"missing": -99}}, "filter": "root >= 1"}
    frame = prepared(tmp_path, DATA, derive={"twice": "2 * g", "root": "sqrt(twice / 2)"}, **keys)
    assert (cells(frame, "root"), cells(frame, "x"), frame.n_filtered) == ([1, 2], ["b", "a"], 3)
    assert frame.row_numbers([0, 1]).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("log(x)", ["undefined", 0, np.log(4), None, None]),
        (3, [3] * 5),
        ({"cases": {"low": "x < 1", 'a "mid"': "x < 2"}, "else": "high"}, ["low", 'a "mid"', "high", None, None]),
        ({"cases": {"low": "x < 1"}}, ["low", None, None, None, None]),
        ({"cut": "x", "breaks": [0, 1, 4]}, ["undefined", "(0,1]", "(1,4]", None, None]),
        ({"cut": "x", "breaks": ["-Inf", 1, ".inf"], "closed": "left"}, ["[-Inf,1)", "[1,Inf)", "[1,Inf)", None, None]),
        ({"cut": "x", "breaks": [-1, 0.5, 9], "labels": ["z", "a"]}, ["z", "a", "a", None, None]),
        ({"cut": "x", "quantiles": 2}, ["Q1", "Q1", "Q2", None, None]),
        ({"cut": "day", "breaks": ["-Inf", "2020-12-31", "Inf"], "labels": ["a", "b"]}, ["a", "a", "b", None, "b"]),
        ({"mean": "x", "by": "g"}, [2, 1, 2, 1, None]),
    ],
)
def test_forms(tmp_path, definition, expected):
    assert cells(derived(tmp_path, definition), "v") == expected


def test_cases_keep_their_order_as_levels(tmp_path):
    assert derived(tmp_path, {"cases": {"z": "x < 1", "m": "x < 2"}, "else": "a"})["v"].coding.levels == ("z", "m", "a")


def test_a_rule_lasts_until_a_source_is_replaced(tmp_path):
    definitions = {"early": "x + 1", "x": "x * 2", "late": "scale(x)"}
    frame = prepared(tmp_path, DATA, formula="y ~ early + late", derive=definitions, variables=MISSING)
    assert [frame[name].rule for name in ("early", "x", "late")] == [None, None, "scale(x)"]
    assert frame["late"].constants == {"scale(x)": pytest.approx([10 / 3, np.std([0, 2, 8], ddof=1)])}
    assert (cells(frame, "early")[:3], cells(frame, "x")[:3]) == ([1, 2, 5], [0, 2, 8])


def test_select_is_what_the_dot_stands_for(tmp_path):
    frame = prepared(tmp_path, DATA, select=["y", "g"], derive={"x2": "x^2"}, filter='day < "2021-06-01"')
    assert (frame.names, cells(frame, "x2")) == (("y", "g"), [0, 1, 16])
    assert "`select` leaves out `day`" in refusal(prepared, tmp_path, DATA, formula="y ~ day", select=["y", "g"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rename": {"xx": "z"}}, "spec.yaml:4: The data have no column `xx`"),
        ({"rename": {"x": "g"}}, "Two columns would be named `g`"),
        ({"select": ["y", "dya"]}, "spec.yaml:5: The data have no column `dya`"),
        ({"derive": {"a": "b", "b": "x"}}, "`b` is used before it is derived"),
        ({"derive": {"a": "g + 1"}}, "spec.yaml:4: `g` is text"),
        ({"derive": {"a": {"cut": "x"}}}, "either `breaks` or `quantiles`"),
        ({"derive": {"a": {"cut": "x", "breaks": [2, 1]}}}, "ascending"),
        ({"derive": {"a": {"cut": "y", "quantiles": 4}}}, "too many equal values"),
        ({"derive": {"a": {"lag": "x"}}}, "needs `time`"),
        ({"filter": "x > 9"}, "No row passes the filter `x > 9`"),
        ({"filter": "log(x) > 0"}, "no finite value in 2 rows (1, 5)"),
        ({"variables": {"days": {"label": "Day"}}}, "Did you mean `day`"),
    ],
)
def test_mistakes(tmp_path, keys, words):
    assert words in refusal(read_all, tmp_path, DATA, **keys)


@pytest.mark.parametrize(
    ("definitions", "words"),
    [
        ({"x": "log(x)"}, "`x`, from `log(x)`, has no finite value in row 1"),
        ({"a": "1 / y", "x": "2 * a"}, "`a`, from `1 / y`, has no finite value in row 2"),
        ({"x": {"cut": "x", "breaks": [0, 9]}}, "Widen the breaks"),
    ],
)
def test_an_undefined_value_is_traced_to_its_expression(definitions, words):
    table = pd.DataFrame({"y": [1, 0, 1, 1], "x": [0, 1, 2, 3]})
    assert words in refusal(binreg.fit, table, "y ~ x", derive=definitions)


def test_a_survey_keeps_its_design_from_before_the_filter(tmp_path):
    model = {"se": {"type": "survey", "strata": "g"}}
    frame = prepared(tmp_path, DATA, formula="y ~ x", model=model, filter="x > 0", variables={"g": {"reference": "c"}})
    assert frame.unfiltered["g"].coding == frame["g"].coding
    assert (frame.unfiltered["g"].take().array.tolist(), cells(frame, "g")) == ([0, 1, 0, 1, 2], ["b", "a"])
    assert frame.unfiltered["g"].coding.reference == 2


def test_a_long_chain_of_derived_columns(tmp_path):
    chain = {f"v{i + 1}": f"v{i} + 1" for i in range(1_200)}
    assert cells(prepared(tmp_path, DATA, formula="y ~ v1200", derive={"v0": "y"} | chain), "v1200")[:2] == [1201, 1200]


def panel(seed):
    draw = np.random.default_rng(seed)
    table = pd.DataFrame([(i, t) for i in "abcde" for t in range(2000, 2010)], columns=["id", "year"])
    table["x"] = np.where(draw.random(50) < 0.1, np.nan, draw.normal(size=50))
    return table.sample(38, random_state=seed).reset_index(drop=True)


@pytest.mark.parametrize("seed", range(4))
def test_lags_leads_differences_and_means_agree_with_pandas(seed):
    table, where = panel(seed), {"by": "id", "time": "year"}
    forms = {"lag": {"lag": "x", **where}, "lead": {"lead": "x", "periods": 2, **where}}
    forms |= {"change": {"difference": "x", **where}, "mean": {"mean": "x", "by": "id"}}
    frame, by_key = frame_in_memory(table, {"derive": forms}), table.set_index(["id", "year"])["x"]
    lag, lead = (by_key.reindex(list(zip(table.id, table.year + step, strict=True))).to_numpy() for step in (-1, 2))
    expected = {"lag": lag, "lead": lead, "change": table.x - lag, "mean": table.groupby("id").x.transform("mean")}
    for name, values in expected.items():
        np.testing.assert_allclose(frame[name].take().array, values, rtol=1e-13)


@pytest.mark.parametrize("frequency", ["D", "W", "ME", "MS", "QE", "YS", "h"])
def test_dates_are_counted_in_their_own_unit(frequency):
    table = pd.DataFrame({"day": pd.date_range("2019-12-01", periods=5, freq=frequency), "g": list("abcde")}).drop(2)
    frame = frame_in_memory(table, {"derive": {"before": {"lag": "g", "time": "day"}}})
    assert cells(frame, "before") == [None, "a", None, "d"]


def test_a_lag_refuses_repeated_periods_and_finding_nothing():
    def lag(years):
        return frame_in_memory(pd.DataFrame({"t": years}), {"derive": {"v": {"lag": "t", "time": "t"}}})["v"]

    assert "2 rows (1, 3) have the same `t`" in refusal(lag, [1, 2, 1])
    assert "`periods`" in refusal(lag, [2000, 2004, 2008])
    assert "whole number" in refusal(lag, [1, 1.5])


def measures(size):
    draw = np.random.default_rng(size)
    common = draw.normal(size=(400, 1)) * np.linspace(-1.5, -0.7, size)
    table = pd.DataFrame((common + draw.normal(size=(400, size))) * 10.0 ** np.arange(size) + 5).add_prefix("m ")
    table.iloc[0, 1] = np.nan
    complete = table.dropna()
    return table, ((complete - complete.mean()) / complete.std()).to_numpy()


def test_pca_agrees_with_a_singular_value_decomposition():
    table, standardised = measures(4)
    frame = frame_in_memory(table, {"derive": {"v": {"pca": list(table)}}})
    _, lengths, vectors = np.linalg.svd(standardised, full_matrices=False)
    first = vectors[0] * np.sign(vectors[0, 0])
    np.testing.assert_allclose(frame["v"].take().array, [np.nan, *standardised @ first], atol=1e-12)
    np.testing.assert_allclose(list(frame.loadings["v"].loadings.values()), first)
    assert (frame.loadings["v"].explained, frame.loadings["v"].n) == (pytest.approx(lengths[0] ** 2 / 398 / 4), 399)


@pytest.mark.parametrize("size", [3, 6])
def test_factor_scores_agree_with_the_em_algorithm(size):
    table, standardised = measures(size)
    correlation, loadings, uniqueness = np.corrcoef(standardised.T), np.full(size, 0.5), np.full(size, 0.5)
    for _ in range(3_000):
        weights = np.linalg.solve(np.outer(loadings, loadings) + np.diag(uniqueness), loadings)
        loadings = correlation @ weights / (1 - weights @ loadings + weights @ correlation @ weights)
        uniqueness = 1 - loadings * (correlation @ weights)
    frame = frame_in_memory(table, {"derive": {"v": {"factor": list(table)}}})
    np.testing.assert_allclose(list(frame.loadings["v"].loadings.values()), loadings, atol=1e-6)
    np.testing.assert_allclose(
        frame["v"].take().array[1:], standardised @ np.linalg.solve(correlation, loadings), atol=1e-5
    )


def joined(folder, other, main=DATA, **join):
    (folder / "other.csv").write_text(other)
    return prepared(folder, main, join={"path": "other.csv", "by": "g"} | join)


def test_a_join_keeps_every_row_and_counts_the_unmatched(tmp_path):
    frame = joined(tmp_path, "group;size;kind\nb;2,5;K\nz;9;L\na;1;\n;7;M\n;8;M\n", by={"g": "group"})
    assert (cells(frame, "size"), cells(frame, "kind")) == ([1, 2.5, 1, 2.5, None], [None, "K", None, "K", None])
    assert (frame.joins[0].matched, frame.joins[0].unmatched) == (4, 1)


def test_a_join_on_several_keys_written_differently(tmp_path):
    frame = joined(tmp_path, "g,t,v\n01,2,10\n1,3,20\n2,2,30\n", "y,g,t\n0,1,3\n1,2,2.0\n1,2,3\n1,,2\n", by=["g", "t"])
    assert cells(frame, "v") == [20, 30, None, None]


def test_labelled_keys_are_matched_by_label_and_never_by_a_code_of_chance(tmp_path):
    for name, states in (("d.dta", ["Iowa", "Ohio"]), ("e.dta", ["Ohio", "Utah"])):
        pd.DataFrame({"state": pd.Categorical(states), name[0]: [1, 2]}).to_stata(tmp_path / name, write_index=False)
    assert read_all(tmp_path, name="d.dta", join={"path": "e.dta", "by": "state"})["e"] == [None, 1]


def test_matching_rows_is_refused_where_memory_is_short():
    assert "more memory than is free" in refusal(require_memory, 10**15, "A join")


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("g,v\na,1\nb,2\na,3\n", "The key `a` is in 2 rows (1, 3) of `other.csv`"),
        ("g,v\nq,1\n", "No row has a match"),
        ("h,v\na,1\n", "`other.csv` has no column `g`"),
        ("g,x\na,1\n", "Two of the files have a column `x`"),
    ],
)
def test_a_join_refuses(tmp_path, other, words):
    assert words in refusal(lambda: table_of(joined(tmp_path, other)))


def test_a_table_kept_on_disk_equals_one_kept_in_memory(tmp_path, monkeypatch):
    definitions = {"v": 'ifelse(x > 0, x, "none")', "w": "log(x)", "pc": {"pca": ["x", "y"]}}
    spec = load_spec(write_spec(tmp_path, DATA, derive=definitions, filter='g != "c"', variables={"y": {"event": 1}}))
    in_memory = prepare(spec)
    for module, limit, value in [
        (steps, "MEMORY_CELLS", 0),
        (store, "RESIDENT_ROWS", 0),
        (expressions, "BLOCK_ROWS", 2),
    ]:
        monkeypatch.setattr(module, limit, value)
    store.save_frame(prepare(spec, tmp_path / "scratch"), tmp_path / "saved")
    loaded = store.load_frame(tmp_path / "saved")
    assert isinstance(loaded["x"].vector, store.DiskVector)
    assert table_of(loaded) == table_of(in_memory)
    assert (loaded["w"].rule, loaded["y"].event, loaded.loadings) == ("log(x)", ("1",), in_memory.loadings)
    assert (loaded.n_filtered, loaded.row_numbers([3]).tolist()) == (1, [4])


def test_a_stored_column_keeps_its_problem(tmp_path):
    store.save_frame(prepared(tmp_path, "y,x,x\n1,2,3\n"), tmp_path / "saved")
    assert "spec.yaml:1: `data.csv` has 2 columns" in refusal(store.load_frame(tmp_path / "saved").__getitem__, "x")


def test_a_vector_on_disk_gives_any_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_WINDOW", 7)
    array, draw = np.arange(100.0), np.random.default_rng(1)
    vector, scattered = store.spilled(array, tmp_path), draw.integers(0, 100, 60)
    for rows in [slice(None), slice(90, 200), slice(5, 5), slice(3, 80, 9), scattered, np.sort(scattered), array > 70]:
        assert np.array_equal(vector[rows], array[rows])
    assert np.array_equal(vector[np.array([0, 99], np.int32)], [0, 99])
    assert not len(vector[scattered[:0]])


@pytest.mark.parametrize(("form", "times"), [("%Y%m", (202012, 202101)), ("%Y%m%d", (20200131, 20200201))])
def test_dates_packed_into_numbers_are_not_counted_as_periods(tmp_path, form, times):
    content, lag = "y,t\n0,{}\n1,{}\n".format(*times), {"last": {"lag": "y", "time": "t"}}
    assert form in refusal(prepared, tmp_path, content, formula="y ~ last", derive=lag)
    frame = prepared(tmp_path, formula="y ~ last", derive=lag, variables={"t": {"date_format": form}})
    assert cells(frame, "last") == [None, 0]
