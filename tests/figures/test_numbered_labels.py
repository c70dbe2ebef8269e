"""Labels that read as other numbers than their codes, as Stata's `encode` leaves them, trouble no model or figure."""

import numpy as np
import pandas as pd
import pyreadstat
from data_tools import write_spec
from figure_tools import Study


def test_a_curve_over_labels_that_are_numbers(tmp_path):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"y": random.integers(0, 2, 90), "x": random.normal(size=90), "kids": [1, 2, 3] * 30})
    pyreadstat.write_dta(table, tmp_path / "d.dta", variable_value_labels={"kids": {1: "0", 2: "1", 3: "2"}})
    path = write_spec(tmp_path, name="d.dta", formula="y ~ kids + x")
    path.write_text(path.read_text() + "figures: {along: {type: curve, x: kids}, by: {type: curve, x: x, by: kids}}")
    study = Study(path)
    assert study.describe("along").x.levels == study.describe("by").by.levels == ("0", "1", "2")
