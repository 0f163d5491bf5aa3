"""Even Gabor filters and a top-hat (Kumar & Zhou 2012)."""

import numpy as np
import scipy

from fvlib.arrays import BoolArray, FloatArray
from fvlib.veins.filters import EIGHT_ANGLES, NOISE_FLOOR, Detection, above_positive_median, mirrored


def gabor(
    images: FloatArray, masks: BoolArray, wavelength: float, opening: float, percentile: float
) -> Detection:
    """Where the best of eight filters is positive and stands above its own grey opening."""
    response = gabor_response(images, wavelength)
    side = 2 * int(opening / 2) + 1
    top_hat = response - scipy.ndimage.grey_opening(response, (1, side, side), mode="mirror")
    return response, above_positive_median(response, masks, percentile) & (top_hat > NOISE_FLOOR)


def gabor_kernels(wavelength: float) -> FloatArray:
    """Eight zero-mean kernels. The envelope's σ is λ/2 along a vein and λ/3 across it."""
    half = int(7 * wavelength / 6 + 0.5)
    y, x = np.ogrid[-half : half + 1, -half : half + 1]
    cos, sin = np.cos(EIGHT_ANGLES)[:, None, None], np.sin(EIGHT_ANGLES)[:, None, None]
    along, across = (x * cos - y * sin) / wavelength, (x * sin + y * cos) / wavelength
    kernels = np.exp(-((2 * along) ** 2 + (3 * across) ** 2) / 2) * np.cos(2 * np.pi * across)
    return kernels - kernels.mean(axis=(1, 2), keepdims=True)


def gabor_response(images: FloatArray, wavelength: float) -> FloatArray:
    """The maximum over the kernels of their convolution with 1 − I. One transform serves all eight."""
    kernels = gabor_kernels(wavelength)
    padded = mirrored(1 - images.astype(np.float64), kernels.shape[1] // 2)
    size = [scipy.fft.next_fast_len(length, real=True) for length in padded.shape[1:]]
    bank = scipy.fft.rfft2(kernels, size)
    spectra = scipy.fft.rfft2(padded, size)
    best = np.stack([scipy.fft.irfft2(spectrum * bank, size).max(axis=0) for spectrum in spectra])
    return best[:, kernels.shape[1] - 1 : padded.shape[1], kernels.shape[2] - 1 : padded.shape[2]]
