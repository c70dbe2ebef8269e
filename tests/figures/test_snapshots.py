"""Saved figures as Poppler reads and paints them, so that nothing here rests on the layout's own measurements.

After a change that is meant, run with UPDATE_SNAPSHOTS=1 and look at the new pictures.
"""

import os
import subprocess
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from figure_tools import Study
from PIL import Image, ImageFilter

SNAPSHOTS = Path(__file__).parent / "snapshots"
NAMES = ["curve", "forest", "diagnostics", "mosaic"]
TOLERANCE = 24  # grey levels of 255, after a blur that hides the differences between rasterisers


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, study = tmp_path_factory.mktemp("snapshots"), Study(SNAPSHOTS / "figures.yaml")
    for name in NAMES:
        study.write(name, folder)
        subprocess.run(["pdftoppm", "-r", "288", "-png", "-singlefile", f"{name}.pdf", name], cwd=folder, check=True)
        Image.open(folder / f"{name}.png").reduce(3).save(folder / f"{name}.png", optimize=True)
        words = sorted(word for word, _ in words_of(folder / f"{name}.pdf")[1])
        (folder / f"{name}.txt").write_text(" ".join(words) + "\n", encoding="utf-8")
        if os.environ.get("UPDATE_SNAPSHOTS"):
            for file in (f"{name}.png", f"{name}.txt"):
                (SNAPSHOTS / file).write_bytes((folder / file).read_bytes())
    return folder


def words_of(pdf):
    """The page's size, and each word with its box."""
    page = ElementTree.fromstring(subprocess.check_output(["pdftotext", "-bbox", pdf, "-"])).find(".//{*}page")
    words = [(word.text, np.array([float(word.get(k)) for k in ("xMin", "yMin", "xMax", "yMax")])) for word in page]
    return np.array([float(page.get("width")), float(page.get("height"))]), words


def distance(picture, other):
    one, two = (np.asarray(own.filter(ImageFilter.GaussianBlur(2)), float) for own in (picture, other))
    return np.abs(one - two).max() if one.shape == two.shape else np.inf


@pytest.mark.parametrize("name", NAMES)
def test_the_picture_and_its_words_are_as_stored(saved, name):
    now, stored = ((folder / f"{name}.txt").read_text(encoding="utf-8") for folder in (saved, SNAPSHOTS))
    assert now.split() == stored.split()
    assert distance(Image.open(saved / f"{name}.png"), Image.open(SNAPSHOTS / f"{name}.png")) < TOLERANCE


@pytest.mark.parametrize("name", NAMES)
def test_no_word_leaves_the_page_or_covers_another(saved, name):
    size, words = words_of(saved / f"{name}.pdf")
    assert [word for word, box in words if box.min() < 0 or (box[2:] > size).any()] == []
    for (word, one), (other, two) in combinations(words, 2):
        overlap = np.minimum(one[2:], two[2:]) - np.maximum(one[:2], two[:2])
        assert overlap.min() < 0.5, (word, other)


@pytest.mark.parametrize("name", NAMES)
def test_a_shift_of_under_two_points_would_be_seen(name):
    stored = Image.open(SNAPSHOTS / f"{name}.png")
    assert distance(stored, Image.fromarray(np.roll(stored, 2, axis=0))) > TOLERANCE
