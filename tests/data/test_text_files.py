"""One table, saved as text in many ways."""

import bz2
import csv
import gzip
import io
import subprocess
import sys

import numpy as np
import pytest
from data_tools import cells, prepared, read_all, refusal, write_spec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from binreg.data.readers import table, text_sample, text_source

CLEAN = "y,kg,cover\nno,82.5,None\nyes,,Privé\nno,-7.25,Coop\nyes,1200,Privé\n"
EXPECTED = {
    "y": ["no", "yes", "no", "yes"],
    "kg": [82.5, None, -7.25, 1200],
    "cover": ["None", "Privé", "Coop", "Privé"],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]
SAVED = {
    "clean": CLEAN,
    "no final line end": CLEAN.rstrip(),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "byte-order mark before a quote": CLEAN.replace("y,", '"y",', 1).encode("utf-8-sig"),
    "windows code page": CLEAN.encode("cp1252"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without its mark": CLEAN.encode("utf-16-le"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1),
    "european": EUROPEAN,
    "european with thousands": EUROPEAN.replace("1200", "1.200"),
    "spaced thousands": EUROPEAN.replace("1200", "1\u202f200"),
    "quoted thousands": CLEAN.replace("1200", '"1,200"'),
    "quoted decimal commas": CLEAN.replace("82.5", '"82,5"').replace("-7.25", '"-7,25"'),
    "currency": CLEAN.replace("82.5", "$82.50").replace("-7.25", "($7.25)").replace("1200", '"$1,200.00"'),
    "real minus": CLEAN.replace("-", "−"),
    "pipes": CLEAN.replace(",", "|"),
    "r write.table": 'y kg cover\n"1" no 82.5 None\n"2" yes NA Privé\n"3" no -7.25 Coop\n"4" yes 1200 Privé\n',
    "r row names": "".join(f'"{row or ""}",{line}\n' for row, line in enumerate(CLEAN.splitlines())),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",Coop", ', "Coop"'),
    "separator hint": "sep=;\n" + EUROPEAN,
    "title rows": "Survey extract,,\n,,\n" + CLEAN,
    "bare title": "Survey, wave 2\nBy the office\n\n" + EUROPEAN,
    "comments": "# exported, by us, today\n" + CLEAN,
    "empty rows": CLEAN.replace("no,-7", ",,\n\n  \nno,-7") + ",,\n,,\n",
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows only": "y,kg,cover\n" + BODY.replace("\n", ",\n"),
    "trailing delimiter in header only": "y,kg,cover,\n" + BODY,
    "footnotes": CLEAN + "\nSource: the office\n* provisional figures,,\n",
    "qualtrics": 'y,kg,cover\nLow?,"Weight,\nin kg",Cover\n' + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n" + BODY,
    "dos end mark": CLEAN + "\x1a",
    **{f"missing as {mark}": CLEAN.replace(",,", f",{mark},") for mark in ["NA", ".", "#N/A", "n/a", " ", ".a"]},
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(tmp_path, way):
    assert read_all(tmp_path, SAVED[way]) == EXPECTED


@pytest.mark.parametrize("held", [1_000, 500])
@pytest.mark.parametrize(
    ("name", "compress"), [("d.csv.gz", gzip.compress), ("D.CSV.GZ", gzip.compress), ("d.csv.bz2", bz2.compress)]
)
def test_compressed_whether_or_not_it_is_held_unpacked(tmp_path, monkeypatch, name, compress, held):
    monkeypatch.setattr(text_source, "_HELD_BYTES", held)
    content = (EUROPEAN + EUROPEAN.partition("\n")[2] * 9).encode("cp1252")
    assert 3 * len(compress(content)) < 500 < len(content) < 1_000
    assert read_all(tmp_path, compress(content), name) == {name: 10 * cells for name, cells in EXPECTED.items()}


def test_a_compressed_file_that_was_cut_short_is_refused(tmp_path):
    content = gzip.compress(("y,x\n" + "".join(f"{row % 2},{row}\n" for row in range(5_000))).encode())
    assert "Check that the file is complete" in refusal(read_all, tmp_path, content[:-100], "d.csv.gz")


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(['"', '"a"', '""', "b" * 31, "c" * 64, "\n"]), max_size=30), st.integers(1, 200))
def test_open_quotes_are_found_wherever_the_blocks_end(tmp_path, monkeypatch, pieces, block_bytes):
    monkeypatch.setattr(text_source, "_BLOCK_BYTES", block_bytes)
    (path := tmp_path / "d.csv").write_bytes((text := "".join(pieces) + "\n").encode())
    skim = text_source.Skim(text_source.TextSource(path, "d.csv"))
    assert skim.has_open_quotes == any(line.count('"') % 2 for line in text.split("\n"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("y,x\n", "no rows"),
        ("1,2\n3,4\n", "no row of column names"),
        (CLEAN.replace("no,-7.25,Coop", "no,-7,25,Coop"), "Line 4 of `data.csv` has 4 cells but the header has 3"),
        ("id,kg,y\n1,82,5,no\n2,70,3,yes\n", "Line 2 of `data.csv` has 4 cells"),
        ("y,x\n" + "".join(f"1,{row}{'-' * (row % 3 > 0)}\n" for row in range(40)), "a minus behind, such as `1-`"),
        (CLEAN + "no,8", "Line 6 of `data.csv` has 2 cells"),
        (CLEAN.replace("None", '"None'), "quote in line 2"),
        (CLEAN + "Total,1275.25,\n", "footer_rows: 1"),
        (CLEAN.encode() + BODY.encode("cp1252"), "mixes two encodings"),
        ("y,born\n1,25/12/55\n0,30/01/71\n", "either century"),
        (bytes(range(256)) * 9, "`encoding`"),
        ('y,x\n"1,2",1.500\n"2,3",2.250\n', "`1.500` in `x` could be"),
        (CLEAN.replace("cover\n", "cover\n,kilos,\n"), "`skip_rows`"),
        ("y;x\n0;1.500\n1;2.250\n", "`1.500` in `x` could be 1.5 or 1500"),
        ('y,x\n0,"1,500"\n1,"2,250"\n', "could be 1500 or 1.5"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, content, words):
    assert words in refusal(read_all, tmp_path, content)


def test_the_spec_can_state_everything(tmp_path):
    content = "a:b\ny:x\n:kg\nДа:1.500\nНет:2.250\nTotal:3.750\n".encode("cp1251")
    keys = {
        "encoding": "windows-1251",
        "delimiter": ":",
        "decimal": ",",
        "header_row": 2,
        "skip_rows": 1,
        "footer_rows": 1,
    }
    assert read_all(tmp_path, content, **keys) == {"y": ["Да", "Нет"], "x": [1500, 2250]}


def test_a_row_missing_in_the_used_columns_is_not_an_empty_row(tmp_path):
    frame = prepared(tmp_path, "y,x,z\n1,2,3\n,,\n,,9\n0,4,5\n", formula="y ~ x")
    assert cells(frame, "x") == [2, None, 4]
    assert frame.row_numbers([0, 1, 2]).tolist() == [1, 3, 4]
    assert read_all(tmp_path, "y,x\n1,2\nNA,NA\n,\n")["x"] == [2, None]


def test_unused_columns_never_cause_a_refusal(tmp_path):
    content = "y,x,typo,twice,twice,day\n" + "".join(f"{i % 2},{i},{i or '1O'},1,2,01/02/2020\n" for i in range(30))
    assert list(prepared(tmp_path, content, formula="y ~ x").columns) == ["y", "x"]
    swept = prepared(tmp_path, content, formula="y ~ . - typo - twice - day")
    assert "`1O` in row 1" in refusal(swept.__getitem__, "typo")


@pytest.mark.parametrize("header", [",y,x", '"","y","x"'])
def test_row_numbers_beside_only_two_columns(tmp_path, header):
    assert read_all(tmp_path, f"{header}\n1,no,2.5\n2,yes,4\n3,no,1\n") == {"y": ["no", "yes", "no"], "x": [2.5, 4, 1]}


@pytest.mark.parametrize("classes", [["15.0-", "18.5-", "25.0-"], [*map(str, range(20)), "20+"]])
def test_open_ended_classes_stay_levels(tmp_path, classes):
    assert read_all(tmp_path, "y,x\n" + "".join(f"1,{name}\n" for name in classes))["x"] == classes


def test_a_header_may_start_like_a_comment(tmp_path):
    assert read_all(tmp_path, "# made today\n# of children,y\n2,1\n") == {"# of children": [2], "y": [1]}


def test_codes_that_equal_as_numbers_stay_apart_as_levels(tmp_path):
    content, variables = "y,x\n0.5,1.1\n10.5,1.10\n2.5,2\n", {name: {"type": "categorical"} for name in "xy"}
    frame = prepared(tmp_path, content, variables=variables)
    assert (frame["x"].coding.levels, frame["y"].coding.levels) == (("1.1", "1.10", "2"), ("0.5", "2.5", "10.5"))


def test_long_identifiers_stay_distinct(tmp_path):
    ids = ["9007199254740992", "9007199254740993", "123456789012345678901"]
    assert read_all(tmp_path, "y,id\n" + "".join(f"1,{id}\n" for id in ids))["id"] == ids


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_what_lies_below_the_sample_is_read_too(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(text_sample, "_HEAD_BYTES", 3_000)
    monkeypatch.setattr(text_source, "_TAIL_BYTES", 600)
    monkeypatch.setattr(table, "PASS_BYTES", 1)
    rows = [f"{i % 2},{i}.5,a" for i in range(2_000)]
    rows[1_500] = '0,"1,500.5","Zürich\nb"'
    found = read_all(tmp_path, ("y,x,g\n" + "\n".join(rows) + "\n,,\nSource: the office\n").encode(encoding))
    assert found["x"] == [i + 0.5 for i in range(2_000)]
    assert found["g"][1_499:1_502] == ["a", "Zürich b", "a"]


def test_a_stray_quote_far_down_swallows_no_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(text_sample, "_HEAD_BYTES", 100)
    rows = ['1,2,"' if row in (500, 510) else "0,1,a" for row in range(1_000)]
    assert "quote in line 502" in refusal(prepared, tmp_path, "y,x,g\n" + "\n".join(rows), formula="y ~ x")


def test_a_plain_csv_file_needs_no_pandas(tmp_path):
    script = (
        "import sys, pathlib; from binreg.spec.load import load_spec; from binreg.data.prepare import prepare;"
        "prepare(load_spec(pathlib.Path(sys.argv[1]))); print({'pandas', 'scipy'} & set(sys.modules))"
    )
    spec = write_spec(tmp_path, CLEAN, formula="y ~ kg + cover", filter="kg > 0")
    assert subprocess.run([sys.executable, "-c", script, spec], capture_output=True, text=True).stdout == "set()\n"


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    numbers=st.lists(st.floats(-1e15, 1e15), min_size=3, max_size=12),
    words=st.lists(st.sampled_from(["a b", "x, y", 'say "so" now', "semi;colon", "Zoë"]), min_size=12, max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_writes_is_read_back_exactly(tmp_path, numbers, words, delimiter, quoting):
    text = io.StringIO()
    rows = [["y", "x", "g"], *([0.25, number, word] for number, word in zip(numbers, words, strict=False))]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    found = read_all(tmp_path, text.getvalue())
    assert np.array_equal(found["x"], numbers)
    assert found["g"] == words[: len(numbers)]


def test_the_delimiter_is_found_below_a_long_title_and_beside_long_quoted_cells(tmp_path):
    title = "".join(f"Note {number} on the survey of things\n" for number in range(30))
    assert read_all(tmp_path, title + "y,kg,cover\n" + BODY * 40)["kg"] == EXPECTED["kg"] * 40
    essays = "".join(f'"{"so, and then, " * (60 + row)}"\t"{row % 2}"\n' for row in range(30))
    assert read_all(tmp_path, '"essay"\t"y"\n' + essays)["y"] == [0, 1] * 15


@pytest.mark.parametrize("delimiter", ",\t")
def test_ditto_marks_do_not_join_two_rows(tmp_path, delimiter):
    assert "line 3" in refusal(read_all, tmp_path, 'y,x,z\n1,a,1\n0,",2\n1,",3\n0,k,4\n'.replace(",", delimiter))


def test_an_address_on_two_lines_is_one_cell(tmp_path):
    assert read_all(tmp_path, 'y,x,z\n1,"High St, Flat 2\nLeeds, UK",1\n0,k,4\n')["z"] == [1, 4]


def test_thousands_marks_are_not_taken_for_decimals_between_tabs(tmp_path):
    content = "y\tx\n0\t1.500\n1\t900\n"
    assert "could be 1.5 or 1500" in refusal(read_all, tmp_path, content)
    assert read_all(tmp_path, content, decimal=",")["x"] == [1500, 900]


def test_a_misjudged_header_is_named_as_the_cause(tmp_path):
    content = "Person,Person,Answer\nage,x,y\n3,1,0\n4,2,1\n"
    assert "`header_row: 2`" in refusal(prepared, tmp_path, content, formula="y ~ x")
    assert cells(prepared(tmp_path, formula="y ~ x", header_row=2), "x") == [1, 2]


@pytest.mark.parametrize("label", ["", "All regions", "Total (2020)"])
def test_totals_are_known_by_their_sums_whatever_their_label(tmp_path, label):
    content = f"region,y,n\nNorth,3,10\nSouth,5,12\nEast,1,9\n{label},9,31\n"
    assert "holds totals" in refusal(read_all, tmp_path, content)
    assert read_all(tmp_path, content, footer_rows=1)["n"] == [10, 12, 9]
    assert len(read_all(tmp_path, content.replace(f"{label},9,31", "West,9,30"))["n"]) == 4


def test_a_line_of_dashes_is_western_text(tmp_path):
    assert read_all(tmp_path, "y,x\n1,Privé\n0,——————\n".encode("cp1252"))["x"] == ["Privé", "——————"]
