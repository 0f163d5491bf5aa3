"""The equations in their slow, obvious form. Nothing here imports fvlib."""

from itertools import groupby, product

import numpy as np
from scipy import ndimage

STEPS = [(0, 1), (-1, 1), (-1, 0), (-1, -1)]
EIGHT = [j * np.pi / 8 for j in range(1, 9)]
ZERO = 1e-9


def equation_17(template, probe, max_shift):
    (rows, columns), shares = template.shape, []
    for dy, dx in product(*(range(-n, n + 1) for n in max_shift)):
        y, x = np.ix_(
            range(max(0, -dy), min(rows, rows - dy)), range(max(0, -dx), min(columns, columns - dx))
        )
        shares.append((template[y + dy, x + dx] != probe[y, x]).mean())
    return min(shares)


def miura(template, probe, trim):
    inner = template[trim[0] : len(template) - trim[0], trim[1] : template.shape[1] - trim[1]]
    corners = product(range(2 * trim[0] + 1), range(2 * trim[1] + 1))
    windows = [probe[y : y + inner.shape[0], x : x + inner.shape[1]] for y, x in corners]
    best = max(windows, key=lambda window: (inner & window).sum())
    total = inner.sum() + best.sum()
    return 1 - 2 * (inner & best).sum() / total if total else 1.0


def eer(genuine, impostor):
    thresholds = [-np.inf, *sorted({*genuine, *impostor})]
    far = [np.mean(np.array(impostor) <= t) for t in thresholds]
    frr = [np.mean(np.array(genuine) > t) for t in thresholds]
    return np.interp(0, np.subtract(far, frr), far)


def at(image, y, x):
    """A pixel of the image, mirrored at its borders."""
    y, x = (min(i % (2 * n - 2), -i % (2 * n - 2)) for i, n in zip((y, x), image.shape, strict=True))
    return float(image[y, x])


def derivative(image, sigma, order):
    """SciPy's Gaussian derivative, less what its kernels' non-zero sum adds."""
    image = image.astype(float)
    result = ndimage.gaussian_filter(image, sigma, order, mode="mirror")
    if 2 in order:
        leak = ndimage.gaussian_filter1d(np.ones(9), sigma, order=2)[0]
        result -= leak * ndimage.gaussian_filter(image, sigma, mode="mirror")
    return result


def curvature(image, sigma, angle):
    x, y, xx, xy, yy = (derivative(image, sigma, order) for order in [(0, 1), (1, 0), (0, 2), (1, 1), (2, 0)])
    cos, sin = np.cos(angle), np.sin(angle)
    return (xx * cos**2 - 2 * xy * sin * cos + yy * sin**2) / (1 + (x * cos - y * sin) ** 2) ** 1.5


def above(response, percentile):
    """That of the positive responses. At 0, all of those are kept."""
    positive = response[response > ZERO]
    kept = response > (percentile and np.percentile(positive, percentile)) + ZERO
    return kept if kept.any() else response > positive.max() - ZERO


def maximum_curvature(image, sigma, percentile):
    pixels = set(np.ndindex(image.shape))
    scores, joined = np.zeros(image.shape), np.zeros(image.shape)
    for j, (dy, dx) in enumerate(STEPS):
        kappa = curvature(image, sigma, j * np.pi / 4)
        for y, x in (p for p in pixels if (p[0] - dy, p[1] - dx) not in pixels):
            line = [p for k in range(max(image.shape)) if (p := (y + k * dy, x + k * dx)) in pixels]
            for run in (list(run) for positive, run in groupby(line, (kappa > ZERO).item) if positive):
                peak = max(run, key=kappa.__getitem__)
                scores[peak] += kappa[peak] * len(run)
    for (y, x), (dy, dx) in product(pixels, STEPS):
        near = [(y + k * dy, x + k * dx) for k in (1, 2, -1, -2)]
        if pixels.issuperset(near):
            a, b, c, d = (scores[p] for p in near)
            joined[y, x] = max(joined[y, x], min(max(a, b), max(c, d)))
    return above(joined, percentile)


def mean_curvature(image, sigma, percentile):
    y, x = derivative(image, sigma, (1, 0)), derivative(image, sigma, (0, 1))
    norm = np.hypot(y, x) + 1e-6
    return above((np.gradient(y / norm)[0] + np.gradient(x / norm)[1]) / 2, percentile)


def difference_curvature(image, sigma, percentile):
    kappa = np.array([curvature(image, sigma, angle) for angle in EIGHT])
    across = np.roll(kappa, 4, axis=0)
    winner = (kappa - across).argmax(axis=0)[None]
    valley = np.take_along_axis(kappa + across, winner, 0)[0] > ZERO
    return above((kappa - across).max(axis=0) * valley, percentile)


