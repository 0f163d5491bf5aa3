"""How a gallery makes its templates: the method, its settings and its model, which all stay with it."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fvlib import stages
from fvlib.arrays import Arrays, FloatArray, as_grey
from fvlib.compute.place import LOCAL, Compute
from fvlib.data.dataset import Dataset, Sample, printable
from fvlib.data.loading import synthetic_dataset
from fvlib.errors import InputError
from fvlib.learning.model import SHIPPED, is_shipped
from fvlib.methods.acquisition import check_roi, extract_regions, is_own_roi, mostly_vertical
from fvlib.methods.method import Method
from fvlib.methods.parameters import split_name
from fvlib.methods.stored import model_for, storage_of
from fvlib.methods.table import LABELS, Named, fused_names, get_method
from fvlib.methods.versions import method_version
from fvlib.regions.as_given import AS_GIVEN
from fvlib.regions.stack import Regions
from fvlib.settings import Settings, make_settings

Image = ArrayLike | str | Path
KEPT_SETTINGS = ("roi", "cropped", "matcher", "max_shift")


@dataclass(frozen=True)
class Recipe:
    """What is stored of an `Encoder`. The last four are set when the first images are enrolled."""

    method: str
    version: str
    paper: int | None
    settings: dict[str, Any]
    image_shape: Sequence[int] = ()
    vertical: bool = False
    region_shape: Sequence[int] = ()
    witness: Sequence[
        float
    ] = ()  # a user's code has no version, so its distances on fixed images stand for one


@dataclass(frozen=True)
class HeldSample(Sample):
    """An image that is in memory."""

    pixels: Any = field(default=None, compare=False, repr=False)

    def read(self) -> FloatArray:
        return self.pixels


def sample_of(image: Image, finger: str = "") -> Sample:
    if isinstance(image, str | Path):
        return Sample(printable(str(image)), Path(os.path.expanduser(image)).absolute(), finger)
    return HeldSample("", Path(), finger, pixels=as_grey(image))


@dataclass
class Encoder:
    """The method is built only when it is needed, so that any gallery opens, and fingers can be removed."""

    recipe: Recipe
    model_arrays: Arrays
    given: Named | None = None  # the method, where the recipe's name would not do

    @cached_property
    def settings(self) -> Settings:
        return make_settings("paper", **{name: self.recipe.settings[name] for name in KEPT_SETTINGS})

    @cached_property
    def method(self) -> Method:
        name = self.recipe.method
        if is_own_roi(self.settings.roi):
            raise InputError(
                f"a gallery takes your own region as a parameter: {name}:roi={self.settings.roi}"
            )
        if self.given is None and not _is_built_in(name):  # a file must not choose code to be run
            raise InputError(
                f"the gallery's method, {name}, is your own code; name it with --method or method="
            )
        method = get_method(self.given or name, self.settings, self.recipe.paper)
        if method.name != name:
            raise InputError(f"the gallery's method is {name}, not {method.name}; enrol again to change it")
        method = method.sized((shape[0], shape[1])) if (shape := self.recipe.region_shape) else method
        witness = self.recipe.witness
        if self.recipe.version != method_version(method) or (
            witness and not np.allclose(witness, self._witness(method), rtol=0.01, atol=1e-5)
        ):
            raise InputError(
                f"another version of {name} made this gallery's templates, which do not match this one's; "
                "enrol the fingers again"
            )
        return method

    @cached_property
    def model(self) -> Any:
        return storage_of(self.method).load(self.model_arrays) if self.method.fit else None

    @cached_property
    def is_usable(self) -> bool:
        """Whether templates can be made and compared. If not, `method` raises the reason."""
        try:
            return bool(self.method)
        except InputError:
            return False

    def fitted_to(self, data: Dataset, compute: Compute) -> Encoder:
        """For the scanner that took these images. One that has its scanner already stays as it is."""
        if self.recipe.image_shape:
            if data.cropped and not self.settings.cropped:
                raise InputError(f"{data.name} holds cropped regions and the gallery does not; use another")
            return self
        settings = self.recipe.settings | {"cropped": data.cropped or self.settings.cropped}
        shape = _first_shape(data)
        as_given = (self.method.roi or self.settings.roi) == AS_GIVEN
        vertical = mostly_vertical(compute, replace(data, cropped=settings["cropped"]))
        recipe = replace(self.recipe, settings=settings, image_shape=shape, vertical=vertical)
        fitted = replace(self, recipe=replace(recipe, region_shape=shape if as_given else ()))
        if not fitted.method.own:
            return fitted
        return replace(fitted, recipe=replace(fitted.recipe, witness=fitted._witness(fitted.method)))

    def _witness(self, method: Method) -> list[float]:
        """Distances among two synthetic fingers' images, with −1 for a failure."""
        data = synthetic_dataset(subjects=1, images=1)
        roi = method.roi or self.settings.roi
        rois = extract_regions(LOCAL, data, data.samples, method.shape, roi, method.unrolled, False, False)
        if all(rois.reasons):
            return [-1.0] * (len(data) - 1)
        model = storage_of(method).load(self.model_arrays) if method.fit else None
        templates = stages.encode(method, rois, model)
        return np.nan_to_num(stages.distances(method, templates, templates)[0, 1:], posinf=-1).tolist()

    def encode(self, data: Dataset, compute: Compute) -> tuple[Regions, stages.Templates]:
        """Images of the enrolled ones' size come from their scanner, and are turned as they were."""
        data, method = replace(data, cropped=self.settings.cropped), self.method
        alike = _first_shape(data) == tuple(self.recipe.image_shape)
        vertical = self.recipe.vertical if alike else None
        roi = method.roi or self.settings.roi
        rois = extract_regions(
            compute, data, data.samples, method.shape, roi, method.unrolled, False, vertical
        )
        if all(rois.reasons):
            return rois, stages.Templates(rois.samples, None, rois.reasons)
        return rois, stages.encode(method, rois, self.model)


def new_encoder(name: Named, paper: int | None, model: str | Path | None, changes: dict[str, Any]) -> Encoder:
    """A network with no `model` takes the shipped one."""
    if unknown := set(changes) - set(KEPT_SETTINGS):
        raise InputError(
            f"a gallery has no setting {unknown.pop()!r}; choose from {', '.join(KEPT_SETTINGS)}"
        )
    settings = make_settings("paper", **changes)
    check_roi(settings.roi)
    method, arrays = get_method(name, settings, paper), {}
    if method.fit:
        folder = Path(model or SHIPPED)
        if not (found := model_for(method, folder)):
            raise InputError(
                f"{method.name} must be trained; give the --model that evaluate has saved for it"
            )
        arrays = storage_of(method).save(found[0])
        if not is_shipped(folder):
            if changes.get("roi") not in (None, found[1].roi):
                raise InputError(f"the model was trained on {found[1].roi} regions; leave roi out")
            settings = settings if method.roi else replace(settings, roi=found[1].roi)
    elif model:
        raise InputError(f"{method.name} takes no model; leave that out")
    kept = {key: asdict(settings)[key] for key in KEPT_SETTINGS}
    return Encoder(Recipe(method.name, method_version(method), paper, kept), arrays, name)


def _is_built_in(name: str) -> bool:
    parts = map(split_name, fused_names(name)[0])
    return all(base in LABELS and ":" not in "".join(given.values()) for base, given in parts)


def _first_shape(data: Dataset) -> tuple[int, ...]:
    for sample in data.samples:
        try:
            return sample.read().shape
        except InputError:  # which the sample's own failure reports
            continue
    return ()
