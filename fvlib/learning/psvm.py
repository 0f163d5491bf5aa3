"""The probabilistic SVM that joins the directions (Qin & Wang 2019, §2.4)."""

from dataclasses import dataclass

import numpy as np
import scipy

from fvlib.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class PSVM:
    """A linear SVM, ε = coefficients · v + intercept, with Platt's sigmoid (Qin & Wang 2019, eq. 12)."""

    coefficients: tuple[float, ...]
    intercept: float
    w: float
    gamma: float

    def probability(self, scores: FloatArray) -> FloatArray:
        """P(vein), from the networks' scores along the first axis."""
        margin = np.tensordot(self.coefficients, scores, 1) + self.intercept
        return scipy.special.expit(-(self.w * margin + self.gamma))


def fit_psvm(scores: FloatArray, labels: IntArray) -> PSVM:
    """A linear SVM (C = 1) on (networks, examples) scores, and a sigmoid on its 5-fold held-out output."""
    from sklearn.calibration import CalibratedClassifierCV  # a second to import, and rarely needed
    from sklearn.svm import SVC

    platt = CalibratedClassifierCV(SVC(kernel="linear", C=1), method="sigmoid", cv=5, ensemble=False)
    fitted = platt.fit(scores.T.astype(np.float64), labels).calibrated_classifiers_[0]
    svm, sigmoid = fitted.estimator, fitted.calibrators[0]
    return PSVM(tuple(svm.coef_[0].tolist()), float(svm.intercept_[0]), float(sigmoid.a_), float(sigmoid.b_))
