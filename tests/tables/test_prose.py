"""Live numbers, sentences, Markdown, and what prose and templates may not do."""

import re
from dataclasses import replace
from math import exp, log

import pytest

from binreg.errors import UserError
from binreg.render.report import check_report, index_page

SPEC = """
    data:
      path: HMDA
      rename: {afam: black}
      derive: {log_ltv: log(lvrat), square: pirat^2}
    models:
      lpm: {family: lpm, formula: deny ~ pirat + black}
      probit: {extends: lpm, family: probit}
      logit: {formula: deny ~ log(lvrat) + black}
      crossed: {formula: deny ~ pirat * black}
      curved: {formula: deny ~ pirat + square}
      bare: {family: lpm, formula: deny ~ 0 + black}
      logged: {family: ols, formula: log_ltv ~ black}
    effects:
      cells: {type: prediction, models: probit, set: {black: [no, yes], pirat: 0.3}}
      gap: {type: difference, models: probit, set: {pirat: 0.3}, from: {black: no}, to: {black: yes}}
      odds: {type: odds_ratio, models: logit}
    tests:
      race: {type: wald, models: probit, terms: black}
    tables:
      a: {models: lpm}
      b: {type: crosstab, variables: black}
    report: |
      One line.
"""


@pytest.fixture(scope="module")
def analysed(build):
    return build(SPEC)


@pytest.fixture
def with_prose(analysed, tmp_path):
    def run(prose, **keys):
        document = analysed.spec.document.model_copy(update={"report": prose, **keys})
        return replace(analysed, spec=replace(analysed.spec, document=document), folder=tmp_path / "out")

    return run


@pytest.fixture
def says(with_prose):
    def run(prose):
        paragraph = re.search(r"<main>\n<p>(.*?)</p>", with_prose(prose).write().text("report.html"), re.DOTALL)[1]
        return re.sub("<.*?>", "", paragraph).replace("\u00a0", " ")

    return run


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ('coef("pirat", "probit")', "2.742"),
        ('coef("black", "probit").se', "0.083"),
        ('coef("Constant", "lpm") | number(2)', "−0.09"),
        ('coef("black", "lpm") | points', "17.7 percentage points"),
        ('coef("black", "lpm") | interval("points", 0)', "13 to 23 percentage points"),
        ('effect("cells", black="yes") | percent', "23.3%"),
        ('effect("cells", at={"black": "no", "pirat": 0.3}) | percent', "7.5%"),
        ('effect("gap") | points', "15.8 percentage points"),
        ('(coef("pirat", "lpm") * 0.1) | points', "5.6 percentage points"),
        ('coef("black", "lpm") | interval("points", unit=false)', "12.9 to 22.6"),
        ("0.0089 | points(0)", "1 percentage point"),
        ("0.0004 | points", "0.04 percentage points"),
        ('fit("n", "lpm")', "2,380"),
        ('test("race") | p', "p &lt; 0.001"),
        ('stat("b", "row", "black", "yes", by="yes") | percent', "28.3%"),
        ('"up" if effect("gap") > 0 else "down"', "up"),
        ('"%.1f" | format(2.25 + 1)', "3.2"),
        ('"*not* <b>markup</b> {{ 7*7 }}"', "*not* &lt;b&gt;markup&lt;/b&gt; {{ 7*7 }}"),
    ],
)
def test_live_numbers(says, expression, text):
    assert says("{{ " + expression + " }}") == text


def coefficient(built, model, term):
    return next(e.estimate for e in built.results[model].block("coef") if e.term == term)


def test_sentences_keep_odds_probabilities_and_points_apart(says, analysed):
    gap = says('{{ sentence("gap") }}')
    assert "the probability of “deny” is 15.8 percentage points higher (95% confidence interval: " in gap
    odds = says('{{ sentence("odds", term="black") }}')
    assert f"the odds of “deny” are {exp(coefficient(analysed, 'logit', 'black[yes]')):.2f} times as high" in odds
    assert "probability" not in odds
    assert not re.search("cause|effect|raise|increase|lead", gap + odds)


def test_sentences_read_logarithms_in_percent(says, analysed):
    ratio = exp(coefficient(analysed, "logit", "log(lvrat)") * log(1.1))
    expected = f"Where “lvrat” is 10% higher, the odds of “deny” are {ratio:.2f} times as high"
    assert says('{{ sentence("coef", "logit", "lvrat") }}').startswith(expected)
    change = exp(coefficient(analysed, "logged", "black[yes]")) - 1
    assert f"“lvrat” is {change:.1%} higher" in says('{{ sentence("coef", "logged", "black") }}')
    assert says('{{ coef("black", "logged") | exp | change }}') == f"{change:.0%} higher"


