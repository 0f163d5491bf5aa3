"""Fitting the probabilistic SVM that joins the directions (Qin & Wang 2019, §2.4)."""

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.cache import cached
from fvlib.learning.model import PSVM


def fit_psvm(scores: FloatArray, labels: IntArray) -> PSVM:
    """A linear SVM (C = 1) on (networks, examples) scores, and a sigmoid on its 5-fold held-out output."""
    *coefficients, intercept, w, gamma = _psvm(scores, labels).tolist()
    return PSVM(tuple(coefficients), intercept, w, gamma)


@cached
def _psvm(scores: FloatArray, labels: IntArray) -> FloatArray:
    from sklearn.calibration import CalibratedClassifierCV  # a second to import, and rarely needed
    from sklearn.svm import SVC

    platt = CalibratedClassifierCV(SVC(kernel="linear", C=1), method="sigmoid", cv=5, ensemble=False)
    fitted = platt.fit(scores.T.astype(np.float64), labels).calibrated_classifiers_[0]
    svm, sigmoid = fitted.estimator, fitted.calibrators[0]
    return np.r_[svm.coef_[0], svm.intercept_, sigmoid.a_, sigmoid.b_]
