"""fvlib's side of `ratios.py`, with the plain forms that it is compared with. One process times one case."""

import json
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import fvlib
from fvlib.compute.device import torch_device

sys.path.append(str(Path(__file__).parents[1] / "tests"))
STEPS = 250
LEAST_AGREEMENT = 0.995
COMPUTE = fvlib.cache.default_compute()  # so that $FVLIB_DEVICE times a GPU


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(work, repeats=3):
    return min(seconds(work) for _ in range(repeats))


def detector(name, data, **parameters):
    images, masks = data["images"], data["masks"]
    first = seconds(lambda: fvlib.segment(images[0], name, masks[0], **parameters))
    return {
        "first": first,
        "each": best(lambda: fvlib.segment(images, name, masks, **parameters)) / len(images),
    }


def matcher(name, shift, codes):
    first = seconds(lambda: getattr(fvlib, name)(codes[:1], codes[1:2], shift, COMPUTE.matching_device))
    return {
        "first": first,
        "each": best(lambda: getattr(fvlib, name)(codes, codes, shift, COMPUTE.matching_device))
        / len(codes) ** 2,
    }


def equation_17(data):
    times = matcher("shifted_hamming", (20, 60), data["codes"][:256])
    from scipy.signal import fftconvolve

    signs = 2.0 * data["codes"][:30] - 1
    area = np.outer(39 - abs(np.arange(-20, 21)), 146 - abs(np.arange(-60, 61)))

    def plain():
        return [
            [(0.5 - fftconvolve(a, b[::-1, ::-1])[18:59, 85:206] / area / 2).min() for b in signs]
            for a in signs
        ]

    assert np.allclose(plain(), fvlib.shifted_hamming(signs > 0, signs > 0))
    return times | {"plain": best(plain) / len(signs) ** 2}


def elastic(data):
    templates = data["templates"]
    first = seconds(lambda: fvlib.elastic_distances(templates[0], templates[1]))
    return {
        "first": first,
        "each": best(lambda: fvlib.elastic_distances(templates, templates)) / len(templates) ** 2,
    }


def inference(data):
    import torch
    from plain_network import PlainNetwork

    from fvlib.learning.inference import vein_maps
    from fvlib.learning.model import SHIPPED, load_model
    from fvlib.learning.networks import build
    from fvlib.learning.sequences import patch_view
    from fvlib.learning.threshold import grey_levels

    (model, _), images, device = load_model(SHIPPED), data["images"][::60], torch_device(COMPUTE.device)
    networks, pixels = model.lstms, np.argwhere(np.ones((1, 39, 146)))
    first = seconds(lambda: vein_maps(networks, images[:1], COMPUTE.device))
    others = [(PlainNetwork(build(True, each.weights, device=device)), each.offsets) for each in networks]

    @torch.inference_mode()
    def plain(image):
        patches = patch_view(image[None])
        return [network(patches, pixels, offsets)[:, 1].exp().cpu().numpy() for network, offsets in others]

    both = vein_maps(networks, images, COMPUTE.device), np.stack(list(map(plain, images)), axis=1)
    ours, exact = (grey_levels(model.psvm.probability(maps)).ravel() > model.threshold for maps in both)
    agreement = np.mean(ours == exact)
    return {
        "first": first,
        "each": best(lambda: vein_maps(networks, images[:4], COMPUTE.device)) / 4,
        "plain": best(lambda: plain(images[0])),
        "note": f"{agreement:.3%} of the code bits are those of float32 (target {LEAST_AGREEMENT:.1%})",
        "missed": bool(agreement < LEAST_AGREEMENT),
    }


def trained_cnn(data):
    from fvlib.learning.labels import draw_examples, label_regions
    from fvlib.learning.training import Schedule
    from fvlib.methods.training import train_cnn

    images, rng = data["images"], np.random.default_rng(0)
    labels = label_regions(images, data["masks"], 7)
    examples = [draw_examples(images[s], labels[s], 50_000, rng) for s in (np.s_[:240], np.s_[240:])]
    schedule = Schedule(STEPS, STEPS, 0, every_step=False)  # the plain loop's loss; the other costs as much
    return train_cnn(*examples, schedule), examples, schedule


def training(data):
    """The same steps, batches of 64 and validation for both, and one direction for each thread."""
    import torch
    from plain_network import PlainNetwork

    from fvlib.compute.threads import thread_count
    from fvlib.learning.networks import build
    from fvlib.learning.sequences import direction_sequences, patch_view
    from fvlib.learning.training import BATCH, LEARNING_RATE, WATCHED
    from fvlib.methods.training import train_directions

    (cnn, (train, validation), schedule), sequences = (
        trained_cnn(data),
        direction_sequences(4, 11)[: thread_count()],
    )
    start, accuracy = (
        {name: w for name, w in cnn.weights.items() if name.startswith("cnn.")},
        {"ours": [], "plain": []},
    )

    def ours():
        networks = train_directions(cnn, sequences, train, validation, schedule, COMPUTE)
        accuracy["ours"] = [network.history["accuracy"][-1] for network in networks]

    def plain():
        patches, labels = patch_view(train.images), torch.tensor(train.labels).long()
        for seed, offsets in enumerate(sequences):
            network = PlainNetwork(build(True, start, seed, torch_device(COMPUTE.device)))
            optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
            check = partial(network, patch_view(validation.images), validation.centres[:WATCHED], offsets)
            for batch in np.random.default_rng(seed).integers(len(train), size=(STEPS, BATCH)):
                answers = network(patches, train.centres[batch], offsets, dropout=True)
                optimiser.zero_grad()
                torch.nn.functional.nll_loss(answers, labels[batch].to(answers.device)).backward()
                optimiser.step()
            with torch.no_grad():
                accuracy["plain"].append(
                    np.mean(check().argmax(1).cpu().numpy() == validation.labels[:WATCHED])
                )

    train_directions(cnn, sequences, train, validation, replace(schedule, steps=1), COMPUTE)  # which compiles
    times = {
        name: seconds(work) / STEPS / len(sequences) for name, work in (("each", ours), ("plain", plain))
    }
    note = "validation accuracy {:.1%}, and {:.1%} for the plain loop".format(
        *map(np.mean, accuracy.values())
    )
    return times | {"note": note}


def threshold_search(data):
    from fvlib.learning.inference import vein_maps
    from fvlib.learning.threshold import grey_levels, search_threshold

    masks, fingers = data["masks"][:96], [str(i // 12) for i in range(96)]
    levels = grey_levels(vein_maps([trained_cnn(data)[0]], data["images"][:96])[0])
    first = seconds(lambda: search_threshold(levels[11:14], masks[11:14], fingers[11:14], (20, 60)))
    each = seconds(lambda: search_threshold(levels, masks, fingers, (20, 60))) / (96 * 95 / 2)
    once = best(lambda: fvlib.shifted_hamming(levels > 127, levels > 127)) / 96**2
    return {"first": first, "each": each, "plain": 256 * once}


CASES = {
    "maximum_curvature": partial(detector, "maximum-curvature", sigma=2.25),
    "wide_line": partial(detector, "wide-line", radius=5, smoothing=0),
    "line_tracking": partial(detector, "repeated-line-tracking", tracks=3000, reach=6, smoothing=0),
    "miura": lambda data: matcher("miura_distance", (10, 30), data["codes"]),
    **{case.__name__: case for case in (equation_17, elastic, inference, training, threshold_search)},
}

if __name__ == "__main__":
    print(json.dumps(CASES[sys.argv[1]](dict(np.load(sys.argv[2])))))
