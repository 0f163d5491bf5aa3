"""A threshold for a stated FAR, from the distances between a gallery's own fingers."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from fvlib.arrays import FloatArray

CONFIDENCE = 0.95
TAIL = 0.02  # the share of the strangers' distances that shows how fast their lowest ones thin out


@dataclass(frozen=True)
class Threshold:
    distance: float
    strangers: int  # how many distances it rests on
    tail: float  # lowering the threshold by this much divides the FAR by e

    def among(self, fingers: int) -> float:
        """For a search, in which each finger is one more chance of a false match."""
        return self.distance - self.tail * math.log(fingers)


def strangers_needed(far: float) -> int:
    """With fewer, not even the nearest stranger's distance would be a safe threshold."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-far))


def implausibly_near(strangers: FloatArray) -> float:
    """Seven standard deviations under the middle, by percentiles, which a few such distances do not move."""
    low, middle = np.percentile(strangers, [16, 50])
    return float(middle - 7 * (middle - low))


def threshold_for(strangers: FloatArray, far: float) -> Threshold | None:
    """The highest distance that keeps the FAR, with 95% confidence if the distances were independent."""
    if len(strangers) < strangers_needed(far):
        return None
    ordered, count = np.sort(strangers), len(strangers)
    allowed = (
        int((scipy.special.bdtr(np.arange(int(far * count) + 1), count, far) <= 1 - CONFIDENCE).sum()) - 1
    )
    # An exponential tail, by its median: one finger that was enrolled under two names must not sway it.
    lowest = ordered[: max(round(TAIL * count), 30)]
    tail = float(lowest[-1] - np.median(lowest)) / math.log(2)
    return Threshold(float(np.nextafter(ordered[max(allowed, 0)], -np.inf)), count, tail)
