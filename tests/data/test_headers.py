"""Encodings, and the many ways in which a text file or sheet names its columns, or does not."""

import csv
import io
import random

import openpyxl
import pandas as pd
import pytest
from data_tools import cells, one_column, prepared, read_all, refusal

from binreg.data.readers import text_sample

TABLE = {"x": [0.5, -12.25, 3, 4], "job": ["clerk", "nurse", "clerk", "nurse"], "y": [0, 1, 1, 0]}
ROWS = "0.5,clerk,0\n-12.25,nurse,1\n3,clerk,1\n4,nurse,0\n"


def read_sheet(folder, text, **keys):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([cell or None for cell in row])
    book.save(folder / "d.xlsx")
    return read_all(folder, name="d.xlsx", **keys)


@pytest.fixture(params=[read_all, read_sheet])
def read(request, tmp_path):
    return lambda text, **keys: request.param(tmp_path, text, **keys)


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1252", ["Zürich", "São Paulo"]),
        ("cp1252", ["España", "Perú"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("shift_jis", ["東京", "大阪"]),
    ],
)
def test_a_code_page_needs_no_key(tmp_path, encoding, towns):
    content = "y;town\n" + "".join(f"1;{town}\n" for town in towns * 10)
    assert read_all(tmp_path, content.encode(encoding))["town"] == towns * 10


@pytest.mark.parametrize("rows", [ROWS, "e,x,n\np,x,y\ne,b,n\np,b,y\n", "39,State-gov,77516\n50,Private,83311\n"])
def test_a_file_without_a_header_is_told_of_columns(read, rows):
    assert "`columns: [y, x]`" in refusal(read, rows)


def test_years_and_item_numbers_can_be_names(read):
    assert list(read("country,2019,2020\nPeru,1,2\nChad,3,4\n")) == ["country", "2019", "2020"]
    assert list(read("who,1,2,3\nAl,1,2,3\nBo,3,2,1\n")) == ["who", "1", "2", "3"]


def test_columns_names_a_file_without_a_header(read):
    assert read(ROWS, columns=list(TABLE)) == TABLE
    assert read("A title\n" + ROWS, columns=list(TABLE), skip_rows=1) == TABLE
    assert read("a,b,c\n" + ROWS, columns=list(TABLE), header_row=1) == TABLE
    assert read(",,1\n" + ROWS, columns=list(TABLE))["y"] == [1, *TABLE["y"]]


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        (ROWS, ["x", "y"], "`columns` has 2 names, but row 1"),
        (ROWS, ["x", "job", "y", "z"], "has 3 cells"),
        (ROWS, ["x", "y", "y"], "a different name for each"),
        ("a,b,c\n" + ROWS, ["x", "job", "y"], "`header_row: 1`"),
        ("y,g\nno,a\nyes,b\n", ["y", "g"], "`header_row: 1`"),
    ],
)
def test_columns_that_do_not_fit_the_file(read, text, columns, words):
    assert words in refusal(read, text, columns=columns)


def test_identical_columns_of_one_name_are_one(read):
    assert read("y,x,g,x,g\n0,1,a,1,a\n1,,b,,b\n") == {"y": [0, 1], "x": [1, None], "g": ["a", "b"]}


def test_differing_columns_of_one_name_can_be_renamed(read):
    text = "y,x,x\n0,1,1\n1,2,5\n"
    assert "which differ in row 2" in refusal(read, text)
    assert "`x.1: other`" in refusal(read, text)
    assert read(text, rename={"x.1": "z"}) == {"y": [0, 1], "x": [1, 2], "z": [1, 5]}
    assert read(text, rename={"x": "w", "x.1": "x"}) == {"y": [0, 1], "w": [1, 2], "x": [1, 5]}
    assert read("y,x,x,x.1\n0,1,2,3\n", rename={"x.2": "z"}) == {"y": [0], "x": [1], "z": [2], "x.1": [3]}


MONKEY = """Respondent ID,Seen any?,Which?,,,Rate them,
,Response,Alien,Brazil,Other (please specify),Alien,Brazil
11,Yes,Alien,Brazil,,Good,Bad
12,No,,,,,
13,Yes,,Brazil,Dune,,Good
14,Yes,Alien,,,Bad,
"""


@pytest.mark.parametrize(
    "text",
    [MONKEY, MONKEY.replace("Yes,Alien,Brazil", "Yes,1,2").replace("Yes,Alien", "Yes,1").replace(",,Brazil", ",,2")],
)
def test_surveymonkey_s_two_headers_and_tick_boxes(read, text):
    assert read(text) == {
        "Respondent ID": [11, 12, 13, 14],
        "Seen any?": ["Yes", "No", "Yes", "Yes"],
        "Which?: Alien": [1, 0, 0, 1],
        "Which?: Brazil": [1, 0, 1, 0],
        "Which?: Other (please specify)": [None, None, "Dune", None],
        "Rate them: Alien": ["Good", None, None, "Bad"],
        "Rate them: Brazil": ["Bad", None, "Good", None],
    }


def test_a_response_to_treatment_is_no_second_header(read):
    assert read("y,arm\nResponse,a\nNone,b\nResponse,b\n")["arm"] == ["a", "b", "b"]
    assert read("y,arm\nResponse,a\nNone,b\nNone,b\n")["arm"] == ["a", "b", "b"]


