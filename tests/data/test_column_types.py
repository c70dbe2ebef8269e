"""What a column of text is taken for."""

import pytest
from data_tools import cells, one_column, prepared, refusal

from binreg.render.wording import worded


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["TRUE", "false", "True", ""], [1, 0, 1, None]),
        (["12.5%", "3 %", "0"], [12.5, 3, 0]),
        (["1'200.50", "12,34,567", "1e3", "+.5"], [1200.5, 1234567, 1000, 0.5]),
        (["€ 1.200,50", "-€3,5"], [1200.5, -3.5]),
        (["0", "1", "2", "3+"], ["0", "1", "2", "3+"]),
        (["<5", "5", "6", "7 or more"], ["<5", "5", "6", "7 or more"]),
        (["None", "N/A", "NA", "Some"], ["None", "N/A", None, "Some"]),
        (["New  York ", "New York"], ["New York", "New York"]),
        (["Private", "PRIVATE", "private", "Private"], ["Private"] * 4),
        (["y", "Y", "Y", "n"], ["Y", "Y", "Y", "n"]),
        (["2020-01-31", "2020-02-01 06:30"], ["2020-01-31", "2020-02-01T06:30:00"]),
        (["31/01/2020", "1/2/2020"], ["2020-01-31", "2020-02-01"]),
        (["1/31/2020", "1/2/2020"], ["2020-01-31", "2020-01-02"]),
        (["01.02.2020", "NA"], ["2020-02-01", None]),
        (["31jan2020", "01feb2020"], ["2020-01-31", "2020-02-01"]),
        (["May 3, 2020", "January 31, 2020"], ["2020-05-03", "2020-01-31"]),
        (["1", "Inf", "-inf"], [1, "undefined", "undefined"]),
    ],
)
def test_texts(tmp_path, texts, expected):
    found = cells(one_column(tmp_path, texts), "x")
    assert found == expected


def test_levels_are_alphabetical_ignoring_case(tmp_path):
    assert one_column(tmp_path, ["B", "c", "a"])["x"].coding.levels == ("a", "B", "c")


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ([*map(str, range(500)), "1O"], "`1O` in row 501 of `data.csv`"),
        (["0", "1"] * 30 + ["l"], "`l` in row 61"),
        (["1.5", "2.5", "3.5", *["unknown"] * 9], "`unknown` in 9 rows"),
        (["1", "2", "3", "Refused"] * 9, "`Refused`"),
        ([*map(str, range(18, 90)), "90+"], "`90+`"),
        (["1.5", "2.5", "3,5"], "`3,5` in row 3"),
        ([f"{number}.5 kg" for number in range(40)], "amounts with a unit, such as `0.5 kg`"),
        (["12%", "0.15"], "mixes units"),
        (["$12", "€15"], "mixes units"),
        (["AA", "Aa", "aa"], "`case: merge` or `case: keep`"),
        (["01/02/2020", "03/04/2020"], "`date_format: '%d/%m/%Y'` or `date_format: '%m/%d/%Y'`"),
        (["2020-01-31", "2020-02-30", "2020-03-01"], "holds dates, but has `2020-02-30` in row 2"),
    ],
)
def test_no_silent_misread(tmp_path, texts, words):
    assert words in refusal(one_column, tmp_path, texts)


@pytest.mark.parametrize(
    ("texts", "variable", "expected"),
    [
        (["1", "-99", "-99.0", "?"], {"missing": [-99, "?"]}, [1, None, None, None]),
        (["a", "Refused", "9"], {"missing": ["Refused", 9]}, ["a", None, None]),
        (["1", "2", "1O"], {"type": "categorical"}, ["1", "2", "1O"]),
        (["AA", "Aa"], {"case": "keep"}, ["AA", "Aa"]),
        (["m", "M", "M"], {"case": "merge"}, ["M"] * 3),
        (["LOW", "High"], {"levels": ["low", "high"]}, ["low", "high"]),
        (["NA", "EU"], {"levels": ["NA", "EU"]}, ["NA", "EU"]),
        (["01/02/2020"], {"date_format": "%m/%d/%Y"}, ["2020-01-02"]),
        (["20200131", ""], {"type": "date"}, ["2020-01-31", None]),
        (["2020-03", "2020-04"], {"type": "date"}, ["2020-03-01", "2020-04-01"]),
        (["2020-01-31", "1900-01-01"], {"missing": "1900-01-01"}, ["2020-01-31", None]),
    ],
)
def test_the_spec_settles_it(tmp_path, texts, variable, expected):
    assert cells(one_column(tmp_path, texts, variable), "x") == expected


def test_merged_spellings_are_noted(tmp_path):
    assert "“PRIVATE”" in worded(one_column(tmp_path, ["Private", "Private", "PRIVATE"])["x"].note)


def test_levels_and_reference(tmp_path):
    assert one_column(tmp_path, [10, 2, 1], {"type": "categorical"})["x"].coding.levels == ("1", "2", "10")
    coding = one_column(tmp_path, [10, 2, 1], {"reference": "2.0"})["x"].coding
    assert (coding.levels, coding.reference) == (("1", "2", "10"), 1)
    frame = one_column(tmp_path, ["a", "", "c"], {"levels": ["c", "b", "a"]})
    assert (frame["x"].coding.levels, cells(frame, "x")) == (("c", "a"), ["a", None, "c"])
    assert "`c` in row 3" in refusal(one_column, tmp_path, ["a", "b", "c"], {"levels": ["a", "b"]})
    assert "no level `z`" in refusal(one_column, tmp_path, ["a", "b"], {"reference": "z"})
    assert "`a` in row 1" in refusal(one_column, tmp_path, ["a", "b"], {"type": "numeric"})


def test_levels_need_cover_only_the_rows_that_are_kept(tmp_path):
    frame = prepared(tmp_path, "y,x\n0,a\n1,b\n1,c\n", filter='x != "c"', variables={"x": {"levels": ["b", "a"]}})
    assert frame["x"].coding.levels == ("b", "a")


def test_missing_codes_match_as_the_file_spells_them(tmp_path):
    frame = prepared(tmp_path, "y;x\n0;1,5\n1;-99,9\n", variables={"x": {"missing": ["-99,9"]}})
    assert cells(frame, "x") == [1.5, None]
    frame = one_column(tmp_path, ["Agree", "Refused", "refused"], {"missing": ["Refused"]})
    assert cells(frame, "x") == ["Agree", None, None]
    assert cells(one_column(tmp_path, ["AA", "Aa"], {"missing": ["AA"]}), "x") == [None, "Aa"]
    assert cells(one_column(tmp_path, ["7", "<5", "9"], {"missing": ["<5"]}), "x") == [7, None, 9]


@pytest.mark.parametrize("code", ["-9:-1", "< 0", "98, 99", "97 thru 99", "97/99"])
def test_a_range_of_missing_codes_is_refused_rather_than_ignored(tmp_path, code):
    assert "single codes" in refusal(one_column, tmp_path, ["1", "-8", "99"], {"missing": code})
