"""Expressions mean what they mean in R, except that a missing value is never taken for false."""

import numpy as np
import pandas as pd
import pytest
from data_tools import cells, refusal

from binreg.data.in_memory import frame_in_memory

TABLE = pd.DataFrame(
    {
        "x": [-1.5, 2.5, 7, None],
        "a b.c": [1, 2, 3, 4],
        "g": ["u", "v", None, "w"],
        "day": pd.to_datetime(["2019-12-31", "2020-02-29", None, "1969-07-20"]),
    }
)


def value_of(text):
    return cells(frame_in_memory(TABLE, {"derive": {"v": text}}), "v")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2 + 2^3^2 + 2**-1", [508.5] * 4),
        ("7 - 2 - 1 + 8 / 2 / 2 * `a b.c`", [6, 8, 10, 12]),
        ("x > 0 & x < 5 | x == -1.5", [1, 1, 0, None]),
        ("not x > 0 and TRUE or false", [1, 0, 0, None]),
        ("is.na(x) | x > 3", [0, 0, 1, 1]),
        ("!is.na(x) & x > 3", [0, 0, 1, 0]),
        ("3 < x", [0, 0, 1, None]),
        ("x %in% c(2.5, 5:8)", [0, 1, 1, None]),
        ("`a b.c` %in% c(1, x - 0.5)", [1, 1, 0, None]),
        ("g %in% c('u', \"w\")", [1, 0, None, 1]),
        ("factor(`a b.c`) %in% c(1, '3')", [1, 0, 1, 0]),
        ("g != 'u'", [0, 1, None, 1]),
        ("ifelse(x > 0, 'up', 'down')", ["down", "up", "up", None]),
        ("ifelse(x > 0, log(x), NA)", [None, np.log(2.5), np.log(7), None]),
        ("1 / (x - 7)", [-1 / 8.5, -1 / 4.5, "undefined", None]),
        ("1 / (1 / (x - 7))", [-8.5, -4.5, "undefined", None]),
        ("x %% 2 + 10 * x %/% 2", [-9.5, 10.5, 31, None]),
        ("round(x)", [-2, 2, 7, None]),
        ("round(x / 3, 1) + ceiling(x) * sign(x)", [0.5, 3.8, 9.3, None]),
        ("x - median(x, na.rm = TRUE)", [-4, 0, 4.5, None]),
        ("(x - min(x)) / (max(x) - min(x))", [0, 4 / 8.5, 1, None]),
        ("(x - mean(x)) / sd(x) == scale(x)", [1, 1, 1, None]),
        ("quantile(`a b.c`, 0.25)", [1.75] * 4),
        ("winsorize(`a b.c`, 0.25)", [1.75, 2, 3, 3.25]),
        ("100 * year(day) + month(day)", [201912, 202002, None, 196907]),
        ('day >= "2020-01-01"', [0, 1, None, 0]),
        ('day < as.Date("2020-01-01")', [1, 0, None, 1]),
        ('day - as.Date("2020-01-01")', [-1, 59, None, -18427]),
        ("day + 1", ["2020-01-01", "2020-03-01", None, "1969-07-21"]),
    ],
)
def test_values(text, expected):
    assert value_of(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__import__('os')", "not a function that a spec may call"),
        ("x.real()", "not a function"),
        ("x[0]", "Cannot read `[0]`"),
        ("x = 1", "Compare with =="),
        ("0 < x < 1", "chains two comparisons"),
        ("x == NA", "is.na(x)"),
        ("g == u", "`u`"),
        ("g == 'z'", "no level `z`"),
        ("g == “u”", "straight quotes"),
        ("x == 'u'", "is numeric"),
        ("x & TRUE", "not true or false"),
        ("day > 2020", "date in quotes"),
        ("day > 2020-01-01", "date in quotes"),
        ("year(x)", "needs dates"),
        ("max(x, 0)", "pmax"),
        ("lag(x)", "`data: derive`"),
        ("ln(x)", "Write `log(x)`"),
    ],
)
def test_mistakes(text, words):
    assert words in refusal(value_of, text)
