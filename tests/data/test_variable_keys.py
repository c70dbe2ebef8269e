"""Each key under `data` is honoured, or refused with the reason."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from data_tools import cells, prepared, read_all, refusal, write_spec

import binreg
from binreg.data.in_memory import frame_in_memory
from binreg.data.level_labels import check_level_labels
from binreg.data.prepare import prepare
from binreg.data.store import load_frame, save_frame
from binreg.spec.load import load_spec

DATA = "y,x,g\n0,1,private\n1,2,public\n1,5,public\n"


def test_the_reference_keeps_its_place_and_is_the_omitted_level():
    random = np.random.default_rng(3)
    table = pd.DataFrame({"y": random.normal(size=60), "t": np.tile([-2, -1, 0, 1], 15)})
    variables = {"t": {"levels": [-2, -1, 0, 1], "reference": -1}}
    fit = binreg.fit(table, "y ~ t", family="ols", variables=variables)
    means = table.groupby("t").y.mean()
    for found in (fit.coefficients()[1:], fit.effects(type="marginal")):
        assert list(found.term) == ["t[-2]", "t[0]", "t[1]"]
        np.testing.assert_allclose(found.estimate, means.drop(-1) - means[-1])
    np.testing.assert_allclose(fit.predict(pd.DataFrame({"t": [1, -2]})), means[[1, -2]])


def test_the_reference_is_stored_with_the_frame(tmp_path):
    save_frame(prepared(tmp_path, DATA, variables={"g": {"reference": "public"}}), tmp_path / "frame")
    coding = load_frame(tmp_path / "frame")["g"].coding
    assert (coding.levels, coding.reference) == (("private", "public"), 1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"variables": {"x": {"case": "merge"}}}, "`case` has no meaning"),
        ({"variables": {"g": {"values": "codes"}}}, "no value labels"),
        ({"variables": {"g": {"event": "pubic"}}}, "no level `pubic`"),
        ({"variables": {"x": {"event": "high"}}}, "its event cannot be `high`"),
        ({"variables": {"g": {"levels": []}}}, "An empty list"),
        ({"select": []}, "An empty list"),
        ({"table": "people"}, "`table` has no meaning"),
        ({"derive": {"z": "x"}, "variables": {"z": {"date_format": "%Y"}}}, "`z` is derived"),
        ({"derive": {"z": "g"}, "variables": {"z": {"case": "keep"}}}, "`z` is derived"),
    ],
)
def test_a_key_without_a_meaning_is_refused(tmp_path, keys, words):
    assert words in refusal(read_all, tmp_path, DATA, **keys)


def test_case_merges_a_factor_s_levels():
    table = pd.DataFrame({"g": pd.Categorical(["b", "A", "a", "a"], ["b", "A", "a"])})
    frame = frame_in_memory(table, {"variables": {"g": {"case": "merge"}}})
    assert (cells(frame, "g"), frame["g"].coding.levels) == (["b", "a", "a", "a"], ("b", "a"))


def test_a_missing_code_among_stata_s_dates(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"y": [0, 1], "x": [1, -99]}), tmp_path / "d.dta", variable_format={"x": "%td"})
    assert read_all(tmp_path, name="d.dta", variables={"x": {"missing": [-99]}})["x"] == ["1960-01-02", None]


def check_labels(folder, name, labels):
    spec = load_spec(write_spec(folder, DATA, variables={name: {"labels": labels}}))
    check_level_labels(spec.document.data, prepare(spec))


@pytest.mark.parametrize(
    ("name", "labels", "words"),
    [
        ("g", {"Public": "State", "private": "Own"}, "Write `public`"),
        ("g", {"0": "Own", "1": "State"}, "The levels are `private` and `public`"),
        ("y", {"yes": "Cured"}, "holds numbers"),
        ("y", {"1.0": "Cured"}, "Write `1`"),
    ],
)
def test_a_label_that_names_no_level_is_refused(tmp_path, name, labels, words):
    assert words in refusal(check_labels, tmp_path, name, labels)
    check_labels(tmp_path, "g", {"public": "State", "charity": "A level that these rows lack"})


def test_levels_are_ordered_where_the_spec_says_so(tmp_path):
    derive = {
        "bin": {"cut": "x", "breaks": [0, 2, 9]},
        "case": {"cases": {"low": "x < 2"}, "else": "high"},
        "copy": "g",
    }
    variables = {"g": {"levels": ["public", "charity", "private"], "reference": "private"}}
    save_frame(prepared(tmp_path, DATA, derive=derive, variables=variables), tmp_path / "frame")
    frame = load_frame(tmp_path / "frame")
    assert [frame[name].coding.is_ordered for name in ("g", "bin", "case", "copy")] == [True, True, True, False]
    assert frame["g"].coding.absent == ("charity",)
    assert frame["g"].coding.subset([1]).is_ordered


@pytest.mark.parametrize("ordered", [True, False])
def test_a_factor_is_ordered_where_the_file_says_so(tmp_path, ordered):
    table = pd.DataFrame({"y": [0, 1], "g": pd.Categorical(["low", "high"], ["low", "high"], ordered)})
    table.to_parquet(tmp_path / "d.parquet")
    for frame in (frame_in_memory(table), prepared(tmp_path, name="d.parquet")):
        assert frame["g"].coding.is_ordered == ordered
