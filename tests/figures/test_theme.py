"""A theme's keys, and its colours and font in figures."""

import re
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from figure_tools import faults
from fontTools.ttLib import TTCollection, TTFont
from matplotlib import font_manager, get_data_path

from binreg.errors import UserError
from binreg.render.figures import look
from binreg.render.figures.palette import completed, distance
from binreg.render.theming import accent_of
from binreg.spec.theme import Theme

FONTS = Path(get_data_path(), "fonts/ttf")
CURVES = {"type": "curve", "x": "x", "by": "g"}


def svg_of(made, folder):
    made.write("f", folder)
    return (folder / "f.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "figure",
    [CURVES, {"type": "ranked"}, {"type": "mosaic", "x": "g"}, {"type": "correlation", "variables": ["x", "v", "y"]}],
    ids=lambda figure: figure["type"],
)
def test_no_blue_is_left_by_a_red_theme(study, tmp_path, figure):
    def blueness(**keys):
        codes = re.findall(r"(?:fill|stroke): #(\w{6})", svg_of(study(figure, **keys), tmp_path))
        return max(blue - red for red, _, blue in map(bytes.fromhex, codes))

    assert blueness(theme={"colours": ["crimson", "#808000", "darkorange"]}) < 20 < blueness()


def test_charts_name_no_colour_that_a_theme_would_miss():
    for file in set(Path(look.__file__).parent.glob("*.py")) - {Path(look.__file__)}:
        for code in re.findall(r'"#([0-9a-f]{6})"', file.read_text("utf-8")) * (file.name != "palette.py"):
            assert np.ptp(list(bytes.fromhex(code))) < 20, (file.name, code)


def test_a_short_palette_is_completed_with_unlike_colours():
    random = np.random.default_rng(1)
    ours = min(distance(a.colour, b.colour) for a, b in combinations(look.PENS, 2))
    palettes = [["#" + random.bytes(3).hex() for _ in range(random.integers(1, 5))] for _ in range(100)]
    for given in [*palettes, [look.PENS[1].colour]]:
        colours = completed(given)
        assert colours[: len(given)] == given
        assert len(set(colours)) == len(look.PENS)
        assert all(distance(colours[i], before) > ours / 2 for i in range(len(given), 8) for before in colours[:i])


def test_links_are_legible_in_any_first_colour():
    for code in ["ffff00", "00ffff", "000000", *(np.random.default_rng(n).bytes(3).hex() for n in range(100))]:
        shares = np.array(list(bytes.fromhex(accent_of(Theme(colours=[f"#{code}"]))))) / 255
        linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
        assert 1.05 / (linear @ [0.2126, 0.7152, 0.0722] + 0.05) >= 4.5, code  # WCAG 2


def test_a_font_sets_all_text_and_leaves_no_trace_on_the_next_figure(study, tmp_path):
    collection = TTCollection()
    collection.fonts = [TTFont(FONTS / f"DejaVuSerif{style}.ttf") for style in ("-Bold", "")]
    collection.save(tmp_path / "own.ttc")
    before, themed = svg_of(study(CURVES), tmp_path), study(CURVES, theme={"font": "own.ttc"})
    assert set(re.findall(r'<path id="([A-Za-z-]+)-\w+"', svg_of(themed, tmp_path))) == {
        "DejaVuSerif",
        "DejaVuSerif-Bold",
    }
    assert not faults(themed.draw("f")[0])
    assert svg_of(study(CURVES), tmp_path) == before


def test_a_name_is_found_among_the_installed_fonts_or_refused(study, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, FONTS.glob("DejaVu*"))))
    faces = study(None, theme={"font": "dejavu serif"}).spec.document.theme.faces
    assert [face.path.stem.removeprefix("DejaVuSerif") for face in faces.values()] == [
        *("", "-Bold", "-Italic", "-BoldItalic")
    ]
    with pytest.raises(UserError, match="No font `DejaVu Serf` is installed") as caught:
        study(None, theme={"font": "DejaVu Serf"})
    assert "DejaVu Serif" in caught.value.problems[0].fix


@pytest.mark.parametrize(
    ("theme", "message"),
    [
        ({"accent": "red;}</style>"}, "not an opaque colour"),
        ({"accent": None}, "colour is missing"),
        ({"colours": None}, "colour is missing"),
        ({"colours": ["#12345680"]}, "not an opaque colour"),
        ({"colours": ["rgb(300,0,0)"]}, "not an opaque colour"),
        ({"colours": ["white"]}, "would not show"),
        ({"colours": ["red", "#f00"]}, "comes twice"),
        ({"font": ["Arial", "sans-serif"]}, "one name"),
        ({"font": "gone.ttf"}, "no file"),
        ({"font": "notes.ttf"}, "cannot be read as a font"),
        ({"font": "half.ttf"}, "cannot be read as a font"),
        ({"font": "DejaVuSerif-Italic.ttf"}, "only italics"),
        ({"font": ["DejaVuSerif-Italic.ttf", "DejaVuSansMono.ttf"]}, "several fonts"),
        ({"font": str(FONTS / "DejaVuSerif.ttf")}, "inside the spec's folder"),
        ({"logo": "link.png"}, "inside the spec's folder"),
    ],
)
def test_mistakes_are_refused_with_their_line(study, tmp_path, theme, message):
    for name in ("DejaVuSerif-Italic.ttf", "DejaVuSansMono.ttf"):
        shutil.copy(FONTS / name, tmp_path)
    (tmp_path / "notes.ttf").write_text("private")
    (tmp_path / "half.ttf").write_bytes((FONTS / "DejaVuSerif.ttf").read_bytes()[:-9000])
    (tmp_path / "link.png").symlink_to(FONTS / "DejaVuSerif.ttf")
    with pytest.raises(UserError, match=message) as caught:
        study(None, theme=theme)
    assert caught.value.problems[0].line


def test_a_font_is_refused_for_its_licence_or_for_a_name_that_postscript_would_read(study, tmp_path):
    font = TTFont(FONTS / "DejaVuSerif.ttf")
    font["OS/2"].fsType = 2
    font.save(tmp_path / "closed.ttf")
    font["name"].removeNames(nameID=4)
    font["name"].setName("Serif) def (", 4, 3, 1, 0x409)
    font.save(tmp_path / "odd.ttf")
    for file, message in (("closed.ttf", "forbids embedding"), ("odd.ttf", "cannot be read")):
        with pytest.raises(UserError, match=message):
            study(None, theme={"font": file})
