"""A seeded generator of raw finger-vein images, with their true masks.

A finger is a tapered cylinder with a vein tree on its unrolled surface. A capture views it in some pose,
lit from behind. Pose and light vary a little within a session and more between sessions.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
import scipy

from fvlib.arrays import BoolArray, FloatArray, Shape, as_grey, disc
from fvlib.compute.kernels import kernel

IMAGE_SHAPE = (160, 320)
SURFACE_SHAPE = (170, 400)  # round the finger, and along it
SURFACE_RADIUS = 42  # surface pixels to the radian
# Half-width on the surface in pixels, share of the light absorbed, and blur from scattering.
VEIN_LAYERS = ((2.6, 0.30, 3.6), (1.7, 0.24, 2.8), (1.1, 0.18, 2.2))
# Standard deviations: (between sessions, within a session). Pixels and radians.
POSE_SPREAD = {
    "along": (9, 5),
    "across": (5, 3),
    "tilt": (0.04, 0.025),
    "roll": (0.13, 0.12),
    "bend": (2.0, 2.0),
    "log_scale": (0.02, 0.018),
    "log_exposure": (0.15, 0.07),
    "log_contrast": (0.2, 0.2),
}


@dataclass(frozen=True)
class Scanner:
    """How a scanner shows a finger. The default is an open one, with a bright background, as HKPU's is."""

    background: float = 1.05  # tissue is about 0.4
    edges: float = 0.35  # extra light at the finger's edges: 3 saturates them, and −0.6 dims them
    tilt: float = 0  # degrees, clockwise
    offset: float = 0  # pixels downwards: from about 35, an edge leaves the frame
    fingertip: float | None = None  # pixels from the image's centre
    neighbour: bool = False  # a second finger, above
    lamp: bool = False  # a strip of light, below
    housing: bool = False  # dark bars at the top, the bottom and the left
    empty: bool = False


@dataclass(frozen=True)
class Capture:
    """Everything that determines one image."""

    seed: int
    finger: int
    session: int
    image: int
    scanner: Scanner = Scanner()


@dataclass(frozen=True)
class Scene:
    image: FloatArray
    finger_mask: BoolArray
    _veins: BoolArray = field(repr=False)  # on the finger's surface
    _surface: tuple[FloatArray, FloatArray] = field(repr=False)  # the place there that each pixel shows

    @cached_property
    def vein_mask(self) -> BoolArray:
        return self.finger_mask & scipy.ndimage.map_coordinates(self._veins, self._surface, order=0)


@dataclass(frozen=True)
class _Finger:
    radius: FloatArray  # at each position along the surface
    glow: FloatArray  # likewise: the joints pass more light
    veins: BoolArray
    absorption: FloatArray


@dataclass(frozen=True)
class _Session:
    pose: FloatArray  # in standard deviations
    flow: FloatArray  # on the surface: blood flow changes between sessions, so parts of the tree fade
    skin: FloatArray  # likewise
    light: FloatArray  # in the image


