"""`correlation.best_shifts` in torch, for a GPU. Rounding makes the correlations exact there too."""

import threading

import torch
from numpy.typing import NDArray

from fvlib.arrays import FloatArray, IntArray, Shape
from fvlib.compute.device import torch_device

VALUES_AT_ONCE = 2**25
_one_at_a_time = threading.Lock()  # or each thread would take that much of the device's memory


def device_shifts(
    gallery: NDArray, probes: NDArray, period: Shape, weights: FloatArray, device: str
) -> tuple[IntArray, IntArray]:
    with _one_at_a_time:
        return _best_shifts(gallery, probes, period, weights, torch_device(device))


def _best_shifts(
    gallery: NDArray, probes: NDArray, period: Shape, weights: FloatArray, device: torch.device
) -> tuple[IntArray, IntArray]:
    first, second = (
        torch.fft.rfft2(torch.tensor(stack, device=device), period) for stack in (gallery, probes)
    )
    dy, dx = (
        torch.arange(-(n // 2), n // 2 + 1) % size for n, size in zip(weights.shape, period, strict=True)
    )
    shifts, factors = (dy[:, None] * period[1] + dx).ravel().to(device), torch.tensor(weights, device=device)
    found = []
    for some in first.split(max(1, VALUES_AT_ONCE // (len(probes) * period[0] * period[1]))):
        correlations = torch.fft.irfft2(some[:, None].conj() * second, period).flatten(2)[..., shifts].round()
        where = (correlations * factors.ravel()).argmax(dim=2, keepdim=True)
        found.append(torch.cat([where, correlations.gather(2, where).long()], dim=2))
    where, peak = torch.cat(found).permute(2, 0, 1).cpu().numpy()
    return where, peak
