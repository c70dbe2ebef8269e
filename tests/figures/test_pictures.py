"""A user's own image, which must publish its pixels and nothing else."""

import base64
import re

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from binreg import limits
from binreg.errors import UserError


def picture(path, **options):
    """Red in its top left quarter, and transparent elsewhere."""
    pixels = np.zeros((200, 400, 4), np.uint8)
    pixels[:100, :200] = 255, 0, 0, 255
    Image.fromarray(pixels).save(path, **options)


def test_only_the_pixels_are_published_and_upright(study, tmp_path):
    words = PngImagePlugin.PngInfo()
    words.add_text("Comment", "PRIVATE")
    picture(tmp_path / "own.png", pnginfo=words)
    with (tmp_path / "own.png").open("ab") as file:
        file.write(b"PRIVATE")
    study({"type": "image", "path": "own.png"}).write("f", tmp_path / "out", png=True)
    embedded = re.search(r'base64,([^"]*)"', (tmp_path / "out/f.svg").read_text())[1]
    assert b"PRIVATE" not in b"".join([base64.b64decode(embedded), *(f.read_bytes() for f in tmp_path.glob("out/*"))])
    quarters = np.asarray(Image.open(tmp_path / "out/f.png").convert("RGB").resize((2, 2), Image.Resampling.NEAREST))
    assert quarters.tolist() == [[[255, 0, 0], [255] * 3], [[255] * 3, [255] * 3]]


@pytest.mark.parametrize("how", ["relative", "absolute", "link"])
def test_a_file_outside_the_specs_folder_is_refused(study, tmp_path, tmp_path_factory, how):
    picture(outside := tmp_path_factory.mktemp("elsewhere") / "private.png")
    (tmp_path / "link.png").symlink_to(outside)
    path = {"relative": f"../{outside.parent.name}/private.png", "absolute": str(outside), "link": "link.png"}[how]
    with pytest.raises(UserError, match="inside the spec's folder"):
        study({"type": "image", "path": path})


@pytest.mark.parametrize(
    ("name", "message"), [("own.svg", "not a PNG or JPEG"), ("own.png", "cannot be read"), ("gone.png", "no file")]
)
def test_what_is_no_picture_is_refused(study, tmp_path, name, message):
    for written in ("own.svg", "own.png"):
        (tmp_path / written).write_text("<svg><script>alert(1)</script></svg>")
    with pytest.raises(UserError, match=message):
        study({"type": "image", "path": name}).draw("f")


def test_a_huge_picture_is_refused(study, tmp_path):
    Image.new("1", (8000, limits.IMAGE_PIXELS // 8000 + 1)).save(tmp_path / "huge.png")
    with pytest.raises(UserError, match="Export it smaller"):
        study({"type": "image", "path": "huge.png"}).draw("f")