def test_exhibits_are_numbered_as_they_appear_and_the_rest_follow(with_prose):
    built = with_prose('# Part\nSee {{ ref("a") }} and {{ ref("b") }}.\n{{ table("b") }}\nAfter.').write()
    page = built.text("report.html")
    assert '<a href="#table-a">Table\u00a02</a> and <a href="#table-b">Table\u00a01</a>.</p>\n<figure' in page
    assert page.index("<p>After.</p>") < page.index('<h2 id="further-tables">') < page.index('id="table-a"')
    assert r"See Table~\ref{tab:spec:a}" in built.text("report.tex")


def test_markdown_reaches_both_formats(with_prose):
    prose = "A *b*[^n] $5 or $10, $\\beta = {{ 1000.5 }}$\n\n> [!WARNING] Mind\n> this\n\n[^n]: A note."
    built = with_prose(prose).write()
    page, paper = built.text("report.html"), built.text("report.tex")
    assert all(part in page for part in ("<em>b</em>", "$5 or $10", "<mi>β</mi>", 'class="callout warning"', "A note."))
    assert r"A \emph{b}\footnote[1]{A note.} \$5 or \$10, $\beta = 1{,}000.50$" in paper
    assert r"\begin{callout}{warning}{Mind}" in paper


def test_raw_html_and_latex_are_text(with_prose):
    prose = "<script>x</script> \\input{a} [l](javascript:x)\n\n```\n\\end{code}\\input{a}\n```"
    built = with_prose(prose).write()
    assert "<script" not in built.text("report.html")
    assert 'href="javascript' not in built.text("report.html")
    assert r"\input" not in built.text("report.tex")


def test_an_equation_has_errors_beneath_its_coefficients(with_prose):
    paper = with_prose('{{ equation("probit") }}').write().text("report.tex")
    assert r"\ensuremath{\Phi}($-$\stacked{2.259}{(0.177)}" in paper
    assert r"$+$~\stacked{2.742}{(0.498)}~\textit{pirat}" in paper


def test_named_numbers_serve_prose_and_macros(with_prose):
    built = with_prose("It is {{ raceGap }}.", numbers={"raceGap": 'effect("gap") | points'}).write()
    assert "It is 15.8 percentage points." in built.text("report.html")
    assert r"\newcommand{\raceGap}{15.8 percentage points}" in built.text("numbers.tex")
    assert r"\defineresult{probit/coef/pirat}{2.742}{0.498}" in built.text("numbers.tex")


WITHOUT_DATA = [
    ("{{ ''.__class__.__mro__ }}", "__class__"),
    ("{{ ''['__class__'] }}", "not available"),
    ("{{ 'a'.ljust(999999999) }}", "not available"),
    ("{{ '{:>999999999}'.format(1) }}", "not available"),
    ("{{ effect.spec }}", "cannot be worked out"),
    ("{{ efect('gap') }}", "Did you mean `effect`"),
    ("{{ effect('gapp') }}", "Did you mean `gap`"),
    ("{% if false %}{{ table('c') }}{% endif %}", "no table `c`"),
    ("{{ effect('gap', 'lpm') }}", "not computed for the model `lpm`"),
    ("{{ effect('gap') | pionts }}", "Did you mean `points`"),
    ("{{ effect }}", "neither a number nor text"),
    ("{{ table('a') }}{{ table('a') }}", "placed twice"),
    ("{{ 1 +", "cannot read"),
    ("{% include 'report.css' %}", "only `if`"),
    ("{% for i in range(10**9) %}{% endfor %}", "cannot be worked out"),
    ("{% for i in range(1000000000) %}{% endfor %}", "steps"),
    ("{% for i in range(999) %}{% for j in range(999) %}{% endfor %}{% endfor %}", "steps"),
    ("{{ 'a' * 1000000000 }}", "characters"),
    ("{{ 9 ** (9 ** 9) }}", "cannot be worked out"),
    ("{{ '%999999999d' % 1 }}", "too wide"),
    ("{{ 1 | round(1000000000) }}", "decimals"),
    ("{% set a = 'xx' %}" + "{% set a = a ~ a %}" * 60, "characters"),
    ("{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a | string }}", "characters"),
    ("{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}", "too deeply"),
    (r"$\input{secret}$", "not an allowed command"),
    (r"$\text{\write18{x}}$", "cannot stand in"),
    (r"$^^5cinput x$", "out of place"),
    (r"$\alpah$", r"Did you mean `\\alpha`"),
    (r"$\frac{a}{b$", "is missing"),
    ("Text[^gone]", "has no text"),
    ("{{ coef('probit', 'pirat') }}", "the term first"),
    ("![a](b.png)", "type: image"),
]
WITH_DATA = [
    ("{{ sentence('coef', 'bare', 'black[yes]') }}", "Without a constant"),
    ("{{ sentence('coef', 'crossed', 'black:pirat') }}", "cannot be read by itself"),
    ("{{ sentence('coef', 'lpm', 'pirat', per=2) }}", "more than 100 points"),
    ("{{ effect('gap') | percent }}", "Use `points`"),
    ("{{ effect('odds', term='black') | percent }}", "a ratio"),
    ("{{ coef('pirat', 'probit') | points }}", "not on the scale"),
    ("{{ coef('pirate', 'probit') }}", "Did you mean `pirat`"),
    ("{{ coef('pirat') }}", "Name one"),
    ("{{ effect('cells') }}", 'black="no"'),
    ("{{ effect('cells', black='maybe') }}", "no result where"),
    ("{{ sentence('coef', 'probit', 'pirat') }}", "no plain reading"),
    ("{{ sentence('coef', 'crossed', 'pirat') }}", "depends on `black`"),
]


