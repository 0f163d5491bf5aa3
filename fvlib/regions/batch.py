"""The regions of many samples, with a record of those that failed."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fvlib.archives import file_size
from fvlib.arrays import Arrays, BoolArray, FloatArray, Shape
from fvlib.cache import cached, digest
from fvlib.data.dataset import Dataset, Sample, files_of, shows_any
from fvlib.errors import AcquisitionError, InputError
from fvlib.parallel import spans, thread_count, thread_map
from fvlib.regions.roi import extract_roi, lies_vertically
from fvlib.tiles import tile_map

TILE, RUN = 192, 24  # images in a tile, and those that a thread takes at a time
ORIENTATION_VOTES = 9


@dataclass(frozen=True)
class Regions:
    """One region for each sample. A failed sample keeps its place, with an empty mask and a reason."""

    samples: tuple[Sample, ...]
    images: FloatArray
    masks: BoolArray
    reasons: tuple[str, ...]
    digests: tuple[str, ...]  # of the raw pixels; empty where the file could not be read
    certainty: FloatArray  # of each outline, from 0 to 1

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, indices: Sequence[int]) -> Regions:
        samples, reasons, digests = zip(
            *((self.samples[i], self.reasons[i], self.digests[i]) for i in indices), strict=True
        )
        kept = list(indices)
        return Regions(samples, self.images[kept], self.masks[kept], reasons, digests, self.certainty[kept])

    def of_fingers(self, fingers: Sequence[str]) -> Regions:
        return self.take(np.flatnonzero(shows_any(self.samples, fingers)).tolist())

    def of_samples(self, samples: Sequence[Sample]) -> Regions:
        wanted = set(samples)
        return self.take([i for i, sample in enumerate(self.samples) if sample in wanted])

    def acquired(self) -> Regions:
        return self.take([i for i, reason in enumerate(self.reasons) if not reason])

    @property
    def failures(self) -> dict[str, str]:
        return failures(self.samples, self.reasons)

    @property
    def duplicates(self) -> list[list[str]]:
        """The groups of samples that are the same picture, and so flatter the genuine scores."""
        names = defaultdict(list)
        for sample, pixels in zip(self.samples, self.digests, strict=True):
            names[pixels].append(sample.name)
        names.pop("", None)
        return [group for group in names.values() if len(group) > 1]

    @property
    def duplicate_notes(self) -> list[str]:
        return [f"The same picture: {', '.join(group)}" for group in self.duplicates]


def failures(samples: Sequence[Sample], reasons: Sequence[str]) -> dict[str, str]:
    """Why each failed sample did, by name."""
    return {sample.name: why for sample, why in zip(samples, reasons, strict=True) if why}


def extract_regions(
    data: Dataset,
    samples: Sequence[Sample],
    shape: Shape,
    roi: str,
    unrolled: bool = False,
    require_any: bool = True,
    vertical: bool | None = None,
) -> Regions:
    """Read each of `samples` and extract its region, holding only one raw image a thread."""
    vertical = mostly_vertical(data) if vertical is None else vertical
    runs = spans(len(samples), TILE)
    options = shape, roi, data.cropped, vertical, unrolled
    work = ((samples[run], _files_in_reach(samples[run]), *options) for run in runs)
    tiles = list(tile_map(_regions, work, len(runs), "regions"))
    reasons, digests = zip(*(row for tile in tiles for row in json.loads(tile["log"].tobytes())), strict=True)
    if require_any and all(reasons):
        raise InputError(f"no image gave a finger region; {samples[0].name}: {reasons[0]}")
    images, masks, certainty = (
        np.concatenate([tile[name] for tile in tiles]) for name in ("images", "masks", "certainty")
    )
    return Regions(tuple(samples), images, masks, reasons, digests, certainty)


def mostly_vertical(data: Dataset) -> bool:
    """One decision for the whole set: an image turned differently from the rest could never match."""
    voters = [data.samples[span.start] for span in spans(len(data), len(data), ORIENTATION_VOTES)]
    return bool(_vote(voters, data.cropped))


@cached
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