def test_another_second_header_never_becomes_a_level(read):
    text = "x,job,y\nYour dose,Your job,Cured?\n" + ROWS
    assert "`skip_rows: 1`" in refusal(read, text, formula="y ~ job")
    assert read(text, skip_rows=1) == TABLE
    assert "`skip_rows: 1`" in refusal(read, "y,job\nCured?,Your job\n" + "no,clerk\nyes,nurse\n" * 30)
    assert read("y,job\nno,judge\n" + "no,clerk\nyes,nurse\n" * 30)["job"][0] == "judge"
    assert read("StartDate,job,y\nStart Date,Your job,Cured?\n" + ROWS)["job"] == TABLE["job"]


ALIGNED = {
    "right": "      x    job  y\n    0.5  clerk  0\n -12.25  nurse  1\n      3  clerk  1\n      4  nurse  0\n",
    "left": "x       job    y\n0.5     clerk  0\n-12.25  nurse  1\n3       clerk  1\n4       nurse  0\n",
    "uneven": 'x  job y\n0.5 "clerk"   0\n-12.25  nurse 1\n 3 clerk 1 \n4 nurse   0\n',
    "by R": "       x   job y\n1   0.50 clerk 0\n2 -12.25 nurse 1\n3   3.00 clerk 1\n4   4.00 nurse 0\n",
}
ALIGNED["with a rule"] = ALIGNED["left"].replace("y\n", "y\n------  -----  -\n")
ALIGNED["with remarks"] = "Staff of the ward\n\n" + ALIGNED["right"] + "\nSource: the ward's own files\n"
ALIGNED["from Windows"] = ALIGNED["right"].replace("\n", "\r\n").encode("utf-16")


@pytest.mark.parametrize("way", ALIGNED)
def test_columns_aligned_with_spaces(tmp_path, way):
    assert read_all(tmp_path, ALIGNED[way]) == TABLE


def test_aligned_columns_without_a_header(tmp_path):
    assert read_all(tmp_path, ALIGNED["right"].partition("\n")[2], columns=list(TABLE)) == TABLE


def test_aligned_cells_may_be_empty_or_hold_spaces(tmp_path):
    text = "town        body mass  y\nNew York           80  0\nLeeds                  1\nSan Jose           75  1\n"
    expected = {"town": ["New York", "Leeds", "San Jose"], "body mass": [80, None, 75], "y": [0, 1, 1]}
    assert read_all(tmp_path, text) == expected


def test_an_aligned_row_in_doubt_is_refused_with_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text_sample, "_HEAD_BYTES", 100)
    assert "Line 202 " in refusal(read_all, tmp_path, "x   z   y\n" + "1   2   0\n" * 200 + "1       0\n1   2   0\n")
    text = "x   z   y\n1       0\n" + "1   2   0\n" * 200 + "12345   0\n"
    assert "Line 203 of `data.csv` is not aligned" in refusal(read_all, tmp_path, text)


def test_an_empty_cell_between_single_spaces_stays_one(tmp_path):
    assert read_all(tmp_path, "x z y\n1  0\n2 5 1\n3 6 1\n")["z"] == [None, 5, 6]


@pytest.mark.parametrize("seed", range(12))
def test_what_pandas_prints_is_read_back(tmp_path, seed):
    draw = random.Random(seed)
    table = {
        "amount": [draw.choice([None, round(draw.uniform(-500, 500), 2)]) for _ in range(11)] + [1.5],
        "town": [draw.choice(["New York", "Rio", "Sankt Gallen"]) for _ in range(12)],
        "y": [draw.randint(0, 1) for _ in range(12)],
    }
    text = pd.DataFrame(table).to_string(index=bool(seed % 2), na_rep=draw.choice(["", "NaN"]))
    assert read_all(tmp_path, text) == table


@pytest.mark.parametrize("variable", [{}, {"date_format": "%d/%m/%Y"}, {"date_format": "%d/%m/%Y %H:%M"}])
def test_times_of_day_may_differ_in_their_form(tmp_path, variable):
    texts = ["28/07/2020 17:16:09", "17/07/2020 21:10", "01/07/2020", "02/07/2020 12:05 AM", "03/07/2020 1:00:00.0 pm"]
    expected = ["28T17:16:09", "17T21:10:00", "01", "02T00:05:00", "03T13:00:00"]
    assert cells(one_column(tmp_path, texts, variable), "x") == [f"2020-07-{end}" for end in expected]
    assert "25:00" in refusal(one_column, tmp_path, [*texts, "04/07/2020 25:00"], variable)


def test_date_format_sees_the_cells_as_typed(tmp_path):
    for form, text in {"%d%m%Y": "01122020", "%Y-%d-%m": "2020-01-12"}.items():
        frame = prepared(tmp_path, f"y,x\n1,{text}\n", variables={"x": {"date_format": form}})
        assert cells(frame, "x") == ["2020-12-01"]


def test_one_column_whose_values_hold_spaces(tmp_path):
    assert read_all(tmp_path, "y\n" + "Yes\nNo\nNot sure\n" * 30) == {"y": ["Yes", "No", "Not sure"] * 30}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_line_ends_within_the_names_and_in_every_row(tmp_path, delimiter):
    table = pd.DataFrame({"How are\nyou now": ["very\nwell", "not at\nall well"] * 20, "y": [0, 1] * 20})
    found = read_all(tmp_path, table.to_csv(index=False, sep=delimiter))
    assert found == {"How are you now": ["very well", "not at all well"] * 20, "y": [0, 1] * 20}