def render(capture: Capture) -> Scene:
    """The 8-bit image that a scanner would take, and where the finger and its veins truly are."""
    finger = _finger(capture.seed, capture.finger, SURFACE_SHAPE, VEIN_LAYERS)
    session = _session(capture.seed, capture.finger, capture.session, SURFACE_SHAPE, IMAGE_SHAPE)
    per_image = np.random.default_rng([capture.seed, capture.finger, capture.session, capture.image])
    pose = {
        name: between * usual + per_image.normal(0, within)
        for usual, (name, (between, within)) in zip(session.pose, POSE_SPREAD.items(), strict=True)
    }
    scanner = capture.scanner
    pose["tilt"] += np.radians(scanner.tilt)
    pose["across"] += scanner.offset
    along, across = _finger_coordinates(pose)
    positions = np.arange(SURFACE_SHAPE[1])
    radius: FloatArray = np.interp(along, positions, finger.radius)
    if scanner.fingertip is not None:
        radius = _rounded(radius, SURFACE_SHAPE[1] / 2 + scanner.fingertip - along)
    height = np.clip(across / np.maximum(radius, 1e-6), -1, 1)
    surface = SURFACE_SHAPE[0] / 2 + SURFACE_RADIUS * (np.arcsin(height) + pose["roll"]), along

    absorption = np.exp(pose["log_contrast"]) * session.flow * finger.absorption
    shadow = _bilinear(absorption + session.skin, *surface)
    shadow += 0.016 * _smooth_noise(per_image, IMAGE_SHAPE, 7)  # dirt mottles every image
    light = np.exp(pose["log_exposure"]) * session.light
    thin_edges = 1 + scanner.edges * np.square(height**2)  # a general power is slow
    tissue = 0.33 * light * np.interp(along, positions, finger.glow) * thin_edges * np.exp(-shadow)

    cover = np.clip((radius - abs(across)) / 2 + 0.5, 0, 1)
    cover *= (radius > 0) & (not scanner.empty)
    image = cover * tissue + (1 - cover) * _surroundings(scanner, across, light)
    if scanner.housing:
        for bar in (np.s_[:7], np.s_[-7:], np.s_[:, :14]):
            image[bar], cover[bar] = 0.08, 0
    image += per_image.normal(0, 0.012, IMAGE_SHAPE)
    return Scene(
        as_grey(np.rint(255 * image.clip(0, 1)).astype(np.uint8)), cover > 0.5, finger.veins, surface
    )


def _bilinear(values: FloatArray, y: FloatArray, x: FloatArray) -> FloatArray:
    """`map_coordinates(values, (y, x), order=1, mode="nearest")`, in a fraction of its time."""
    samples = np.empty(y.shape)
    _fill_bilinear(samples.ravel(), np.pad(values, (0, 1)), y.ravel(), x.ravel())
    return samples


@kernel()
def _fill_bilinear(samples: FloatArray, padded: FloatArray, ys: FloatArray, xs: FloatArray) -> None:
    for i in range(len(samples)):
        y, x = min(max(ys[i], 0.0), padded.shape[0] - 2.0), min(max(xs[i], 0.0), padded.shape[1] - 2.0)
        row, column = int(y), int(x)
        down, right = y - row, x - column
        upper = (1 - right) * padded[row, column] + right * padded[row, column + 1]
        lower = (1 - right) * padded[row + 1, column] + right * padded[row + 1, column + 1]
        samples[i] = (1 - down) * upper + down * lower


def _rounded(radius: FloatArray, to_tip: FloatArray) -> FloatArray:
    """The radius, closing as an ellipse towards the fingertip."""
    return radius * np.sqrt(1 - (1 - to_tip / (1.3 * radius)).clip(0, 1) ** 2)


def _surroundings(scanner: Scanner, across: FloatArray, light: FloatArray) -> FloatArray:
    """What lies behind the finger."""
    view = np.full(IMAGE_SHAPE, scanner.background)
    if scanner.lamp:
        view[-16:-9, :250] = 1.2
    if scanner.neighbour:
        height = (across + 106) / 45
        cover = np.clip(22 * (1 - abs(height)) + 0.5, 0, 1)
        view += cover * (0.36 * light * (1 + scanner.edges * height.clip(-1, 1) ** 4) - view)
    return view


def _finger_coordinates(pose: dict[str, float]) -> tuple[FloatArray, FloatArray]:
    """For each pixel: its position along the surface, and its distance from the finger's axis."""
    y, x = np.ix_(*(np.arange(size) - size / 2 for size in IMAGE_SHAPE))
    y, x = (y - pose["across"]) * np.exp(pose["log_scale"]), x * np.exp(pose["log_scale"])
    cos, sin = np.cos(pose["tilt"]), np.sin(pose["tilt"])
    along, across = x * cos + y * sin, y * cos - x * sin
    bow = pose["bend"] * (2 * along / IMAGE_SHAPE[1]) ** 2
    return along + pose["along"] + SURFACE_SHAPE[1] / 2, across - bow


