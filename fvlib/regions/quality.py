"""How good a capture is, and what is most wrong with it.

Each check gives a mark that rises from 0, where the image is refused, to 1. The limits leave room below the
worst of the tuning fingers.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, median, share
from fvlib.errors import AcquisitionError
from fvlib.regions.outline import Outline
from fvlib.regions.tissue import SECOND_DIFFERENCE

PATCH = (48, 112)  # the middle of the finger is judged at this size
NO_FINGER, PARTLY_INSERTED, FAINT = "no finger", "partly inserted", "faint veins"
BLURRED, TOO_BRIGHT, TOO_DARK = "blurred", "too bright", "too dark"
MESSAGES = {
    NO_FINGER: "no finger found",
    PARTLY_INSERTED: "the finger is only partly inserted; push it further in",
    FAINT: "no vein pattern shows above the noise",
    BLURRED: "too blurred to show a vein pattern; hold still, or focus the camera",
    TOO_BRIGHT: "too bright to show a vein pattern; lower the exposure",
    TOO_DARK: "too dark to show a vein pattern; raise the exposure",
}
BOLDEST = 0.14  # contrast that no veins have, even after CLAHE
USUAL_NOISE = 0.004
CROPPED_HINT = "; if the images are regions already, say cropped"
POOR = 0.25  # a mark under this is named
WHITE, DARK = 0.99, 0.08  # of the image's brightest pixel, and of the full range
WHITE_NOISE = {1: 0.33, 2: 0.19, 4: 0.1}  # `_contrast` of unit noise, by σ
INNER = np.pad(np.ones((PATCH[0] - 6, PATCH[1] - 28), bool), ((3,), (14,)))  # ends may be shaded
PARABOLAS = np.linalg.qr(np.vander(np.arange(PATCH[1]), 3))[0].astype(np.float32)


@dataclass(frozen=True)
class Quality:
    """From 0, for an image that gives no template, to 1. `reason` is what is most wrong, if anything is."""

    value: float = 1
    reason: str = ""


UNJUDGED = Quality()


class PoorCaptureError(AcquisitionError):
    def __init__(self, reason: str, hint: str = "") -> None:
        super().__init__(MESSAGES[reason] + hint)
        self.reason, self.hint = reason, hint

    def __reduce__(self) -> tuple:
        """So that it can leave a worker process."""
        return type(self), (self.reason, self.hint)


@dataclass(frozen=True)
class Texture:
    """Strengths in log grey, so that 0.01 is 1% of the light. The three contrasts are net of the noise."""

    noise: float
    fine: float
    veins: float
    coarse: float
    relief: float  # broad swells of light along the finger, such as its joints make
    cut: float  # the boldest step that runs right across the finger

    @property
    def sharpness(self) -> float:
        return self.fine / self.coarse

    @property
    def is_busy(self) -> bool:
        return self.sharpness > 0.7 or self.veins > BOLDEST

    @property
    def is_fleshy(self) -> bool:
        """Flesh scatters light, so it swells more than it is lined. Dirt and photographs are the reverse."""
        return self.relief > 1.5 * self.veins and self.veins <= BOLDEST


def texture_of(patch: FloatArray, inside: BoolArray) -> Texture:
    log, where = np.log(np.maximum(patch, 0) + np.float32(0.01)), inside & INNER
    if share(where) < 0.05:
        raise PoorCaptureError(NO_FINGER)
    flat = log - cv2.blur(log, (25, 1))  # less the glow, which runs along the rows
    noise = median(abs(cv2.sepFilter2D(flat, -1, SECOND_DIFFERENCE, SECOND_DIFFERENCE)[where])) / 4
    fine, veins, coarse = (_contrast(flat, where, sigma, noise) for sigma in (1, 2, 4))
    broad = cv2.blur(log, (13, 13))
    relief = (broad - broad @ PARABOLAS @ PARABOLAS.T)[where].std()  # a lamp's own light is a parabola
    steps = ((log[:, 3:] - log[:, :-3]) * (where[:, 3:] & where[:, :-3])).sum(axis=0) / len(log)
    return Texture(noise, fine, veins, coarse, float(relief), float(abs(steps).max()))


def judge(patch: FloatArray, inside: BoolArray, brightest: float, outline: Outline | None = None) -> Quality:
    """`patch` is of an image that was divided by its `brightest` pixel. Raises if any mark is 0."""
    seen, pixels = texture_of(patch, inside), patch[inside]
    dark = brightest * median(pixels) < DARK
    clarity = _mark(seen.veins / max(seen.noise, 1e-6), 0.85, 4.5)
    clarity = min(clarity, _mark(seen.veins / USUAL_NOISE, 0, 4.5))  # a blur that hides noise gains nothing
    presence = max(_mark(seen.relief, 0.01, 0.02), _mark(seen.veins, 0.012, 0.02))
    presence *= _mark(seen.cut, 0.5, 0.3)  # something lies over the finger, and would make strangers alike
    insertion, edges = 1.0, 0.7
    if outline is None:
        presence *= seen.is_fleshy or not seen.is_busy
    elif outline.given is None:  # whoever gives a mask vouches for the finger
        presence *= _mark(outline.certainty, 0.3 if seen.is_fleshy and not seen.is_busy else 0.48, 0.65)
        insertion = _insertion(outline) if presence or outline.tip else 1
        edges = outline.certainty
    # Of several marks of 0, the first is the likeliest cause of the others.
    marks = {
        TOO_BRIGHT: _mark(share(pixels > WHITE), 0.5, 0.05),
        TOO_DARK: min(clarity, presence) if dark else 1,
        PARTLY_INSERTED: insertion,
        NO_FINGER: presence,
        FAINT: 1 if dark else clarity,
        BLURRED: _focus(seen, edges),
    }
    reason = min(marks, key=marks.__getitem__)
    if marks[reason] == 0:
        raise PoorCaptureError(reason)
    return Quality(math.sqrt(math.prod(marks.values())), reason if marks[reason] < POOR else "")


def why_blank(view: FloatArray, brightest: float) -> str:
    """For a view that shows no tissue. One that is white all over is an empty one, lit from behind."""
    rows, columns = view.shape
    white = view > WHITE
    if share(white[rows // 3 : -rows // 3, columns // 6 : -columns // 6]) > 0.4 and share(white) < 0.85:
        return TOO_BRIGHT
    holds_something = np.ptp(cv2.resize(view, (12, 12), interpolation=cv2.INTER_AREA)) > 0.2
    return TOO_DARK if brightest < DARK and holds_something else NO_FINGER


def _mark(value: float, worst: float, good: float) -> float:
    return min(max((value - worst) / (good - worst), 0), 1)


def _contrast(flat: FloatArray, where: BoolArray, sigma: int, noise: float) -> float:
    """Of the details of one size, beyond what noise explains."""
    details = sigma**2 * cv2.Laplacian(cv2.GaussianBlur(flat, (0, 0), sigma), -1)[where]
    return max(float(details @ details) / len(details) - (WHITE_NOISE[sigma] * noise) ** 2, 1e-12) ** 0.5


def _focus(seen: Texture, certainty: float) -> float:
    """Noise can pass for fine detail, so the veins' own size counts too, and so do the finger's edges."""
    least = 0.48 + 0.04 * _mark(certainty, 0.65, 0.55)
    details = min(_mark(seen.sharpness, 0.21, 0.33), _mark(seen.veins / seen.coarse, least, 0.66))
    return max(details, 0.3 * _mark(certainty, 0.75, 0.9))


def _insertion(outline: Outline) -> float:
    """A finger must fill much of the view, or else be long for its width."""
    widths = (outline.bottom - outline.top)[outline.view[1]]
    shown = widths[widths > 0]
    return max(_mark(len(shown) / len(widths), 0.42, 0.9), _mark(len(shown) / median(shown), 1.7, 3.2))
