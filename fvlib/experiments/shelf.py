"""A dataset's regions, each found once however many methods and folds take it."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

from fvlib.arrays import Shape
from fvlib.cache import default_compute
from fvlib.data.splits import Samples
from fvlib.learning.model import Provenance
from fvlib.methods.acquisition import FoundRegions, extract_regions
from fvlib.methods.method import Method, Roi
from fvlib.stages import Study


class Shelf:
    """With `whole`, the first call for a kind of region finds that of every sample."""

    def __init__(self, study: Study, whole: bool = False) -> None:
        self.study, self.whole = study, whole
        self._found: dict[tuple[Shape, Roi, bool], list[FoundRegions]] = defaultdict(list)

    def regions(self, method: Method, samples: Samples) -> FoundRegions:
        return self._find(samples, method.shape, method.roi or self.study.settings.roi, method.unrolled)

    def provenance(self, method: Method, *parts: Samples) -> Provenance:
        """What a model has seen that was fitted to these."""
        pictures = [pixels for part in parts for pixels in self.regions(method, part).pictures]
        return Provenance(self.study.data.name, self.study.settings.roi, pictures)

    def _find(self, samples: Samples, shape: Shape, roi: Roi, unrolled: bool) -> FoundRegions:
        kept, wanted = self._found[(shape[0], shape[1]), roi, unrolled], set(samples)
        found = next((each for each in kept if wanted.issubset(each.samples)), None)
        if found is None:
            data, compute = self.study.data, self.study.compute or default_compute()
            found = extract_regions(
                compute, data, data.samples if self.whole else samples, shape, roi, unrolled
            )
            kept.append(found := replace(found, find=self._find, usual_roi=self.study.settings.roi))
        return found if len(found) == len(samples) else cast(FoundRegions, found.of_samples(samples))
