"""What other scanners do to a level finger's image. Each function takes the image and a random generator."""

import cv2
import numpy as np

from fvlib.data import Scanner


def blurred(image, sigma):
    return cv2.GaussianBlur(np.float32(image), (0, 0), sigma * image.shape[1])


def places(image):
    """Rows and columns, each from −1 to 1."""
    return np.meshgrid(*(np.linspace(-1, 1, size) for size in image.shape), indexing="ij")


def behind(image, window, softness, rng, grey=0.06):
    view = blurred(window, softness)
    return image * view + (1 - view) * rng.normal(grey, 0.008, image.shape)


def housing(image, rng, depth=1 / 15):
    return behind(image, abs(places(image)[1]) < 1 - 2 * depth, 0.007, rng)


def soft_housing(image, rng):
    return behind(image, abs(places(image)[1]) < 0.8, 0.03, rng)


def slanted_housing(image, rng):
    """With parts of several greys, as a finger's holder has."""
    y, x = places(image)
    return behind(image, abs(x + 0.05 * y) < 0.8, 0.004, rng, 0.08 + 0.05 * np.sign(np.sin(7 * y + 9 * x)))


def bright_ends(image, rng):
    return behind(image, abs(places(image)[1] + 0.03) < 0.85, 0.01, rng, grey=1.1)


def round_window(image, rng):
    y, x = places(image)
    return behind(image, (x / 1.02) ** 2 + (y / 1.35) ** 2 < 1, 0.007, rng)


def vignette(image, rng):
    y, x = places(image)
    return image / (1 + (0.9 * x**2 + 0.3 * y**2) ** 2) ** 2 + rng.normal(0, 0.004, image.shape)


def white_margin(image, rng):
    return np.pad(image, 10, constant_values=1)


def letterbox(image, rng):
    return np.pad(image, [(int(0.3 * len(image)),), (int(0.21 * image.shape[1]),)])


def zoomed(image, factor):
    size = np.array(image.shape[::-1])
    zoom = cv2.getRotationMatrix2D(size / 2, 0, factor)
    return cv2.warpAffine(image, zoom, size, borderMode=cv2.BORDER_REPLICATE)


def second_scanner(image, rng):
    """Nearer, softer, brighter, noisier, and in a smaller window."""
    soft = blurred(zoomed(image, rng.uniform(1.1, 1.18)), 1 / 300) ** 0.75
    return housing(soft, rng, 0.1) + rng.normal(0, 0.01, image.shape)


def unchanged(image, rng):
    return image


def dirty_glass(image, rng):
    dirt = blurred(np.random.default_rng(1).normal(size=image.shape), 0.009)
    return image * (1 + 0.04 * dirt / dirt.std())


ALIKE = housing, soft_housing, slanted_housing, bright_ends, round_window, vignette, white_margin, letterbox
# What happens to the first session, and to the second.
SCANNERS = {change.__name__.replace("_", "-"): (change, change) for change in ALIKE} | {
    "farther": (unchanged, lambda image, _: zoomed(image, 0.8)),
    "nearer": (unchanged, lambda image, _: zoomed(image, 1.2)),
    "second-scanner": (lambda image, rng: housing(image, rng, 0.045), second_scanner),
}


def random_scanner(rng):
    """Any mix of the synthetic scanner's nuisances, but for white edges on white, which have no outline."""
    background = rng.choice([0.04, 0.1, 0.18, 0.8, 1.05])
    edges = rng.choice([0.35, -0.6, 3] if background < 0.5 else [0.35, -0.6])
    tilted, aside, tip, neighbour, lamp, housed = (rng.random(6) < [0.6, 0.5, 0.4, 0.3, 0.3, 0.4]).tolist()
    tilt, offset, fingertip = rng.uniform([-20, -45, 90], [20, 45, 140])
    return Scanner(
        background, edges, tilt * tilted, offset * aside, fingertip if tip else None, neighbour, lamp, housed
    )


def as_saved(image):
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)
