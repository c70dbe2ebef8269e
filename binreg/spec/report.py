"""The keys that shape the report: its front matter, its prose and the formats that it is written in."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from binreg.formats import FORMATS
from binreg.spec.base import Section, Text, Texts, as_list, invalid

if TYPE_CHECKING:
    Format = str
else:
    Format = Literal[tuple(FORMATS)]
Style = Literal["stargazer", "aea", "apa", "clinical"]
_FORMAT_WORDS = {"latex": "tex", "word": "docx", "excel": "xlsx", "markdown": "md", "text": "txt"}


def _extensions(given: Any) -> Any:
    return [_FORMAT_WORDS.get(word.lower(), word.lower()) if isinstance(word, str) else word for word in as_list(given)]


def _macro_name(name: str) -> str:
    if not (name.isascii() and name.isalpha()):
        raise invalid(f"`{name}` cannot name a LaTeX macro.", "Use only the letters A to Z, as in `raceGap`.")
    return name


def _typed_date(date: str) -> str:
    if date.strip().lower() in ("today", "\\today", "now"):
        cause = f"`date` is printed as typed, so the report would say “{date}”."
        raise invalid(cause, "Type the date. binreg prints no date of its own, so that equal inputs give equal files.")
    return date


def _prose_itself(prose: str) -> str:
    if re.fullmatch(r"[\w./\\-]+\.(md|markdown|qmd|rmd|txt|tex)", prose.strip(), re.IGNORECASE):
        cause = f"This key takes the prose itself, so the report would say “{prose.strip()}”."
        raise invalid(cause, "Put `|` after the colon, and the file's text on indented lines below it.")
    return prose


Markdown = Annotated[Text, AfterValidator(_prose_itself)]


class Presentation(Section):
    """The keys of a report's look, which a project may set once for all its reports."""

    authors: Texts = Field((), description="The report's authors.")
    formats: Annotated[
        tuple[Format, ...], BeforeValidator(_extensions, json_schema_input_type=Format | list[Format])
    ] = Field(
        (),
        description="Beside HTML, LaTeX and CSV: `pdf` and `docx` of the report; `docx`, `xlsx`, `md` and `txt` of "
        "each table; `png` of each figure.",
    )
    paper: Literal["a4", "letter"] = Field("a4", description="The paper size in LaTeX, PDF and Word.")
    pdf_engine: Literal["typst", "latex"] | None = Field(
        None,
        description="What sets the PDF: `typst`, which comes with binreg, or `latex`, which needs TeX. The default is "
        "`typst`, unless the project has its own templates/report.tex and no report.typ.",
    )
    style: Style = Field("stargazer", description="The style of every table that names none.")
    word_template: Text | None = Field(
        None, description="A Word file whose styles, page setup, headers and footers the Word files take."
    )


class Prose(Section):
    """What the author writes."""

    title: Text | None = Field(None, description="The report's title.")
    subtitle: Text | None = Field(None, description="A line beneath the title.")
    date: Annotated[Text, AfterValidator(_typed_date)] | None = Field(None, description="The date to print, as typed.")
    abstract: Markdown | None = Field(None, description="A summary above the report, written like `report`.")
    numbers: dict[Annotated[Text, AfterValidator(_macro_name)], Text] = Field(
        {}, description="Named expressions, for use in the prose and as macros in numbers.tex."
    )
    report: Markdown | None = Field(None, description="The report's prose, in Markdown with live numbers.")
