"""A seeded generator of raw finger-vein images, with their true masks.

A finger is a tapered cylinder with a vein tree on its unrolled surface. A capture views it in some pose,
lit from behind. Pose and light vary a little within a session and more between sessions.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import ndimage

from fvlib.arrays import BoolArray, FloatArray, Shape, as_grey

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
    vein_mask: BoolArray


@dataclass(frozen=True)
class _Finger:
    radius: FloatArray  # at each position along the surface
    glow: FloatArray  # likewise: the joints pass more light
    veins: BoolArray
    absorption: FloatArray


def render(capture: Capture) -> Scene:
    """The 8-bit image that a scanner would take, and where the finger and its veins truly are."""
    finger = _finger(capture.seed, capture.finger, SURFACE_SHAPE, VEIN_LAYERS)
    per_session = np.random.default_rng([capture.seed, capture.finger, capture.session])
    per_image = np.random.default_rng([capture.seed, capture.finger, capture.session, capture.image])
    pose = {
        name: per_session.normal(0, between) + per_image.normal(0, within)
        for name, (between, within) in POSE_SPREAD.items()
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
    surface = [SURFACE_SHAPE[0] / 2 + SURFACE_RADIUS * (np.arcsin(height) + pose["roll"]), along]

    # Blood flow changes between sessions, so parts of the tree fade; skin and dirt mottle every image.
    flow = np.exp(pose["log_contrast"] + 0.45 * _smooth_noise(per_session, SURFACE_SHAPE, 45))
    skin = 0.011 * _smooth_noise(per_session, SURFACE_SHAPE, 7)
    shadow = ndimage.map_coordinates(finger.absorption * flow + skin, surface, order=1, mode="nearest")
    shadow += 0.016 * _smooth_noise(per_image, IMAGE_SHAPE, 7)
    light = np.exp(pose["log_exposure"] + 0.10 * _smooth_noise(per_session, IMAGE_SHAPE, 110))
    thin_edges = 1 + scanner.edges * height**4
    tissue = 0.33 * light * np.interp(along, positions, finger.glow) * thin_edges * np.exp(-shadow)

    cover = np.clip((radius - abs(across)) / 2 + 0.5, 0, 1)
    cover *= (radius > 0) & (not scanner.empty)
    image = cover * tissue + (1 - cover) * _surroundings(scanner, across, light)
    if scanner.housing:
        for bar in (np.s_[:7], np.s_[-7:], np.s_[:, :14]):
            image[bar], cover[bar] = 0.08, 0
    image += per_image.normal(0, 0.012, IMAGE_SHAPE)
    inside = cover > 0.5
    veins = inside & ndimage.map_coordinates(finger.veins, surface, order=0)
    return Scene(as_grey(np.rint(255 * image.clip(0, 1)).astype(np.uint8)), inside, veins)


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
    y, x = np.indices(IMAGE_SHAPE) - np.reshape(IMAGE_SHAPE, (2, 1, 1)) / 2
    y, x = (y - pose["across"]) * np.exp(pose["log_scale"]), x * np.exp(pose["log_scale"])
    cos, sin = np.cos(pose["tilt"]), np.sin(pose["tilt"])
    along, across = x * cos + y * sin, y * cos - x * sin
    bow = pose["bend"] * (2 * along / IMAGE_SHAPE[1]) ** 2
    return along + pose["along"] + SURFACE_SHAPE[1] / 2, across - bow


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
        layer = ndimage.distance_transform_edt(~centre_lines) <= width
        veins |= layer
        absorption += strength * ndimage.gaussian_filter(layer.astype(float), blur)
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

    def blend(size: int) -> FloatArray:
        knots = np.arange(-1, size / grain + 2)
        weights = np.exp(-((np.arange(size)[:, None] / grain - knots) ** 2) / 0.6)
        return weights / np.linalg.norm(weights, axis=1, keepdims=True)

    down, along = blend(shape[0]), blend(shape[1])
    return down @ rng.standard_normal((down.shape[1], along.shape[1])) @ along.T
