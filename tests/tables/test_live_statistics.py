"""A figure from a table of data reads in prose as it does in its table."""

import pandas as pd


def test_years_have_no_thousands_mark_and_a_rank_tests_p_is_a_p_value(build):
    data = pd.DataFrame({"year": range(1920, 2021), "pay": range(5000, 5101), "y": [0] * 50 + [1] * 51})
    built = build(
        """
        data: data.csv
        models: {m: {family: lpm, formula: y ~ year}}
        tables:
          all: {type: summary, variables: [year, pay]}
          both: {type: balance, by: y, variables: [pay], show: [mean, median, p]}
        report: '{{ stat("all", "median", "year") }}; {{ stat("all", "median", "pay") }};
          {{ stat("both", "median_p", "pay") }}'
        """,
        data=data,
    ).write()
    assert "<p>1970; 5,050; &lt;0.001</p>" in built.text("report.html")
