"""The methods, settings and trained models that a command's options name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fvlib.compute.place import Compute
from fvlib.data.dataset import Dataset
from fvlib.data.loading import dataset_path
from fvlib.errors import AcquisitionError, InputError
from fvlib.galleries.file import is_gallery
from fvlib.learning.model import SHIPPED, Provenance, is_shipped
from fvlib.methods.acquisition import check_roi, is_own_roi
from fvlib.methods.fused import with_trained_parts
from fvlib.methods.method import Method
from fvlib.methods.stored import model_for
from fvlib.methods.table import DEFAULT_CODE, DEFAULT_METHOD, Named, get_method
from fvlib.methods.user_code import name_of
from fvlib.regions.as_given import AS_GIVEN
from fvlib.settings import Settings, default_profile, make_settings
from fvlib.stages import Study, load_study

Source = str | Path | Dataset


@dataclass(frozen=True)
class Choice:
    methods: list[Method]
    paper: int | None
    profile: str
    settings: Settings
    compute: Compute
    notes: list[str]  # for standard error, once every option has passed its check
    model_folder: Path | None = None
    model: Any = None  # the first of `models`, for a command that has one method
    provenance: Provenance | None = None
    models: dict[str, Any] = field(default_factory=dict)  # by the method's name
    provenances: dict[str, Provenance] = field(default_factory=dict)  # also of a fusion's given network

    @property
    def seen(self) -> list[Provenance]:
        return list(self.provenances.values())

    def given_model(self, method: Method) -> Any:
        return self.models.get(method.name, self.model if method.network and not self.models else None)

    def trains(self, method: Method) -> bool:
        return bool(method.fit) and self.given_model(method) is None

    def describe(self, method: Method) -> dict[str, Any]:
        """The settings that a result depends on."""
        training = {"profile": self.profile, "seed": self.settings.seed}
        return {
            "paper": method.paper,
            "own": method.own,
            "shape": list(method.shape),
            "matcher": method.matcher.name,
            "max_shift": list(method.matcher.max_shift),
            "roi": name_of(method.roi or self.settings.roi),
        } | (training if self.given_model(method) is None else {"model": str(self.model_folder)})


def choose(
    names: Sequence[Named],
    paper: int | None,
    profile: str,
    model_folder: Path | None,
    changes: Mapping[str, object],
    compute: Compute,
    may_train: bool = False,
) -> Choice:
    """For a command that may not train, a network with no `model_folder` takes the shipped model."""
    settings = make_settings(profile, **changes)
    check_roi(settings.roi)
    default, why_default = default_method(settings.matcher, paper)
    distinct = {name if isinstance(name, str) else id(name): name for name in names or [default]}
    methods = [get_method(name, settings, paper) for name in distinct.values()]
    if twice := [name for name, count in Counter(method.name for method in methods).items() if count > 1]:
        raise InputError(f"two methods are called {twice[0]!r}; give each OwnMethod a name of its own")
    notes = [] if names else [f"Using {default}, {why_default}."]
    parts = [part for method in methods for part in method.parts or [method]]
    if unmoved := [part.name for part in parts if settings.matcher not in ("", part.matcher.name)]:
        notes.append(
            f"The {settings.matcher} matcher does not apply to {', '.join(unmoved)}, which keep their own."
        )
    if compute.matching_device and (stay := [m.name for m in parts if not m.matcher.on_device]):
        notes.append(f"Matching stays on the processor for {', '.join(stay)}.")
    if model_folder is None and not may_train and any(method.network for method in methods):
        model_folder = Path(SHIPPED)
    choice = Choice(methods, paper, profile, settings, compute, notes, model_folder)
    return choice if model_folder is None else _with_models(choice, model_folder, changes.get("roi"))


def _with_models(choice: Choice, folder: Path, named_roi: object) -> Choice:
    """Each method's own stored model, else the folder's networks."""
    methods, models, provenances = [], {}, {}
    for method in choice.methods:
        if found := model_for(method, folder):
            models[method.name], provenances[method.name] = found
        elif given := {n: each for n, part in enumerate(method.parts) if (each := model_for(part, folder))}:
            parts = [given[n][0] if n in given else None for n in range(len(method.parts))]
            method = with_trained_parts(method, parts, choice.settings.seed)
            pictures = [picture for _, seen in given.values() for picture in seen.pictures]
            provenances[method.name] = replace(next(iter(given.values()))[1], pictures=pictures)
        methods.append(method)
    if not provenances:
        raise InputError(
            f"{folder} has no model for {', '.join(method.name for method in methods)}; "
            "add --method scnn-lstm or --method cnn, or name a method as it was saved"
        )
    settings, notes, first = choice.settings, choice.notes, next(iter(provenances.values()))
    if is_shipped(folder):
        notes = [*notes, "Using the shipped networks, which were trained on synthetic fingers."]
    else:
        settings = replace(settings, roi=_trained_roi({each.roi for each in provenances.values()}, named_roi))
    choice = replace(choice, methods=methods, settings=settings, notes=notes, provenances=provenances)
    return replace(choice, model=next(iter(models.values()), None), provenance=first, models=models)


def _trained_roi(rois: set[str], named: object) -> str:
    """A stored file must not choose code to be run, so a user's own region is named again."""
    roi, *others = sorted(rois)
    if others:
        raise InputError(f"the models were trained on {roi} and on {others[0]} regions; score them apart")
    if named != roi and (named is not None or is_own_roi(roi)):
        remedy = f"give --roi {roi}" if is_own_roi(roi) else "leave --roi out"
        raise InputError(f"the model was trained on {roi} regions; {remedy}")
    return roi