def wide_line(image, radius, smoothing, tolerance):
    smooth = derivative(image, smoothing, (0, 0))
    span = range(-radius, radius + 1)
    disc = [(dy, dx) for dy, dx in product(span, span) if np.hypot(dy, dx) <= radius]
    code = np.zeros(image.shape, bool)
    for y, x in np.ndindex(image.shape):
        count = sum(at(smooth, y + dy, x + dx) - smooth[y, x] <= tolerance + 1e-6 for dy, dx in disc)
        code[y, x] = count <= np.ceil(len(disc) / 2)
    return code


def gabor(image, wavelength, opening, percentile):
    half = round(7 * wavelength / 6)
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    responses = []
    for angle in EIGHT:
        s, t = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
        envelope = np.exp(-(s**2) / (2 * (wavelength / 2) ** 2) - t**2 / (2 * (wavelength / 3) ** 2))
        kernel = envelope * np.cos(2 * np.pi * t / wavelength)
        responses.append(ndimage.convolve(1 - image.astype(float), kernel - kernel.mean(), mode="mirror"))
    best = np.max(responses, axis=0)
    return above(best, percentile) & (best - ndimage.grey_opening(best, opening, mode="mirror") > ZERO)


def region_growth(image, reach, smoothing, percentile):
    smooth, response = derivative(image, smoothing, (0, 0)), np.zeros(image.shape)
    for angle in EIGHT:
        step = reach * np.reshape([-np.sin(angle), np.cos(angle)], (2, 1, 1))
        a, b = (
            ndimage.map_coordinates(smooth, np.indices(image.shape) + side, order=1, mode="mirror") - smooth
            for side in (step, -step)
        )
        valley = (a > ZERO) & (b > ZERO)
        a, b = a[valley], b[valley]
        response[valley] = np.maximum(response[valley], (a + b) / 2 * np.minimum(a, b) / np.maximum(a, b))
    seeds, ground = (response > np.percentile(response, level) + ZERO for level in (90, percentile))
    return ndimage.binary_propagation(seeds, np.ones((3, 3)), ground)


def repeated_line_tracking(image, tracks, reach, smoothing, percentile):
    smooth, counts, rng = (
        derivative(image, smoothing, (0, 0)),
        np.zeros(image.shape),
        np.random.default_rng(0),
    )
    pixels = list(np.ndindex(image.shape))
    around = [step for step in product((-1, 0, 1), repeat=2) if any(step)]

    def depth(y, x, dy, dx):
        ny, nx = (round(reach * n / np.hypot(dy, dx)) for n in (dx, -dy))
        return at(smooth, y + ny, x + nx) + at(smooth, y - ny, x - nx) - 2 * smooth[y, x]

    for _ in range(tracks):
        here, unvisited = pixels[int(rng.random() * len(pixels))], set(pixels)
        sideways, upright = (-1 if rng.random() < 0.5 else 1 for _ in range(2))
        while True:
            unvisited.remove(here)
            draw = rng.random()
            steps = [
                s for s in around if (s[1] == sideways if draw < 0.5 else s[0] == upright or draw >= 0.75)
            ]
            depths = {
                p: depth(*p, dy, dx) for dy, dx in steps if (p := (here[0] + dy, here[1] + dx)) in unvisited
            }
            if not depths or max(depths.values()) <= ZERO:
                break
            here = max(depths, key=depths.get)
            counts[here] += 1
    return above(counts, percentile)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def patch_features(weights, patch):
    """Convolve, rectify and pool (eq. 2) twice, then the dense layer."""
    maps = patch[None]
    for layer in ("cnn.0", "cnn.3"):
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(maps, ((0, 0), (2, 2), (2, 2))), (5, 5), (1, 2)
        )
        maps = np.einsum("iyxuv,oiuv->oyx", windows, weights[f"{layer}.weight"])
        maps = np.maximum(maps + weights[f"{layer}.bias"][:, None, None], 0)
        starts = range(0, maps.shape[1], 2)
        maps = np.array([[maps[:, y : y + 2, x : x + 2].max(axis=(1, 2)) for x in starts] for y in starts])
        maps = maps.transpose(2, 0, 1)
    return np.maximum(weights["cnn.7.weight"] @ maps.ravel() + weights["cnn.7.bias"], 0)


