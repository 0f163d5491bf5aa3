"""Fusing several distances into one (Qin et al. 2013, §4).

Distances come with one last axis for the methods. The paper's three are in `FUSED` order.
"""

from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import Arrays, FloatArray
from fvlib.compute.threads import spans
from fvlib.errors import InputError
from fvlib.evaluation.rates import eer

FUSED = {"sift": "sift", "shape": "difference-curvature", "orientation": "orientation"}  # and their methods
WEIGHT_STEPS = 20
GAMMA, COST = 0.006, 1.2
SVM_IMPOSTORS = 20_000
KERNEL_VALUES = 200_000  # at a time, to stay in the processor's cache


@dataclass(frozen=True)
class Fusion:
    """Z-scores (eq. 16), then their weighted sum (eq. 17) or, given support vectors, an RBF SVM."""

    mean: FloatArray
    spread: FloatArray
    coefficients: FloatArray  # of the z-scores, or α·y of each support vector
    support: FloatArray | None = None
    intercept: float = 0

    def __call__(self, distances: FloatArray) -> FloatArray:
        """The fused distance, which is infinite for a failure."""
        usable = np.isfinite(distances).all(axis=-1)
        z = (distances[usable] - self.mean) / self.spread
        fused = np.full(usable.shape, np.inf)
        fused[usable] = z @ self.coefficients if self.support is None else -self._decision(z, self.support)
        return fused

    @property
    def weights(self) -> FloatArray:
        """An RBF SVM has none. |Σ α y z| over its support vectors shows which scores it leans on."""
        return self.coefficients if self.support is None else abs(self.coefficients @ self.support)

    def to_arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in asdict(self).items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Fusion:
        numbers = arrays["mean"], arrays["spread"], arrays["coefficients"]
        return cls(*numbers, arrays.get("support"), float(arrays["intercept"]))

    def _decision(self, z: FloatArray, support: FloatArray) -> FloatArray:
        """Σ α y exp(−γ|z − s|²) + b, with the square expanded: several times as fast as libsvm's loop."""
        scaled = self.coefficients * np.exp(-GAMMA * np.square(support).sum(axis=1))
        sums = np.empty(len(z))
        for rows in spans(len(z), max(1, KERNEL_VALUES // len(support))):
            exponent = z[rows] @ (2 * GAMMA * support.T) - GAMMA * np.square(z[rows]).sum(axis=1)[:, None]
            sums[rows] = np.exp(exponent, out=exponent) @ scaled
        return sums + self.intercept


def fit_sum(genuine: FloatArray, impostor: FloatArray, weights: ArrayLike | None = None) -> Fusion:
    """The weighted sum with `weights`, or with those of lowest EER on these distances."""
    mean, spread, same, different = _standardised(genuine, impostor)
    return Fusion(mean, spread, _best_weights(same, different) if weights is None else np.asarray(weights))


def fit_svm(genuine: FloatArray, impostor: FloatArray, rng: np.random.Generator) -> Fusion:
    """The paper's C-SVC, on all genuine distances and at most 20,000 random impostor ones."""
    from sklearn.svm import SVC  # a second to import, and rarely needed

    mean, spread, same, different = _standardised(genuine, impostor)
    z = np.concatenate([same, different[rng.permutation(len(different))[:SVM_IMPOSTORS]]])
    svm = SVC(C=COST, gamma=GAMMA, random_state=0).fit(z, np.arange(len(z)) < len(same))
    return Fusion(mean, spread, svm.dual_coef_[0], svm.support_vectors_, svm.intercept_[0])


def weight_grid(methods: int = len(FUSED)) -> FloatArray:
    """Non-negative weights that sum to 1, in steps of 0.05, the most even first."""
    leading = product(range(WEIGHT_STEPS + 1), repeat=methods - 1)
    grid = np.array([(*steps, WEIGHT_STEPS - sum(steps)) for steps in leading if sum(steps) <= WEIGHT_STEPS])
    return grid[np.square(grid).sum(axis=1).argsort(kind="stable")] / WEIGHT_STEPS


def _standardised(
    genuine: FloatArray, impostor: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The mean and the spread of all that did not fail, and both kinds' z-scores."""
    genuine, impostor = (each[np.isfinite(each).all(axis=1)] for each in (genuine, impostor))
    if not len(genuine) or not len(impostor):
        raise InputError("a fusion needs genuine and impostor scores to train on; add images or fingers")
    both = np.concatenate([genuine, impostor])
    mean, spread = both.mean(axis=0), np.maximum(both.std(axis=0), 1e-9)
    return mean, spread, (genuine - mean) / spread, (impostor - mean) / spread


def _best_weights(genuine: FloatArray, impostor: FloatArray) -> FloatArray:
    """The first of `weight_grid` with the lowest EER."""
    grid = weight_grid(genuine.shape[1])
    best, lowest = grid[0], 1.0
    for weights in grid:
        same, different = genuine @ weights, impostor @ weights
        # Just under this distance FRR ≥ lowest. If FAR is too, so is the EER, and the sort can be spared.
        bar = np.sort(same)[-max(1, int(np.ceil(lowest * len(same))))]
        if np.count_nonzero(different < bar) < lowest * len(different):
            rate = eer(same, different)
            best, lowest = (weights, rate) if rate < lowest - 1e-12 else (best, lowest)
    return best
