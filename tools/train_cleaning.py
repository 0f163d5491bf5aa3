"""Train the network of fvlib/veins/cleaning.py on drawn veins: python tools/train_cleaning.py FILE"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np
import torch
from drawn_veins import drawn_pair
from safetensors.torch import save_file
from torch import nn
from torch.nn.functional import conv2d

from fvlib.veins.cleaning import SPACINGS

BATCH = 16


def network(width):
    """With no bias, it treats faint veins as it does bold ones (Mohan et al., ICLR 2020)."""
    sizes = [4, *[width] * (len(SPACINGS) - 1), 4]
    layers = [nn.PixelUnshuffle(2)]
    for inputs, outputs, spacing in zip(sizes, sizes[1:], SPACINGS, strict=False):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=spacing, dilation=spacing, bias=False), nn.ReLU()]
    return nn.Sequential(*layers[:-1], nn.PixelShuffle(2))


def drawn_set(count):
    """(images, 3, rows, columns): as seen, the finger's own, and the mask. What is seen has a size of 1."""
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        drawn = np.empty((count, 3, 48, 112), np.float16)
        for index, (seen, own, mask) in enumerate(pool.map(drawn_pair, range(count), chunksize=100)):
            drawn[index] = seen / seen.std(), own / seen.std(), mask
    return torch.from_numpy(drawn)


def curvatures(images, sigma=1.2):
    """The three second derivatives of the blurred images, which are all that a template keeps."""
    x = torch.arange(-4.0, 5) / sigma
    bell = torch.exp(-(x**2) / 2)
    slope, curve = x * bell, (x**2 - 1) * bell
    curve = curve - curve.sum() * bell / bell.sum()
    filters = [curve.outer(bell), bell.outer(curve), 2**0.5 * slope.outer(slope)]
    return conv2d(nn.functional.pad(images, [4] * 4, "reflect"), torch.stack(filters)[:, None])


def train(drawn, steps, width):
    torch.manual_seed(0)
    model = network(width).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.05)
    for step in range(steps):
        batch = drawn[torch.randint(len(drawn), [BATCH])].float()
        seen, own, mask = batch.flip([[], [2], [3], [2, 3]][step % 4]).split(1, dim=1)
        result = seen + model(seen)
        wanted = curvatures(own) * mask
        error = (curvatures(result) * mask - wanted).square().sum((1, 2, 3))
        # Curvatures are blind to a pattern that alternates from pixel to pixel, which would then grow.
        error += sum(((result - own) * mask).diff(n=2, dim=axis).square().sum((1, 2, 3)) for axis in (2, 3))
        # Each image counts alike, however deep its veins are.
        loss = (error / wanted.square().sum((1, 2, 3))).sqrt().mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
        if (step + 1) % (steps // 10) == 0:
            print(f"Step {step + 1}: loss {loss.item():.3f}", flush=True)
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--width", type=int, default=24)
    options = parser.parse_args()
    drawn = drawn_set(options.images)
    trained = train(drawn, options.steps, options.width)
    weights = {
        str(layer): each.detach().half().contiguous() for layer, each in enumerate(trained.parameters())
    }
    save_file(weights, options.file, {"format_version": "1"})