def vein_probability(weights, image, centre, step, length):
    """Eqs. 3-11 on one pixel's sequence, sharing nothing."""
    padded = np.pad((image - image.mean()) / image.std(), 5, mode="reflect")
    h = c = np.zeros(128)
    answers = []
    for k in range(-(length // 2), length // 2 + 1):
        y, x = np.clip(np.add(centre, np.multiply(k, step)), 0, np.subtract(image.shape, 1))
        state = patch_features(weights, padded[y : y + 11, x : x + 11])
        if "lstm.input.weight" in weights:
            gates = weights["lstm.input.weight"] @ state + weights["lstm.hidden.weight"] @ h
            i, f, o, g = np.split(gates + weights["lstm.input.bias"], 4)
            c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
            state = h = sigmoid(o) * np.tanh(c)
        z = np.exp(weights["output.weight"] @ state + weights["output.bias"])
        answers.append(z[1] / z.sum())
    return np.mean(answers)


def keypoint_pairs(gallery, probe, keep=20):
    """Eqs. 5 and 7-9 of 2013, for two images' (positions, descriptors): rounded centres, and the distance."""
    (here, first), (there, second) = gallery, probe
    if not len(here) or not len(there):
        return [], np.sqrt(2)
    first, second = (d / np.linalg.norm(d.astype(float), axis=1, keepdims=True) for d in (first, second))
    pairs = []
    for position, descriptor in zip(here.astype(float), first, strict=True):
        apart = np.linalg.norm(second - descriptor, axis=1)
        partner = there[apart.argmin()]
        pairs.append((np.square(position - partner).sum(), apart.min(), np.rint([*position, *partner])))
    kept = sorted(pairs, key=lambda pair: pair[:2])[:keep]
    return [pair[2].astype(int).tolist() for pair in kept], np.mean([pair[1] for pair in kept])


def subregions(gallery, probe, centres, window, max_shift):
    """Eqs. 12-15 of 2013, or None if no window lies enough inside both codes."""
    (rows, columns), (max_dy, max_dx) = window, max_shift

    def cut(code, y, x, height, width):
        padded = np.pad(code.astype(np.int8), ((height,), (width,)), constant_values=-1)
        return padded[y + height - height // 2 :, x + width - width // 2 :][:height, :width]

    least = []
    for y, x, probe_y, probe_x in centres:
        a, b = (
            cut(gallery, y, x, rows + 2 * max_dy, columns + 2 * max_dx),
            cut(probe, probe_y, probe_x, *window),
        )
        shares, b_inside = [], b >= 0
        for dy, dx in np.ndindex(2 * max_dy + 1, 2 * max_dx + 1):
            shifted = a[dy : dy + rows, dx : dx + columns]
            inside = (shifted >= 0) & b_inside
            if (area := np.count_nonzero(inside)) >= b.size / 4:
                shares.append(np.count_nonzero((shifted != b) & inside) / area)
        least += [min(shares)] if shares else []
    return np.mean(least) if least else None


def global_match(gallery, probe, trim):
    trimmed = probe[trim[0] : len(probe) - trim[0], trim[1] : probe.shape[1] - trim[1]]
    views = np.lib.stride_tricks.sliding_window_view(gallery, trimmed.shape)
    return (views != trimmed).mean(axis=(2, 3)).min()


def elastic(template, probe, steps, block_cost, strip_cost):
    """The best score of four strips of two blocks, by trying every path of the strips."""
    rows, columns = len(template) // 2, template.shape[1] // 4
    padded = np.pad(probe.astype(int), ((steps[0],), (steps[1],), (0,)))
    shifts = list(np.ndindex(2 * steps[0] + 1, 2 * steps[1] + 1))

    def moves(shift, cost):
        apart = {other: np.abs(np.subtract(other, shift)) for other in shifts}
        return [(other, step @ cost) for other, step in apart.items() if step.max() <= 1]

    def block(strip, number, shift):
        y, x = number * rows, strip * columns
        window = padded[y + shift[0] :, x + shift[1] :][:rows, :columns]
        return (template[y : y + rows, x : x + columns] * window).sum()

    strips = {
        (s, shift): sum(
            max(block(s, b, own) - cost for own, cost in moves(shift, block_cost)) for b in (0, 1)
        )
        for s, shift in product(range(4), shifts)
    }
    next_to = {shift: moves(shift, strip_cost) for shift in shifts}
    paths = [([shift], strips[0, shift]) for shift in shifts]
    for s in range(1, 4):
        paths = [
            ([*path, t], score + strips[s, t] - cost)
            for path, score in paths
            for t, cost in next_to[path[-1]]
        ]
    return max(paths, key=lambda path: path[1])
