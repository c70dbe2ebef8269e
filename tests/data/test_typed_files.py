"""R's files, what pandas adds to Parquet and Feather, Stata's and SAS's clocks, and what a workbook hides."""

import gzip
import random
import struct
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter
from data_tools import cells, prepared, read_all, refusal

from binreg import limits
from binreg.errors import UserError

R_FILES = Path(__file__).parents[1] / "datasets" / "r"
PEOPLE = {
    "y": [1, 0, None],
    "n": [1, 2, 3],
    "x": [0.5, None, None],
    "ok": [1, None, 0],
    "town": ["Łódź", None, "Rio"],
    "dose": ["low", "high", None],
    "day": ["2020-01-31", None, "1969-12-31"],
    "time": ["2020-07-01T23:30:00", None, "2020-01-01"],
    "sex": ["Female", "Male", None],
    "scaled": [-1, 0, 1],
}


def from_r(folder, name, **keys):
    return prepared(folder, (R_FILES / name).read_bytes(), name, **keys)


@pytest.mark.parametrize(("name", "keys"), [("people.rds", {}), ("people.RData", {}), ("two.rda", {"table": "d"})])
def test_r_s_files_keep_their_types_orders_and_labels(tmp_path, name, keys):
    frame = from_r(tmp_path, name, **keys)
    assert {column: cells(frame, column) for column in PEOPLE} == PEOPLE
    assert frame["dose"].coding.levels == ("low", "high")
    assert (frame["dose"].coding.is_ordered, frame["grade"].coding.is_ordered) == (False, True)
    assert frame["sex"].coding.levels == ("Male", "Female")
    assert (frame["x"].label, frame["sex"].label) == ("An amount", "Sex")
    assert "not single values" in refusal(frame.__getitem__, "nested")


def test_a_workspace_with_several_data_frames(tmp_path):
    assert "several data frames: `d` and `other`" in refusal(from_r, tmp_path, "two.rda")
    assert "`other`" in refusal(from_r, tmp_path, "two.rda", table="othre")
    assert cells(from_r(tmp_path, "two.rda", table="other"), "x") == [4, 5]
    assert "no data frame" in refusal(from_r, tmp_path, "vector.rds")


@pytest.mark.filterwarnings("ignore:Tag not implemented")
def test_a_damaged_r_file_gives_no_traceback(tmp_path):
    content, draw = gzip.decompress((R_FILES / "people.rds").read_bytes()), random.Random(1)
    for end in (0, 1, 20, 300, len(content) - 9):
        assert "Cannot read" in refusal(read_all, tmp_path, content[:end], "d.rds")
    for _ in range(40):
        damaged = bytearray(content)
        damaged[draw.randrange(len(content))] = draw.randrange(32)
        with suppress(UserError):
            assert len(read_all(tmp_path, bytes(damaged), "d.rds")) <= 12


@pytest.mark.parametrize("r_type", [24, 250, 252], ids=["raw vector", "base namespace", "unbound value"])
def test_a_workspace_with_more_than_data_is_not_called_damaged(tmp_path, r_type):
    versions, member = struct.pack(">3i", 2, 0x40500, 0x20300), struct.pack(">2i", 2, r_type)
    message = refusal(read_all, tmp_path, b"RDX2\nX\n" + versions + member, "d.RData")
    assert "such as a fitted model" in message and "saveRDS" in message


def test_an_r_file_beyond_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "R_BYTES", 500)
    assert "unpacks to more than 500 bytes" in refusal(from_r, tmp_path, "people.rds")


@pytest.mark.filterwarnings("ignore:Feather V1")
def test_the_first_version_of_feather(tmp_path):
    table = pd.DataFrame({"y": [1, None], "g": pd.Categorical(["low", "high"], ["low", "high"]), "s": ["a", None]})
    pyarrow.feather.write_feather(pa.table(table).cast(_first_types()), tmp_path / "d.feather", version=1)
    assert read_all(tmp_path, name="d.feather") == {"y": [1, None], "g": ["low", "high"], "s": ["a", None]}


def _first_types():
    return pa.schema({"y": pa.float64(), "g": pa.dictionary(pa.int8(), pa.string()), "s": pa.string()})


