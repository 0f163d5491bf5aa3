"""The regions of many samples, with a record of those that failed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fvlib.arrays import BoolArray, FloatArray
from fvlib.compute.place import LOCAL, Compute
from fvlib.data.dataset import Sample, shows_any
from fvlib.regions.quality import Quality


@dataclass(frozen=True)
class Regions:
    """One region for each sample. A failed sample keeps its place, with an empty mask and a reason."""

    samples: tuple[Sample, ...]
    images: FloatArray
    masks: BoolArray
    reasons: tuple[str, ...]
    digests: tuple[str, ...]  # of the raw pixels; empty where the file could not be read
    certainty: FloatArray  # of each outline, from 0 to 1
    unrolled: bool = False
    compute: Compute = LOCAL  # where further work on them runs: their study's
    qualities: tuple[Quality, ...] = ()  # of each capture, where they were judged

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, indices: Sequence[int]) -> Regions:
        kept = list(indices)
        return replace(
            self,
            samples=tuple(self.samples[i] for i in kept),
            images=self.images[kept],
            masks=self.masks[kept],
            reasons=tuple(self.reasons[i] for i in kept),
            digests=tuple(self.digests[i] for i in kept),
            certainty=self.certainty[kept],
            qualities=self.qualities and tuple(self.qualities[i] for i in kept),
        )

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
    def pictures(self) -> list[str]:
        """The digests of all that these show: their own pixels and, if exported, those they came from."""
        return list(filter(None, (*self.digests, *(sample.source_digest for sample in self.samples))))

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
