"""Cells that a reader would misread, or could take a row's outcome from."""

import numpy as np
import pandas as pd

from binreg.render.tables.columns import EstimateFormat, stated
from binreg.render.tables.context import STYLES


def people():
    random, n = np.random.default_rng(1), 300
    return pd.DataFrame(
        {"y": random.integers(0, 2, n), "d": random.integers(0, 2, n), "age": random.integers(20, 60, n)}
    )


def test_a_clinical_table_shows_no_coefficient_at_age_zero_unasked(build):
    tables = "tables: {t: {style: clinical}, raw: {style: clinical, show: coef}}"
    built = build("data: data.csv\nmodels: {m: {family: lpm, formula: y ~ d * age}}", tables, data=people())
    (label,) = (label for label in built.rows() if label.startswith("Yes, at age = "))
    b = {row.term: row.estimate for row in built.results["m"].block("coef")}
    values = {name: {r.label: r.cells[1].value for r in built.table(name).rows if r.cells} for name in ("t", "raw")}
    assert np.isclose(values["t"][label], b["d"] + float(label.rpartition(" ")[2]) * b["d:age"])
    assert values["t"]["Yes"] is None
    assert values["raw"]["Yes"] == b["d"]


def test_default_tables_give_no_events_where_a_fit_dropped_a_few_rows(build):
    data = people().assign(g=["rare"] * 3 + ["a", "b", "c"] * 99)
    data.loc[:2, "y"] = 1
    spec = "data: data.csv\nstyle: clinical\nmodels: {m: {formula: y ~ g + d}}"
    unasked, asked = build(spec, data=data), build(spec, "tables: {t: sample}", data=data)
    assert unasked.rows("sample")["Events"] == ["—"]
    assert not any("/" in cell for cells in unasked.rows("regression").values() for cell in cells)
    assert asked.rows()["Events"] == [str(data.y.sum() - 3)]


def test_apa_prints_no_p_value_of_one():
    text = EstimateFormat(STYLES["apa"], 0.95).p_value(0.9999)
    assert (text, stated("p", text).split()) == (">.999", ["p", ">", ".999"])