@lru_cache(maxsize=16)
def _session(seed: int, finger: int, number: int, surface: Shape, image: Shape) -> _Session:
    rng = np.random.default_rng([seed, finger, number])
    pose, flow = rng.standard_normal(len(POSE_SPREAD)), np.exp(0.45 * _smooth_noise(rng, surface, 45))
    skin = 0.011 * _smooth_noise(rng, surface, 7)
    return _Session(pose, flow, skin, np.exp(0.10 * _smooth_noise(rng, image, 110)))


@lru_cache(maxsize=16)
def _finger(seed: int, number: int, shape: Shape, layers: tuple) -> _Finger:
    rng = np.random.default_rng([seed, number])
    along = np.linspace(-1, 1, shape[1])
    joints = sum(
        rng.uniform(0.6, 1) * np.exp(-(((along - rng.normal(centre, 0.05)) / 0.15) ** 2))
        for centre in (-0.35, 0.4)
    )
    radius = rng.uniform(40, 50) * (1 - rng.uniform(0.05, 0.14) * along + 0.04 * joints)
    veins, absorption = np.zeros(shape, bool), np.zeros(shape)
    for centre_lines, (width, strength, blur) in zip(_vein_tree(rng), layers, strict=True):
        layer = cv2.dilate(centre_lines.view(np.uint8), disc(width).view(np.uint8)).astype(float)
        veins |= layer > 0
        side = 2 * int(4 * blur + 0.5) + 1
        absorption += strength * cv2.GaussianBlur(layer, (side, side), blur, borderType=cv2.BORDER_REFLECT)
    depth = rng.uniform(0.45, 1)  # some people's veins barely show
    return _Finger(radius, 1 + 0.5 * np.asarray(joints), veins, depth * absorption)


def _vein_tree(rng: np.random.Generator) -> BoolArray:
    """Centre lines of the trunks, their branches and those branches' twigs."""
    rows, columns = SURFACE_SHAPE
    layers = np.zeros((len(VEIN_LAYERS), rows, columns), bool)
    trunks = rng.integers(3, 6)
    starts = [(rows * (i + rng.uniform(0.1, 0.9)) / trunks, 0.0, rng.normal(0, 0.3)) for i in range(trunks)]
    for layer, length in zip(layers, (470, 130, 60), strict=True):
        forks: list[tuple[Any, float, float]] = []
        for y, x, heading in starts:
            steps = int(length * rng.uniform(0.6, 1))
            meander = 0.33 * _smooth_noise(rng, (1, steps), 22)[0]
            headings = heading * np.exp(-np.arange(steps) / 60) + meander  # veins turn back along the finger
            ys, xs = y + np.cumsum(np.sin(headings)), x + np.cumsum(np.cos(headings))
            seen = (ys >= 0) & (ys < rows) & (xs >= 0) & (xs < columns)
            layer[ys[seen].astype(int), xs[seen].astype(int)] = True
            for step in rng.integers(steps, size=1 + steps // 140):
                forks.append((ys[step], xs[step], rng.choice([-1, 1]) * rng.uniform(0.5, 1.2)))
        starts = forks
    return layers


def _smooth_noise(rng: np.random.Generator, shape: Shape, grain: float) -> FloatArray:
    """Noise of unit variance whose blobs are about `grain` pixels across."""
    down, along = _blend(shape[0], grain), _blend(shape[1], grain)
    return down @ rng.standard_normal((down.shape[1], along.shape[1])) @ along.T


@lru_cache(maxsize=512)
def _blend(size: int, grain: float) -> FloatArray:
    """Each pixel's weights for knots that lie `grain` apart."""
    knots = np.arange(-1, size / grain + 2)
    weights = np.exp(-((np.arange(size)[:, None] / grain - knots) ** 2) / 0.6)
    weights[weights < 1e-30] = 0  # products with subnormal numbers are many times slower
    return weights / np.linalg.norm(weights, axis=1, keepdims=True)