@pytest.mark.parametrize("kind", ["parquet", "feather"])
@pytest.mark.parametrize("index", [pd.RangeIndex(5, 11, 2, name="id"), pd.Index([5, 7, 9], name="id")])
def test_a_named_index_periods_and_intervals(tmp_path, kind, index):
    months = pd.PeriodIndex(["2020-02", None, "1969-12"], freq="M")
    bins = pd.arrays.IntervalArray.from_tuples([(10, 20), (5, 10), None], closed="left")
    getattr(pd.DataFrame({"y": [0, 1, 1], "month": months, "bin": bins}, index), f"to_{kind}")(tmp_path / f"d.{kind}")
    frame = prepared(tmp_path, name=f"d.{kind}")
    assert cells(frame, "id") == [5, 7, 9]
    assert cells(frame, "month") == ["2020-02-01", None, "1969-12-01"]
    assert cells(frame, "bin") == ["[10.0, 20.0)", "[5.0, 10.0)", None]
    assert frame["bin"].coding.levels == ("[5.0, 10.0)", "[10.0, 20.0)")


def test_parquet_columns_of_one_name_are_told_apart(tmp_path):
    pyarrow.parquet.write_table(pa.table([[0, 1], [1, 2], [3, 4]], ["y", "x", "x"]), tmp_path / "d.parquet")
    assert read_all(tmp_path, name="d.parquet", rename={"x.1": "z"}) == {"y": [0, 1], "x": [1, 2], "z": [3, 4]}


def test_stata_s_weeks_are_dates_that_lag_by_one(tmp_path):
    weeks = list(range(-1, 420))
    pyreadstat.write_dta(pd.DataFrame({"y": weeks, "week": weeks}), tmp_path / "d.dta", variable_format={"week": "%tw"})
    found = read_all(tmp_path, name="d.dta", derive={"before": {"lag": "y", "time": "week"}})
    assert found["week"][:3] + found["week"][52:54] == [
        "1959-12-24",
        "1960-01-01",
        "1960-01-08",
        "1960-12-23",
        "1961-01-01",
    ]
    assert found["before"] == [None, *weeks[:-1]]


def test_sas_s_date_formats(tmp_path):
    days = ["YEAR4.", "MMYYS7.", "QTR1.", "JULIAN7.", "WEEKDAY1.", "MONNAME9.", "NLDATE20.", "EURDFDE9.", "YYQR8."]
    seconds = ["DTDATE9.", "MDYAMPM19.", "E8601DN10.", "NLDATM30.", "DATETIME20."]
    stored = dict.fromkeys(days, 366.0) | dict.fromkeys(seconds, 366.0 * 86_400) | {"TIME8.": 366.0, "BEST12.": 366.0}
    formats = {f"v{number}": form for number, form in enumerate(stored)}
    table = pd.DataFrame({name: [stored[form]] for name, form in formats.items()}).assign(y=1)
    pyreadstat.write_xport(table, tmp_path / "d.xpt", variable_format=formats)
    found = read_all(tmp_path, name="d.xpt")
    assert [found[name][0] for name in formats] == ["1961-01-01"] * 14 + [366, 366]


FORMULAS = [["y", "x", "twice"], [0, 1, "=2*B2"], [1, 2, "=2*B3"]]


def by_xlsxwriter(path, results=(0, 0)):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet()
        for number, row in enumerate(FORMULAS):
            sheet.write_row(number, 0, row)
        for number, result in enumerate(results, 1):
            sheet.write_formula(number, 2, FORMULAS[number][2], value=result)


def by_openpyxl(path):
    book = openpyxl.Workbook()
    for row in FORMULAS:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_formulas_without_a_result_trouble_only_their_column(tmp_path, write):
    write(tmp_path / "d.xlsx")
    frame = prepared(tmp_path, name="d.xlsx")
    assert cells(frame, "x") == [1, 2]
    assert "2 formulas with no saved result, from row 2" in refusal(frame.__getitem__, "twice")


def test_formulas_with_results_are_read(tmp_path):
    by_xlsxwriter(tmp_path / "d.xlsx", results=(0, 4))
    assert read_all(tmp_path, name="d.xlsx")["twice"] == [0, 4]


def test_opendocument_s_merged_cells_and_formulas(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [
        cell("y") + cell("job") + cell("sum"),
        cell("no") + cell("clerk", 'table:number-rows-spanned="2"') + '<table:table-cell table:formula="of:=1+1"/>',
        cell("yes") + "<table:covered-table-cell/>",
        cell("no"),
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    sheet = f'<office:spreadsheet><table:table table:name="Data">{body}</table:table></office:spreadsheet>'
    content = f"<office:document-content {spaces}><office:body>{sheet}</office:body></office:document-content>"
    with zipfile.ZipFile(tmp_path / "d.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    frame = prepared(tmp_path, name="d.ods")
    assert cells(frame, "job") == ["clerk", "clerk", None]
    assert "1 formula with no saved result" in refusal(frame.__getitem__, "sum")
