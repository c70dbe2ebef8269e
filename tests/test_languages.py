"""The five languages: their catalogues, numbers, dates and lists."""

import random

import pytest
from babel.numbers import format_decimal

from binreg.catalogue import LANGUAGES, Catalogue, all_entries, placeholders
from binreg.messages import Formatted, message
from binreg.render import numbers
from binreg.render.punctuation import date_text, without_leading_zero
from binreg.render.table import number_cell
from binreg.render.wording import say, series, worded

OTHERS = LANGUAGES[1:]


def spaced(text):
    """`~` stands for a no-break space, and `_` for a narrow one."""
    return text.replace("~", "\u00a0").replace("_", "\u202f")


def texts_of(entry):
    return [entry] if isinstance(entry, str) else list(entry.values())


@pytest.mark.parametrize("language", OTHERS)
def test_every_entry_is_translated_with_the_same_placeholders_and_forms(language):
    def shapes(entries):
        return {name: (placeholders(own), isinstance(own, str) or sorted(own)) for name, own in entries.items()}

    assert shapes(all_entries(language)) == shapes(all_entries())


@pytest.mark.parametrize("language", OTHERS)
def test_no_sentence_is_left_in_english(language):
    long = {name for name, entry in all_entries().items() if " the " in texts_of(entry)[0]}
    assert [name for name in long if all_entries(language).get(name) == all_entries()[name]] == []


def test_french_never_breaks_a_line_at_its_spaced_punctuation():
    texts = [text for entry in all_entries("fr").values() for text in texts_of(entry)]
    for mark, space in ((":", "\u00a0"), (";", "\u202f"), ("»", "\u00a0")):
        assert [text for text in texts if text.count(mark) != text.count(space + mark)] == []


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "−1,234.50|12.5%|[0.10, 1200.00]|<0.001|97.5%|1.50×10¹²|.05|2027-03-04|2027-03"),
        ("es", "−1.234,50|12,5~%|[0,10; 1200,00]|<0,001|97,5~%|1,50×10¹²|0,05|4/3/2027|mar 2027"),
        ("de", "−1.234,50|12,5~%|[0,10; 1200,00]|<0,001|97,5~%|1,50×10¹²|0,05|4.3.2027|März 2027"),
        ("fr", "−1_234,50|12,5~%|[0,10_; 1200,00]|<0,001|97,5~%|1,50×10¹²|0,05|04/03/2027|mars 2027"),
        ("pt", "−1.234,50|12,5%|[0,10; 1200,00]|<0,001|97,5%|1,50×10¹²|0,05|04/03/2027|mar. de 2027"),
    ],
)
def test_numbers_and_dates(language, expected):
    with Catalogue(language).in_use():
        written = [numbers.fixed(-1234.5, 2), numbers.percent(0.125), numbers.interval(0.1, 1200, 2)]
        written += [numbers.p_value(1e-5), numbers.level_text(0.975), numbers.fixed(1.5e12, 0)]
        written += [without_leading_zero(numbers.fixed(0.05, 2)), date_text("2027-03-04"), date_text("2027-03")]
        assert date_text("2027") == "2027"
    assert written == spaced(expected).split("|")


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_number_is_written_as_babel_does_and_lines_up_at_its_decimal_mark(language):
    draw = random.Random(1)
    with Catalogue(language).in_use():
        for value in (round(10 ** draw.uniform(-1, 9), 2) for _ in range(200)):
            expected = format_decimal(value, "#,##0.00", locale=language)
            assert numbers.fixed(value, 2) == worded(Formatted(value, ",.2f")) == expected
            assert number_cell(f"({expected})").halves() == (f"({expected[:-3]}", f"{expected[-3:]})")


def test_a_value_that_was_set_keeps_its_zeros_and_is_never_grouped_as_typed():
    with Catalogue("de").in_use():
        typed = ["1990", "-0.5", "1200.00001", "0.250001", "v1.2"]
        assert [numbers.value_text(text) for text in typed] == ["1990", "−0,5", "1.200", "0,25", "v1.2"]


@pytest.mark.parametrize(
    ("language", "singular"),
    [("en", [1]), ("de", [1]), ("es", [1]), ("fr", [0, 1, 1.5, -1.5]), ("pt", [0, 1, 1.5, -1.5])],
)
def test_the_language_s_own_rule_chooses_the_plural(language, singular):
    with Catalogue(language, {"lists.more": {"one": "one", "other": "other"}}).in_use():
        counts = [0, 1, 1.5, -1.5, 2, 1000, 1_000_000, "<5", "—"]
        assert [count for count in counts if say("lists.more", count=count) == "one"] == singular


@pytest.mark.parametrize(
    ("language", "items", "expected"),
    [
        ("de", [0.5, 1, 2.5], "0,5; 1 und 2,5"),
        ("de", [1, 2, 3], "1, 2 und 3"),
        ("fr", [0.5, 1, 2.5], "0,5_; 1 et 2,5"),
        ("en", [1000, 2000, 3000], "1,000, 2,000 and 3,000"),
        ("es", ["edad", "ingresos"], "edad e ingresos"),
        ("es", ["edad", "«Hijos»"], "edad e «Hijos»"),
        ("es", ["zinc", "hierro"], "zinc y hierro"),
    ],
)
def test_lists_are_never_ambiguous(language, items, expected):
    with Catalogue(language).in_use():
        assert series([worded(item) for item in items]) == spaced(expected)


def test_a_stored_message_is_worded_in_the_language_of_whoever_reads_it():
    note = message("errors.clusters", variable="v1.5", count=1200)
    with Catalogue("pt").in_use():
        assert worded(note) == "v1.5 (1.200 conglomerados)"
    assert worded(note) == "v1.5 (1,200 clusters)"
