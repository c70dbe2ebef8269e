"""Reading a user's picture. Only its pixels are published: never the file, or anything else that the file holds."""

from __future__ import annotations

import warnings
from pathlib import Path

from PIL import Image, ImageOps

from binreg import limits
from binreg.errors import UserError


def read_picture(path: Path, most_pixels: int) -> Image.Image:
    """Upright, on white, and with at most `most_pixels` each way."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG", "JPEG"]) as file:
            if file.width * file.height > limits.IMAGE_PIXELS or not 0.05 <= file.width / file.height <= 20:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        cause = f"The picture has over {limits.IMAGE_PIXELS:,} pixels, or one side over 20 times the other."
        raise UserError(cause, "Export it smaller.") from None
    except (OSError, SyntaxError, ValueError):
        raise UserError(f"`{path.name}` cannot be read as PNG or JPEG.", "Export it again, as PNG.") from None
    if upright.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        upright = upright.convert("I").point(lambda grey: grey / 256)
    coloured = upright.convert("RGBA")
    coloured.thumbnail((most_pixels, most_pixels))
    return Image.alpha_composite(Image.new("RGBA", coloured.size, "white"), coloured).convert("RGB")
