"""The arrays of a model in format 1, from a formula: real weights are too large to keep here."""

import numpy as np

CNN = {"cnn.0": (24, 1, 5, 5), "cnn.3": (48, 24, 5, 5), "cnn.7": (100, 432)}
LAYERS = {
    "cnn": CNN | {"output": (2, 100)},
    "lstm0": CNN | {"lstm.input": (512, 100), "lstm.hidden": (512, 128), "output": (2, 128)},
}
LAYERS["lstm1"] = LAYERS["lstm0"]
OFFSETS = {"cnn": [[0, 0]], "lstm0": [[0, -1], [0, 0], [0, 1]], "lstm1": [[1, 0], [0, 0], [-1, 0]]}


def scattered(shape, start):
    """Values in [−1, 1], by whole-number arithmetic, which every machine does alike."""
    counts = np.arange(start, start + np.prod(shape), dtype=np.int64)
    return (counts**2 % 65_521 * 4099 % 257 / 128 - 1).reshape(shape).astype(np.float32)


def arrays():
    found = {}
    for network, layers in LAYERS.items():
        for layer, shape in layers.items():
            gain = np.float32(3 / np.sqrt(np.prod(shape[1:])))
            found[f"{network}/weights/{layer}.weight"] = gain * scattered(shape, 1000 * len(found))
            if layer != "lstm.hidden":
                found[f"{network}/weights/{layer}.bias"] = scattered(shape[:1], 1000 * len(found)) / 8
        found[f"{network}/offsets"] = np.array(OFFSETS[network], np.int64)
        found |= {
            f"{network}/history/{n}": np.ones(1) for n in ("loss", "step", "validation_loss", "accuracy")
        }
    return found


IMAGE = (scattered((1, 13, 22), 500) + 1) / 2
