"""The methods, settings and trained models that a command's options name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fvlib.compute.place import Compute
from fvlib.errors import InputError
from fvlib.learning.model import Model, Provenance, load_model
from fvlib.methods.method import Method
from fvlib.methods.qin2019 import LEARNED
from fvlib.methods.table import DEFAULT_CODE, DEFAULT_METHOD, get_method, paper_of
from fvlib.settings import Settings, make_settings
from fvlib.stages import Study, load_study


@dataclass(frozen=True)
class Choice:
    methods: list[Method]
    paper: int | None
    profile: str
    settings: Settings
    compute: Compute
    notes: list[str]  # for standard error, once every option has passed its check
    model_folder: Path | None = None
    model: Model | None = None
    provenance: Provenance | None = None

    def given_model(self, method: Method) -> Model | None:
        return self.model if method.name in LEARNED else None

    def trains(self, method: Method) -> bool:
        return bool(method.fit) and self.given_model(method) is None

    def describe(self, method: Method) -> dict[str, Any]:
        """The settings that a result depends on."""
        training = {"profile": self.profile, "seed": self.settings.seed}
        return {
            "paper": paper_of(method.name, self.paper),
            "shape": list(method.shape),
            "matcher": method.matcher.name,
            "max_shift": list(method.matcher.max_shift),
            "roi": self.settings.roi,
        } | ({"model": str(self.model_folder)} if self.given_model(method) else training)


def choose(
    names: Sequence[str],
    paper: int | None,
    profile: str,
    model_folder: Path | None,
    changes: Mapping[str, object],
    compute: Compute,
) -> Choice:
    model, provenance = load_model(model_folder) if model_folder else (None, None)
    if provenance:
        if changes.get("roi") not in (None, provenance.roi):
            raise InputError(f"the model was trained on {provenance.roi} regions; leave --roi out")
        changes = {**changes, "roi": provenance.roi}
    settings = make_settings(profile, **changes)
    default, why_default = default_method(settings.matcher, paper)
    methods = [get_method(name, settings, paper) for name in dict.fromkeys(names or [default])]
    if model and not any(method.name in LEARNED for method in methods):
        raise InputError("--model holds trained networks; add --method scnn-lstm or --method cnn")
    notes = [] if names else [f"Using {default}, {why_default}."]
    if unmoved := [method.name for method in methods if settings.matcher not in ("", method.matcher.name)]:
        notes.append(
            f"The {settings.matcher} matcher does not apply to {', '.join(unmoved)}, which keep their own."
        )
    if compute.matching_device and (stay := [m.name for m in methods if not m.matcher.on_device]):
        notes.append(f"Matching stays on the processor for {', '.join(stay)}.")
    return Choice(methods, paper, profile, settings, compute, notes, model_folder, model, provenance)


def command_study(dataset: str, settings: Settings, compute: Compute) -> Study:
    """The settings size the synthetic set; real data is always used whole."""
    study = load_study(dataset, settings, compute, whole=dataset != "synthetic")
    if study.data.retinas:
        raise InputError(f"{study.data.name} holds retinas, not fingers; run fvlib reproduce --dataset chase")
    return study


def pipeline(result: Mapping[str, Any]) -> str:
    """A few words from `Choice.describe`."""
    shifts = " at ±{}/±{}".format(*result["max_shift"]) if result["max_shift"] else ""
    return (
        f"{result['paper'] or ('yours' if ':' in result['method'] else 'fvlib')}, {result['matcher']}{shifts}"
    )


def default_method(matcher: str, paper: int | None) -> tuple[str, str]:
    if paper == 2013:
        return "maximum-curvature", "the 2013 paper's most accurate feature on the tuning fingers"
    if matcher or paper:
        return DEFAULT_CODE, "the most accurate binary code that needs no training"
    return DEFAULT_METHOD, "the most accurate method that needs no training"
