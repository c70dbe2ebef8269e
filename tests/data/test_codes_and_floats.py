"""4-byte floats, numbers that could be a code or a label, and `missing: []`."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from data_tools import cells, one_column, prepared, refusal

from binreg.data.in_memory import frame_in_memory
from binreg.data.readers import statistical
from binreg.data.readers.floats import shortest_decimals

DOSES = [0.1, 0.2, 0.7, None, 1234.567, 3.0]


def test_a_narrow_float_becomes_the_decimal_that_numpy_prints():
    random = np.random.default_rng(0)
    any_bits = random.integers(0, 2**32, 40_000, dtype=np.uint32).view(np.float32)
    edges = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-40, 38), [0, np.inf]])
    for narrow in (any_bits, edges.astype(np.float32), random.normal(size=9_000).astype(np.float32)):
        np.testing.assert_array_equal(shortest_decimals(narrow), narrow.astype(str).astype(float))


@pytest.mark.parametrize("name", ["d.dta", "long.dta", "d.parquet", "d.feather"])
def test_a_filter_finds_the_rows_at_a_4_byte_float(tmp_path, monkeypatch, name):
    table = pd.DataFrame({"y": range(6), "dose": np.array(DOSES, np.float32)})
    getattr(table, "to_" + name.partition(".")[2].replace("dta", "stata"))(tmp_path / name)
    if name == "long.dta":
        monkeypatch.setattr(statistical, "_MANY_CELLS", 0)
    assert cells(prepared(tmp_path, name=name), "dose") == DOSES
    keys = {"filter": "dose <= 0.2 | dose == 0.7", "variables": {"dose": {"type": "categorical"}}}
    assert cells(prepared(tmp_path, name=name, **keys), "dose") == ["0.1", "0.2", "0.7"]


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]", "Sparse[float32]", "float16"])
def test_a_data_frame_s_narrow_floats(dtype):
    frame = frame_in_memory(pd.DataFrame({"dose": pd.Series([0.1, np.nan, 0.7]).astype(dtype)}))
    assert cells(frame, "dose") == [0.1, None, 0.7]


def test_categories_of_narrow_floats(tmp_path):
    table = pd.DataFrame({"y": [0, 1], "dose": pd.Categorical(np.array([0.1, 0.7], np.float32))})
    table.to_feather(tmp_path / "d.feather")
    for frame in (frame_in_memory(table), prepared(tmp_path, name="d.feather")):
        assert cells(frame, "dose") == ["0.1", "0.7"]


@pytest.fixture
def kids(tmp_path):
    """As Stata's `encode` leaves a column: the labels 0, 1 and 2 have the codes 1, 2 and 3."""
    table = pd.DataFrame({"y": [0, 1, 0, 1], "kids": [1, 2, 3, 9]})
    labels = {"kids": {1: "0", 2: "1", 3: "2", 9: "Other"}}
    pyreadstat.write_dta(table, tmp_path / "d.dta", variable_value_labels=labels)

    def read(variable=None, **keys):
        return cells(prepared(tmp_path, name="d.dta", formula="y ~ kids", variables={"kids": variable}, **keys), "kids")

    return read


@pytest.mark.parametrize(
    "condition", ["kids == 1", "1 != kids", "kids %in% c(1, 3)", "kids %in% 0:1", "kids > 0", "log(kids) > 0"]
)
def test_a_condition_on_a_code_or_label_is_refused(kids, condition):
    assert "`values: labels` or `values: codes`" in refusal(kids, filter=condition)


@pytest.mark.parametrize("variable", [{"event": 1}, {"reference": 1}, {"missing": [1]}, {"levels": [0, 1, 2, "Other"]}])
def test_a_key_that_names_a_code_or_label_is_refused(kids, variable):
    assert "the code 2 has the label `1`" in refusal(kids, variable)


def test_a_number_that_can_mean_only_one_level_names_it(kids):
    assert kids(filter="kids == 0") == ["0"]
    assert kids(filter="kids %in% c(0, 3)") == ["0", "2"]
    assert kids(filter='kids == "1"') == ["1"]
    assert kids(filter="as.numeric(kids) == 1") == ["0"]
    assert kids({"levels": [0, '"1"', '"2"', 9]}) == ["0", "1", "2", "Other"]
    assert kids({"missing": [0, 9]}) == [None, "1", "2", None]


def test_values_says_whether_codes_or_labels_are_meant(kids):
    assert kids({"values": "labels"}, filter="kids == 1") == ["1"]
    assert kids({"values": "codes"}, filter="kids == 1") == ["1"]
    assert kids({"values": "codes", "missing": [1]}) == [None, "2", "3", "9"]
    assert kids({"values": "labels", "missing": [1]}) == ["0", None, "2", "Other"]
    assert kids({"values": "labels", "type": "numeric", "missing": [9]}) == [0, 1, 2, None]


def test_no_missing_codes_makes_na_a_level(tmp_path):
    texts = ["EU", "NA", "", "NULL", "."]
    assert cells(one_column(tmp_path, texts), "x") == ["EU", None, None, None, None]
    assert cells(one_column(tmp_path, texts, {"missing": []}), "x") == ["EU", "NA", None, "NULL", "."]


def test_no_missing_codes_among_numbers(tmp_path):
    assert cells(one_column(tmp_path, ["1", "", "2.5"], {"missing": []}), "x") == [1, None, 2.5]
    assert "`missing: [NA]`" in refusal(one_column, tmp_path, ["1", "NA", "2.5"], {"missing": []})
    variable = {"missing": [], "type": "categorical"}
    assert cells(one_column(tmp_path, ["1", "NA", "2"], variable), "x") == ["1", "NA", "2"]
