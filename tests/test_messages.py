"""Messages are stored whole and worded once, and the catalogue matches the code that uses it."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from fnmatch import filter as matching
from functools import cache

import numpy as np
import pytest

from binreg import bundled
from binreg.catalogue import Catalogue, all_entries, placeholders
from binreg.messages import Formatted, Labelled, Listed, Message, Verbatim, labelled_terms, message
from binreg.render.labels import Labels
from binreg.render.text import italic
from binreg.render.wording import say, worded
from binreg.results import Record
from binreg.spec.load import load_spec

ENTRIES = all_entries()


def patterns(node):
    """The identifiers that an expression can be. A field of an f-string can be anything."""
    if isinstance(node, ast.IfExp):
        return patterns(node.body) + patterns(node.orelse)
    if isinstance(node, ast.JoinedStr):
        return ["".join(part.value if isinstance(part, ast.Constant) else "*" for part in node.values)]
    return [node.value if isinstance(node, ast.Constant) else "*"]


@cache
def uses():
    """Each call of `message` or `say`, as its place, a pattern of identifiers and the names of its arguments."""
    calls = []
    for path in bundled.PACKAGE.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "binreg.messages" in source or "wording" in source:
            calls += [(path.name, node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for path in bundled.TEMPLATES.iterdir():
        for call in re.findall(r"\bsay\((?:[^()]|\([^()]*\))*\)", path.read_text(encoding="utf-8")):
            calls.append((path.name, ast.parse(call, mode="eval").body))
    return [
        (f"{file}:{call.lineno}", pattern, {keyword.arg for keyword in call.keywords})
        for file, call in calls
        if isinstance(call.func, ast.Name) and call.func.id in ("message", "say")
        # What only hands on its own arguments is not a use.
        if not (ast.unparse(call).endswith("(identifier, **arguments)"))
        for pattern in patterns(call.args[0])
    ]


def test_every_identifier_is_written_out_and_exists():
    assert [(place, pattern) for place, pattern, _ in uses() if not re.match(r"\w+\.", pattern)] == []
    assert [(place, pattern) for place, pattern, _ in uses() if not matching(ENTRIES, pattern)] == []


def test_every_entry_is_used():
    used = {identifier for _, pattern, _ in uses() for identifier in matching(ENTRIES, pattern)}
    assert sorted(ENTRIES.keys() - used) == []


def test_every_use_gives_the_arguments_of_its_entry():
    lacking = [
        (place, identifier, placeholders(ENTRIES[identifier]) - given)
        for place, pattern, given in uses()
        for identifier in matching(ENTRIES, pattern)
        if None not in given and placeholders(ENTRIES[identifier]) - given
    ]
    assert lacking == []


def test_an_entry_is_one_text_or_both_plural_forms():
    plurals = {name: entry for name, entry in ENTRIES.items() if not isinstance(entry, str)}
    assert [name for name, forms in plurals.items() if forms.keys() != {"one", "other"}] == []


class Stored(Record):
    said: tuple[Message, ...]


def test_a_message_comes_back_from_json_as_it_was():
    inner = message("a.b", count=np.int64(3), share=np.float64(0.5), whole=2.0, edge=Formatted(np.inf, ".1f"))
    names = [Labelled("x"), Labelled("m", "model"), Labelled("x", level="1"), Verbatim("1"), "1", 1, inner]
    said = (message("a.c", names=names, either=Listed((inner,), "or", 3)), inner, message("a.d"))
    back = Stored.model_validate_json(Stored(said=said).model_dump_json()).said
    assert back == said
    assert [type(value) for _, value in back[1].arguments] == [int, Formatted, float, float]
    assert len({*back, *said}) == 3
    assert message("a.b", x=1, y=2) == message("a.b", y=2, x=1)


@pytest.mark.parametrize(
    ("argument", "text"),
    [
        (1234567, "1,234,567"),
        (-1234567.0, "−1,234,567"),
        (0.1 + 0.2, "0.3"),
        (Formatted(0.256, ".0%"), "26%"),
        (Verbatim("a\nb" + italic("c")), "a b c "),
        (Listed(()), ""),
        (Listed(("a", "b", "c"), "or"), "a, b or c"),
        (Listed(("a, b", "c")), "a, b; c"),
        (labelled_terms("abcde", most=3), "A, B and 3 more"),
        (message("lists.and", first=["a", "b"], last=message("lists.more", count=2)), "a and b and 2 more"),
    ],
)
def test_each_kind_of_argument_is_worded(argument, text):
    assert worded(argument, lambda labelled: labelled.name.upper()) == text


def test_a_name_is_never_shown_without_asking_for_its_label():
    with pytest.raises(TypeError, match="labels"):
        say("lists.more", count=Labelled("x"))


def test_the_printed_count_chooses_the_plural_form():
    with Catalogue(reworded={"lists.more": {"one": "another", "other": "{count} others"}}).in_use():
        counts = [1, 1.0, 0, 2000, Formatted(1, ".1f")]
        said = [say("lists.more", count=count) for count in counts]
    assert said == ["another", "another", "0 others", "2,000 others", "1.0 others"]


def test_wordings_and_arguments_are_only_text():
    own = "{First} <i>{last}</i> {first.__class__} {first!r} {first:>9} {0} {{ 7*7 }} <b>"
    with Catalogue(reworded={"lists.and": own}).in_use():
        said = say("lists.and", first="a {last} <i>b</i> \\1", last="z")
    assert said == "A {last} <i>b</i> \\1 " + italic("z") + own.partition("</i>")[2]


def test_a_catalogue_is_in_use_only_in_its_own_thread_and_block():
    with Catalogue(reworded={"lists.more": "others"}).in_use(), ThreadPoolExecutor(1) as pool:
        assert say("lists.more", count=2) == "others"
        assert pool.submit(say, "lists.more", count=2).result() == "2 more"
    assert say("lists.more", count=2) == "2 more"


def test_names_are_shown_by_their_labels(tmp_path):
    (tmp_path / "data.csv").write_text("y,x\n0,1\n1,2\n")
    (tmp_path / "spec.yaml").write_text(
        "data: {path: data.csv, variables: {x: {label: Age, labels: {1: Young}}}}\n"
        "models: {m: {formula: y ~ x, label: Main}}\n"
    )
    names = [Labelled("I(x^2)"), Labelled("x", level="1"), Labelled("m", "model")]
    said = message("lists.or", first=names, last=Labelled("n", "measure"))
    assert Labels(load_spec(tmp_path / "spec.yaml"), {}).worded(said) == "Age², Young and Main or Observations"
