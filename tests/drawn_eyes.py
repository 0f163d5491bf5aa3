"""A small look-alike of CHASE_DB1."""

from itertools import product

import numpy as np
from PIL import Image, ImageDraw

SIZE = 160


def write_eyes(root):
    """Lines that are dark in green and bright in red. The second observer draws them wider."""
    rng = np.random.default_rng(0)
    view = np.hypot(*(np.indices((SIZE, SIZE)) - SIZE / 2)) < 0.48 * SIZE
    for child, side in product(range(1, 15), "LR"):
        lines, stem = rng.integers(SIZE, size=(5, 4)).tolist(), f"Image_{child:02}{side}"
        first, second = (drawn(lines, width) & view for width in (6, 8))
        colours = np.dstack([120 + 120 * first, rng.normal(120, 4, view.shape) - 40 * first, 0 * first])
        pictures = {
            f"images/{stem}.jpg": (colours * view[..., None]).astype(np.uint8),
            f"mask/{stem}.png": view,
        }
        pictures |= {f"1st_label/{stem}_1stHO.png": first, f"2nd_label/{stem}_2ndHO.png": second}
        for name, pixels in pictures.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / name)
    return root


def drawn(lines, width):
    picture = Image.new("1", (SIZE, SIZE))
    for line in lines:
        ImageDraw.Draw(picture).line(line, 1, width)
    return np.asarray(picture)
