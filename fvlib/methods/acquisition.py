"""From a dataset's files to its finger regions, tile by tile."""

import json
from collections.abc import Sequence

import numpy as np

from fvlib.arrays import Arrays, Shape
from fvlib.compute.place import Compute
from fvlib.compute.store import remember
from fvlib.compute.threads import spans, thread_count, thread_map
from fvlib.compute.tiles import tile_map
from fvlib.data.dataset import Dataset, Sample, files_of
from fvlib.errors import AcquisitionError, InputError
from fvlib.files.archives import file_size
from fvlib.files.digests import digest
from fvlib.regions.roi import extract_roi, lies_vertically
from fvlib.regions.stack import Regions

TILE, RUN = 192, 24  # images in a tile, and those that a thread takes at a time
ORIENTATION_VOTES = 9


def extract_regions(
    compute: Compute,
    data: Dataset,
    samples: Sequence[Sample],
    shape: Shape,
    roi: str,
    unrolled: bool = False,
    require_any: bool = True,
    vertical: bool | None = None,
) -> Regions:
    """Read each of `samples` and extract its region, holding only one raw image a thread."""
    vertical = mostly_vertical(compute, data) if vertical is None else vertical
    runs = spans(len(samples), TILE)
    options = shape, roi, data.cropped, vertical, unrolled
    work = ((samples[run], _files_in_reach(samples[run]), *options) for run in runs)
    tiles = list(tile_map(compute, _regions, work, len(runs), "regions"))
    log = [row for tile in tiles for row in json.loads(tile["log"].tobytes())]
    reasons, digests = zip(*log, strict=True)
    if require_any and all(reasons):
        raise InputError(f"no image gave a finger region; {samples[0].name}: {reasons[0]}")
    images, masks, certainty = (
        np.concatenate([tile[name] for tile in tiles]) for name in ("images", "masks", "certainty")
    )
    return Regions(tuple(samples), images, masks, reasons, digests, certainty, unrolled, compute)


def mostly_vertical(compute: Compute, data: Dataset) -> bool:
    """One decision for the whole set: an image turned differently from the rest could never match."""
    voters = [data.samples[span.start] for span in spans(len(data), len(data), ORIENTATION_VOTES)]
    return bool(remember(compute, _vote, voters, data.cropped))


def _vote(samples: Sequence[Sample], cropped: bool) -> np.ndarray:
    votes = 0
    for sample in samples:
        try:
            votes += 1 if lies_vertically(sample.read(), cropped) else -1
        except AcquisitionError:
            continue
    return np.array(votes > 0)


def _files_in_reach(samples: Sequence[Sample]) -> list[int]:
    """The size of each of the samples' files, or −1 where there is none."""
    return list(map(file_size, files_of(samples)))


def _regions(
    samples: Sequence[Sample],
    sizes: list[int],
    shape: Shape,
    roi: str,
    cropped: bool,
    vertical: bool,
    unrolled: bool,
) -> Arrays:
    # A worker that cannot see the files would count them as failures to acquire.
    if sizes != _files_in_reach(samples):
        raise InputError(
            f"the files near {samples[0].name} have changed, or a worker sees others; "
            "give every worker the images under the same path"
        )
    images, masks = np.zeros((len(samples), *shape), np.float32), np.zeros((len(samples), *shape), bool)
    certainty = np.zeros(len(samples))

    def extract(index: int) -> tuple[str, str]:
        pixels = ""
        try:
            image = samples[index].read()
            pixels, mask = digest(image), samples[index].read_mask()
            region = extract_roi(
                image, shape, roi, mask=mask, cropped=cropped, vertical=vertical, unrolled=unrolled
            )
        except AcquisitionError as error:
            return str(error), pixels
        images[index], masks[index], certainty[index] = region.image, region.mask, region.certainty
        return "", pixels

    # Neighbours stay on one thread, because synthetic images of one finger share its pattern.
    runs = [range(len(samples))[run] for run in spans(len(samples), RUN, thread_count())]
    log = json.dumps([row for rows in thread_map(lambda run: list(map(extract, run)), runs) for row in rows])
    text = np.frombuffer(log.encode(), np.uint8)
    return {"images": images, "masks": masks, "certainty": certainty, "log": text}
