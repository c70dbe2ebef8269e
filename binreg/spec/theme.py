"""A project's colours, font and logo, and the resolution of its pictures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from binreg import limits
from binreg.errors import UserError, blame, shorten
from binreg.spec.base import Section, Text, Texts, as_list, invalid
from binreg.spec.named_files import file_beside
from binreg.spec.typefaces import Face, faces_in, installed_faces

_IN_QUOTES = 'Write a name such as `navy`, or a code in quotes, as in "#14538a": without them `#` starts a comment.'
_FONT_FILES = (".ttf", ".otf", ".ttc", ".woff", ".woff2")
_PALEST = 240  # in all of red, green and blue


def _colour(given: Any) -> str:
    """Always as `#rrggbb`, so that nothing else of what was typed reaches a style sheet or a program."""
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(str(given))  # type: ignore[misc]
        code = "#" + bytes([red, green, blue]).hex()
    except ValueError:
        raise invalid(
            f"`{shorten(str(given))}` is not an opaque colour." if given else "A colour is missing.", _IN_QUOTES
        ) from None
    if min(red, green, blue) > _PALEST:
        raise invalid(f"`{given}` would not show on white paper.", "Choose a darker colour.")
    return code


def _distinct(colours: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(colours)) < len(colours):
        raise invalid("A colour comes twice, so two series would look alike.", "Give each once; binreg adds the rest.")
    return colours


Colour = Annotated[str, BeforeValidator(_colour)]
Colours = Annotated[
    tuple[Colour, ...],
    BeforeValidator(lambda given: [None] if given is None else as_list(given), json_schema_input_type=str | list[str]),
    AfterValidator(_distinct),
]
Dpi = Annotated[int, Field(ge=72, le=limits.FIGURE_DPI)]


class Theme(Section):
    """The look of a report and its figures. It changes no number."""

    colours: Colours = Field((), description="The colours of a figure's series, in order; binreg adds any more needed.")
    accent: Colour | None = Field(None, description="The colour of links and callouts; by default the first colour.")
    font: Texts = Field((), description="The .ttf or .otf files of one family, or the name of an installed font.")
    logo: Text | None = Field(None, description="A PNG or JPEG file, shown above the title.")

    _faces: dict[str, Face] = PrivateAttr({})

    @classmethod
    def from_shorthand(cls, given: Any) -> Any:
        """`false` drops what the config gives, for one key or for all."""
        if not isinstance(given, Mapping):
            return {} if str(given).lower() == "false" else given
        if given.get("accent", "") is None:
            raise invalid("A colour is missing.", _IN_QUOTES, "accent")
        return {key: value for key, value in given.items() if str(value).lower() != "false"}

    @property
    def faces(self) -> dict[str, Face]:
        """The font's `regular`, and those of `bold`, `italic` and `bolditalic` that it has. Empty without a font."""
        return self._faces

    def font_files(self) -> list[Path]:
        """Each once."""
        return list(dict.fromkeys(face.path for face in self.faces.values()))

    def files(self) -> list[Path]:
        """All that it reads."""
        return [*self.font_files(), *([Path(self.logo)] if self.logo else [])]

    def located(self, written_in: Callable[[str], Path]) -> Self:
        """With its files found. `written_in` gives the spec or config that a key stands in, and its paths start at."""
        with blame("logo"):
            found = self.model_copy(update={"logo": self.logo and str(file_beside(written_in("logo"), self.logo))})
        with blame("font"):
            if self.font and all(name.lower().endswith(_FONT_FILES) for name in self.font):
                found._faces = faces_in(file_beside(written_in("font"), name) for name in self.font)
            elif len(self.font) > 1:
                raise UserError("`font` takes one name, since no font stands in for another.", "Or list only files.")
            elif self.font:
                found._faces = installed_faces(self.font[0])
        return found


class Themed(Section):
    """The keys that reach figures as well as pages."""

    theme: Theme = Field(default_factory=Theme, description="Colours, a font and a logo for reports and figures.")
    dpi: Dpi = Field(300, description="The resolution of PNG and TIFF figures, in dots per inch.")
