"""A user's own picture. Only its pixels are published: never the file, or anything else that the file holds."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageOps

from binreg import limits
from binreg.errors import UserError
from binreg.render.figures.axes import Axis
from binreg.render.figures.chart import Chart, Plot
from binreg.render.figures.look import INCH, PAGE_HEIGHT, PAPER, TEXT_WIDTH
from binreg.render.figures.marks import Picture
from binreg.render.figures.scene import Scene
from binreg.render.text import capitalised, literal
from binreg.render.wording import say
from binreg.spec.figures import Image

_MOST_PIXELS = 2400  # each way: nearly 400 dpi across the page
_LEAST_DPI = 150


def image(figure: Image, scene: Scene) -> Chart:
    """Lines and notes are placed from 0 to 1, starting at the bottom left."""
    pixels = _read(figure.files(scene.spec)[0])
    aspect = pixels.shape[0] / pixels.shape[1]
    if figure.height:
        width = figure.height * INCH / aspect
    else:
        width = min(TEXT_WIDTH, pixels.shape[1] / _LEAST_DPI * INCH, 0.8 * PAGE_HEIGHT / aspect)
    axis, title = Axis(limits=(0, 1), ticks=()), capitalised(literal(Path(figure.path).stem.replace("_", " ")))
    return Chart(
        [Plot(axis, axis, [Picture(pixels)], aspect=aspect)],
        title,
        say("figures.alt_picture", title=title),
        width=width,
    )


def _read(path: Path) -> NDArray[np.uint8]:
    try:
        with warnings.catch_warnings(action="ignore"), Pillow.open(path, formats=["PNG", "JPEG"]) as file:
            if file.width * file.height > limits.IMAGE_PIXELS or not 0.05 <= file.width / file.height <= 20:
                raise Pillow.DecompressionBombError
            upright = ImageOps.exif_transpose(file)
    except Pillow.DecompressionBombError:
        cause = f"The picture has over {limits.IMAGE_PIXELS:,} pixels, or one side over 20 times the other."
        raise UserError(cause, "Export it smaller.", key=("path",)) from None
    except (OSError, SyntaxError, ValueError):
        raise UserError(f"`{path.name}` cannot be read as PNG or JPEG.", "Export it again.", key=("path",)) from None
    if upright.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        upright = Pillow.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    coloured = upright.convert("RGBA")
    coloured.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
    return np.asarray(Pillow.alpha_composite(Pillow.new("RGBA", coloured.size, PAPER), coloured).convert("RGB"))
