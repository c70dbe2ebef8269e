"""The summary that binreg adds unasked shows no single row's value and no small group."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from binreg.analysis import disclosure
from binreg.cli import main

MODEL = "data: data.csv\nmodels: {m: {formula: y ~ x}}"


@pytest.fixture(scope="module")
def people():
    random, n = np.random.default_rng(2), 201
    data = pd.DataFrame({"y": random.integers(0, 2, n), "x": random.normal(5000, 900, n).round(3)})
    data["g"] = np.resize(["north", "south", "north", "east", "north", "south"], n)
    data.loc[0, "x"], data.loc[1, "x"], data.loc[2, "g"] = 98765.432, 123.456, "Atlantis"
    return data


def text_of(path):
    if not zipfile.is_zipfile(path):
        return re.sub(r"base64,[\w+/=]+", "", path.read_text(encoding="utf-8"))
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode(errors="ignore") for name in archive.namelist())


@pytest.mark.parametrize("prose", ["", "report: Some words."])
def test_no_published_file_has_the_outlier_the_median_or_the_rare_level(people, prose, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Without an outcome the rare level is in no model, so only a table of data could name it.
    people.assign(y=people.y.mask(people.g == "Atlantis")).to_csv("data.csv", index=False)
    spec = "data: data.csv\nmodels: {m: {formula: y ~ x + g}}\nformats: [docx, xlsx, md, txt]\n"
    (tmp_path / "spec.yaml").write_text(f"{spec}figures: {{}}\n{prose}")
    assert main(["build", "spec.yaml", "--quiet"]) == 0
    files = [path for path in (tmp_path / "reports").rglob("*") if path.is_file() and path.name[0] != "."]
    assert {path.suffix for path in files if path.stem == "summary"} >= {".csv", ".tex", ".html", ".docx", ".xlsx"}
    secrets = r"Atlantis|\b98,?765\b|\b123\.[45]|" + rf"\b{str(people.x.median())[:6]}"
    assert [path.name for path in files if re.search(secrets, text_of(path))] == []


def test_round_numbers_stand_in_and_the_notes_say_so(build, people):
    built = build(MODEL, data=people)
    low, middle, high = built.rows("summary")["x"][5:8]
    assert low[0] + middle[0] + high[0] == "≤≈≥"
    low, middle, high = (float(text[1:].replace(",", "")) for text in (low, middle, high))
    assert 5 <= sum(people.x <= low) <= 10 and 5 <= sum(people.x >= high) <= 10
    assert 95 <= sum(people.x < middle) <= 106
    assert built.rows("summary")["y"][5] == "0"  # which many share
    assert "no single row’s value" in built.note("summary")


def test_a_rare_level_cannot_be_had_by_subtraction(build, people):
    built = build("data: data.csv\nmodels: {m: {formula: y ~ g}}", data=people)
    counts, rows = people.g.value_counts(), built.rows("summary")
    assert list(rows) == ["y", "g", "north", "south", "Pooled levels"]
    assert rows["Pooled levels"][0] == str(counts.east + 1)
    assert "pooled and not named" in built.note("summary")


def test_no_mean_gives_away_a_few_rows_that_differ_from_the_rest(build, people):
    few = people.index < 3
    data = people.assign(d=few * 1, owed=(people.index == 7) * 4321.5, word=np.where(few, "yes", "no"))
    built = build("data: data.csv\nmodels: {m: {family: lpm, formula: y ~ d + owed + word}}", data=data)
    rows = built.rows("summary")
    assert list(rows) == ["y", "d", "owed", "word"]
    assert rows["d"][3:8] == rows["owed"][3:8] == ["—"] * 5
    assert rows["word"][3] == "—"
    assert [bool(row.cells[-1].bars) for row in built.table("summary").rows] == [True, False, False, False]
    assert "withheld" in built.note("summary")


def test_dates_are_guarded_too(build, people):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(7 * people.index, "D")
    built = build("data: data.csv\nmodels: {m: {formula: y ~ I(day > '2021-01-01')}}", data=people.assign(day=days))
    low, middle, high = built.rows("summary")["day"][5:8]
    assert low[0] + middle[0] + high[0] == "≤≈≥"
    assert sum(days <= low[1:]) >= 5 and sum(days >= high[1:]) >= 5


def test_a_note_on_spellings_does_not_name_a_rare_level(build, people):
    data = people.copy()
    data.loc[3, "g"], data.loc[4, "g"] = "Atlantis", "ATLANTIS"
    note = build("data: data.csv\nmodels: {m: {formula: y ~ g}}", data=data).note("summary")
    assert "tidied" in note and "atlantis" not in note.lower()


def test_what_the_user_asks_for_is_shown_in_full(build, people):
    rows = build(MODEL, "tables: {t: {type: summary, variables: [x, g]}}", data=people).rows()
    assert (rows["x"][7], rows["Atlantis"][0]) == ("98,765", "1")
    quoted = build(MODEL, """report: 'At most {{ stat("summary", "max", "x") }}.'""", data=people).write()
    assert "98,765" in quoted.text("report.html")


def test_counted_rows_are_guarded_as_the_expanded_data_are(build, people):
    counted = people.assign(w=people.index % 4 + 1)
    weighted = build(
        "data: data.csv\nmodels: {m: {formula: y ~ x + g, weights: {column: w, type: frequency}}}", data=counted
    )
    expanded = build(
        "data: data.csv\nmodels: {m: {formula: y ~ x + g}}", data=counted.loc[counted.index.repeat(counted.w)]
    )
    assert weighted.rows("summary") == expanded.rows("summary")


def test_on_random_columns_every_figure_rests_on_five_rows():
    random = np.random.default_rng(0)
    for _ in range(500):
        x = np.sort(
            random.standard_t(2, random.integers(1, 120)).round(random.integers(0, 4))
        ) * 10.0 ** random.integers(-6, 7)
        exact = {"min": x[0], "median": np.median(x), "max": x[-1]}
        found = disclosure.stand_ins(disclosure.Ordered(x, None), exact["median"])
        for name, value in exact.items():
            assert name in found or not 0 < np.sum(x == value) < 5
            assert found.get(name) != value
        assert found.get("min") is None or np.sum(x <= found["min"]) >= 5
        assert found.get("max") is None or np.sum(x >= found["max"]) >= 5


def test_random_histograms_and_levels_leave_no_small_group():
    random = np.random.default_rng(0)
    for _ in range(300):
        counts = np.append(random.poisson(random.choice([0, 2, 20], 12)), 5).astype(float)
        random.shuffle(counts)
        heights = disclosure.pooled_bars(counts, counts)
        runs = np.split(heights, np.flatnonzero(np.abs(np.diff(heights)) > 1e-9) + 1)
        assert heights.sum() == pytest.approx(counts.sum())
        assert not any(0 < run.sum() < 4.999 for run in runs)
        levels = counts[counts > 0]
        pooled = disclosure.pooled_levels(levels)
        assert not 0 < levels[pooled].sum() < 5 and np.all(np.delete(levels, pooled) >= 5)
