import pytest

ROWS = [f"{row % 2},{row},{'' if row < 2 else row % 3},{'abc'[row % 3]},2020-01-{row + 1:02}" for row in range(20)]


@pytest.fixture
def study(project):
    project.data.write_text("\n".join(["y,x,w,g,day", *ROWS]))
    project.edit("y ~ x}", "y ~ x + w}")
    return project


def test_data_that_meet_every_expectation(study):
    study.build()
    study.add(
        "expect:\n  rows: 20\n  missing: 0\n  variables:\n    x: {min: 0, max: 19}\n    g: {levels: [c, b, a]}\n"
        "    w: {missing: 10%, levels: [0, 1.0, 2]}\n    day: {min: 2020-01-01, max: 2020-01-20}"
    )
    assert not study.build().ran("fit")


@pytest.mark.parametrize(
    ("expectation", "words"),
    [
        ("rows: 21", "20 rows, but the spec expects exactly 21"),
        ("rows: {min: 1000}", "at least 1,000"),
        ("rows: {max: 19}", "at most 19"),
        ("missing: 0.05", "`w` is missing in 2 rows (1, 2), 10% of the data"),
        ("variables: {w: {missing: 9.9%}}", "at most 9.9%"),
        ("variables: {x: {min: 1}}", "`x` is below 1 in row 1"),
        ("variables: {x: {max: 17}}", "above 17 in 2 rows (19, 20)"),
        ("variables: {day: {max: 2020-01-19}}", "2020-01-20"),
        ("variables: {g: {levels: [a, b]}}", "holds `c`"),
        ("variables: {g: {levels: [a, b, c, d]}}", "no row with `d`"),
        ("variables: {w: {levels: [0, 1]}}", "holds `2`"),
        ("variables: {g: {min: 0}}", "holds text"),
        ("variables: {x: {min: low}}", "not a number"),
        ("variables: {days: {missing: 0}}", "Did you mean `day`?"),
    ],
)
def test_a_breach_fails_the_build_and_keeps_the_report(study, expectation, words):
    study.build()
    before = study.published()
    study.add(f"expect:\n  {expectation}")
    outcome = study.run("build")
    assert outcome.status == 2
    assert words in outcome.err and "specs/study.yaml:19" in outcome.err
    assert study.published() == before


def test_all_breaches_are_told_before_any_fit(study):
    study.add("expect: {rows: 5, variables: {x: {min: 1, max: 2}}}")
    outcome = study.run("build")
    assert outcome.err.count("Fix:") == 3 and not outcome.ran("fit")
