"""TIFF and EPS, and the resolution of pictures."""

import subprocess

import numpy as np
import pytest
from PIL import Image

from binreg import limits
from binreg.errors import UserError
from binreg.render.figures.canvas import Box, Canvas, drawing
from binreg.render.figures.look import PENS

CURVES = {"type": "curve", "x": "x", "by": "g", "width": "4in"}


def test_a_tiff_is_as_journals_take_it_and_has_the_pixels_of_the_png(study, tmp_path):
    study(CURVES, formats=["tif"], dpi=150).write("f", tmp_path, png=True)
    tiff, png = Image.open(tmp_path / "f.tiff"), Image.open(tmp_path / "f.png")
    assert (tiff.mode, tiff.width, tiff.info["compression"], tiff.info["dpi"]) == ("RGB", 600, "tiff_lzw", (150, 150))
    assert png.info["dpi"] == pytest.approx((150, 150), abs=0.1)
    assert np.array_equal(tiff, png.convert("RGB"))


def test_a_figures_own_dpi_wins_and_save_gives_the_builds_bytes(study, tmp_path, monkeypatch):
    made = study(CURVES | {"dpi": 97}, formats=["tiff", "eps"], dpi=600)
    made.write("f", tmp_path)
    assert Image.open(tmp_path / "f.tiff").width == 388
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")  # which would change any date in the files
    view = made.figure("f")
    for saved, built in (("eps", "eps"), ("tif", "tiff"), ("svg", "svg")):  # EPS first: it must leave no trace
        assert view.save(tmp_path / f"own.{saved}").read_bytes() == (tmp_path / f"f.{built}").read_bytes()


def test_too_many_pixels_are_refused(study, tmp_path):
    made = study(CURVES | {"width": 20, "height": 20}, formats=["tiff"], dpi=limits.FIGURE_DPI)
    with pytest.raises(UserError, match=f"{limits.FIGURE_PIXELS:,} pixels"):
        made.write("f", tmp_path)


def test_an_eps_embeds_its_fonts_and_holds_no_raster(study, tmp_path):
    study(CURVES, formats=["eps"]).write("f", tmp_path)
    text = (tmp_path / "f.eps").read_text("latin-1")
    assert text.startswith("%!PS-Adobe-3.0 EPSF-3.0")
    assert "/FontType 42 def" in text
    assert "colorimage" not in text


@pytest.mark.parametrize("seed", range(3))
def test_an_eps_shows_the_colours_of_translucent_areas_that_overlap(seed, program, tmp_path):
    random = np.random.default_rng(seed)
    with drawing():
        canvas = Canvas(200, 200)
        with canvas.clipped(Box(10, 20, 180, 190)):
            for pen in PENS[:6]:
                canvas.fill([random.uniform(-50, 250, (3, 2))], pen.colour, random.uniform(0.1, 0.4))
    canvas.figure.resolution = 360
    for kind in ("eps", "png"):
        canvas.figure.save(tmp_path / f"f.{kind}")
    command = [program("gs"), "-q", "-dSAFER", "-dEPSCrop", "-r360", "-sDEVICE=png16m", "-o", "eps.png", "f.eps"]
    subprocess.run(command, cwd=tmp_path, check=True)
    flat, layered = (np.asarray(Image.open(tmp_path / name).convert("RGB"), int) for name in ("eps.png", "f.png"))
    assert (layered.min(axis=2) < 250).mean() > 0.2
    assert (np.abs(flat - layered).max(axis=2) > 4).mean() < 0.02  # along the edges