def profile_for(profile: str | None, sources: Sequence[Source]) -> str:
    is_synthetic = (each.synthetic if isinstance(each, Dataset) else each == "synthetic" for each in sources)
    return profile or default_profile(all(is_synthetic))


def command_study(dataset: Source, settings: Settings, compute: Compute) -> Study:
    """The settings size the synthetic set; real data is always used whole."""
    if isinstance(dataset, Dataset):
        study = Study(replace(dataset, cropped=dataset.cropped or settings.cropped), settings, compute)
    elif is_gallery(dataset_path(dataset)):
        raise InputError(f"{dataset} is a gallery, which holds no images; use it with verify or identify")
    else:
        study = load_study(dataset, settings, compute, whole=dataset != "synthetic")
    if study.data.retinas:
        raise InputError(f"{study.data.name} holds retinas, not fingers; run fvlib reproduce --dataset chase")
    return study


def methods_for(choice: Choice, data: Dataset) -> list[Method]:
    """A method that takes the images as they are gets their size, which is that of the first."""
    as_given = [(method.roi or choice.settings.roi) == AS_GIVEN for method in choice.methods]
    for sample in data.samples if any(as_given) else ():
        with suppress(AcquisitionError):
            rows, columns = sample.read().shape
            each = zip(choice.methods, as_given, strict=True)
            return [method.sized((rows, columns)) if is_given else method for method, is_given in each]
    return choice.methods


def pipeline(result: Mapping[str, Any]) -> str:
    """A few words from `Choice.describe`."""
    shifts = " at ±{}/±{}".format(*result["max_shift"]) if result["max_shift"] else ""
    return f"{result['paper'] or ('yours' if result.get('own') else 'fvlib')}, {result['matcher']}{shifts}"


def default_method(matcher: str, paper: int | None) -> tuple[str, str]:
    if paper == 2013:
        return "maximum-curvature", "the 2013 paper's most accurate feature on the tuning fingers"
    if matcher or paper:
        return DEFAULT_CODE, "the most accurate binary code that needs no training"
    return DEFAULT_METHOD, "the most accurate method that needs no training"