@pytest.mark.parametrize(("prose", "words"), WITHOUT_DATA, ids=[prose[:30] for prose, _ in WITHOUT_DATA])
def test_mistakes_that_need_no_data_are_found_at_their_line(with_prose, prose, words):
    spec = with_prose(f"Fine.\n\n{prose}").spec
    with pytest.raises(UserError, match=words) as caught:
        check_report(spec)
    if "deeply" not in words:
        assert caught.value.problems[0].line == spec.source.places["report",].line + 3


@pytest.mark.parametrize(("prose", "words"), WITH_DATA)
def test_misleading_or_ambiguous_numbers_are_refused(with_prose, prose, words):
    built = with_prose(prose)
    check_report(built.spec)
    with pytest.raises(UserError, match=words):
        built.write()


def test_maths_in_a_title_is_checked_too(with_prose):
    with pytest.raises(UserError, match="not an allowed command"):
        check_report(with_prose("", title=r"On \(\input{x}\)").spec)


def test_a_projects_templates_override_ours_in_the_sandbox(with_prose, tmp_path):
    (tmp_path / "custom.css").write_text("h1 { color: teal; }")
    (tmp_path / "report.tex").write_text("Mine: << title >>")
    built = with_prose("Text.", title="A & B").write(tmp_path)
    assert "color: teal" in built.text("report.html")
    assert built.text("report.tex") == r"Mine: A \& B"
    for template in (
        "{{ title.__class__ }}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% include '../x' %}",
    ):
        (tmp_path / "report.html").write_text("\n" + template)
        with pytest.raises(UserError) as caught:
            built.write(tmp_path)
        assert (caught.value.problems[0].file, caught.value.problems[0].line) == (str(tmp_path / "report.html"), 2)


def test_the_index_links_each_report(with_prose, tmp_path):
    with_prose("Text.").write()
    page = index_page(tmp_path, [("out", "A <b>"), ("two words", "B")])
    assert '<a class="title" href="out/report.html">A &lt;b&gt;</a>' in page
    assert 'href="out/results.csv"' in page
    assert 'href="two%20words/report.html"' in page


def test_sentences_set_one_effect_against_another(build):
    built = build("""
        data: HMDA
        models: {m: {family: lpm, formula: deny ~ afam * single}}
        effects:
          gaps: {type: difference, from: {afam: no}, to: {afam: yes}, set: {single: [no, yes]}, compare: single}
          risks: {type: prediction, set: {afam: no, single: [no, yes]}, compare: single}
          cells: {type: prediction, set: {afam: [no, yes]}}
        tables: {t: {type: effects, effects: cells, statistic: se, stars: true}}
        report: '{{ sentence("gaps") }} {{ sentence("risks") }}'
    """).write()
    page, second = built.text("report.html"), coefficient(built, "m", "afam[yes]:single[yes]")
    assert (
        "Where “single” is yes rather than no, the difference in the probability of “deny” that is seen when “afam” is "
        f"yes rather than no is {abs(100 * second):.1f} percentage points {'higher' if second > 0 else 'lower'}"
    ) in page
    first = 100 * coefficient(built, "m", "single[yes]")
    assert f"rather than no and “afam” is no, the probability of “deny” is {first:.1f} percentage points higher" in page
    assert "*" not in str(built.rows())  # that a probability is not zero is no finding
