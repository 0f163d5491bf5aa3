"""`fvlib enrol`, `verify` and `remove`, and `identify` on a stored gallery."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from fvlib.commands.choice import command_study, default_method, profile_for
from fvlib.commands.outputs import check_output
from fvlib.compute.place import Compute
from fvlib.compute.progress import tell
from fvlib.data.dataset import Dataset, Sample, printable
from fvlib.data.labels.trees import read_tree
from fvlib.data.loading import dataset_name, dataset_path
from fvlib.errors import InputError
from fvlib.files.privacy import hide_from_git
from fvlib.galleries.file import check_place, is_gallery, require_gallery
from fvlib.galleries.gallery import USUAL_FAR, Candidate, Gallery
from fvlib.galleries.threshold import strangers_needed
from fvlib.methods.scanner_faults import scanner_notes
from fvlib.settings import make_settings

Result = dict[str, Any]


def enrol(
    dataset: str,
    out: Path,
    add: bool,
    method: str | None,
    far: float | None,
    pattern: str | None,
    finger: str | None,
    options: Mapping[str, Any],
    compute: Compute,
) -> Result:
    """`options` are the gallery's other keywords. A gallery that is added to keeps its own."""
    check_place(out)
    check_output(out, [])
    with _locked(out):
        if not is_gallery(out):
            name = method or default_method(options["matcher"], options["paper"])[0]
            gallery = Gallery(name, far=USUAL_FAR if far is None else far, compute=compute, **options)
        elif add:
            gallery = opened(out, method, options, compute)
            gallery.far = gallery.far if far is None else far
        else:
            raise InputError(
                f"{out} is a gallery already; give --add to enrol more in it, or delete it first"
            )
        settings = make_settings(profile_for(None, [dataset]), cropped=options["cropped"], pattern=pattern)
        data = command_study(
            dataset if finger is None else _one_finger(dataset, finger), settings, compute
        ).data
        before = len(gallery.enrolled.entries)
        if before and gallery.encoder.settings.cropped and not data.cropped:
            raise InputError(
                f"{out} holds cropped regions; give --cropped if these are, or use another gallery"
            )
        known = [finger for finger in data.fingers if finger in gallery]
        tell(*data.notes, *scanner_notes(data))
        failures = gallery.enrol_dataset(data)
        if len(failures) == len(data):
            raise InputError("no image gave a template; {}: {}".format(*next(iter(failures.items()))))
        tell(*(f"Failed: {name}: {why}" for name, why in failures.items()))
        tell(f"Enrolled already, and now added to: {', '.join(known)}" * bool(known))
        missing = [finger for finger in data.fingers if finger not in gallery]
        tell(f"Not enrolled, since no image gave a template: {', '.join(missing)}" * bool(missing))
        gallery.save(out)
    for first, second in gallery.alike:
        tell(f"{first} and {second} look like one finger, which makes the threshold too strict. Remove one.")
    added = {"added": len(gallery.enrolled.entries) - before, "failed": len(failures), "failures": failures}
    return _contents(gallery, out) | added


def remove(path: Path, fingers: list[str], method: str | None) -> Result:
    require_gallery(path)
    check_output(path, [])
    with _locked(path):
        gallery = Gallery.load(path, method)
        for finger in dict.fromkeys(fingers):
            gallery.remove(finger)
        gallery.save(path)
    return _contents(gallery, path) | {"removed": list(dict.fromkeys(fingers))}


def verify(probe: Path, gallery: Gallery, path: Path, finger: str) -> Result:
    found = gallery.verify(finger, probe)
    return _contents(gallery, path) | _of_probe(found) | _listed(found) | {"match": found.match}


def identify(probe: Path, gallery: Gallery, path: Path, top: int) -> Result:
    """`finger` is the answer, or None for no one."""
    if not (found := gallery.identify(probe, top)):
        raise InputError(f"{path} holds no finger; enrol some with --add")
    candidates = [{"rank": rank} | _listed(each) for rank, each in enumerate(found, start=1)]
    answer = {"match": found[0].match, "finger": found[0].finger if found[0].match else None}
    return _contents(gallery, path) | _of_probe(found[0]) | answer | {"candidates": candidates}


def opened(path: Path, method: str | None, options: Mapping[str, Any], compute: Compute) -> Gallery:
    """An option may repeat one of the gallery's settings, but not change it."""
    gallery = Gallery.load(path, method, compute)
    stored = gallery.encoder.recipe.settings | {"paper": gallery.encoder.recipe.paper}
    for name, value in options.items():
        if value and (list(value) if isinstance(value, tuple) else value) != stored.get(name):
            raise InputError(f"{path} keeps its own settings; leave out --{name.replace('_', '-')}")
    return gallery


def contents_summary(result: Result) -> str:
    heading = "{gallery} holds {templates} templates of {finger_count} fingers, by {method}.".format(**result)
    if result["threshold"] is None:
        return f"{heading}\n{no_threshold(result)}"
    return f"{heading}\nThe threshold is {result['threshold']:.4f}, for a FAR of {result['far_percent']:g}%."


def verification_summary(result: Result) -> str:
    distance = "Distance {distance:.4f} from {finger}, by {method}.".format(**result)
    if result["match"] is None:
        return f"{distance}\n{no_threshold(result)}"
    decision = "Match" if result["match"] else "No match"
    limit = "at the threshold {threshold:.4f}, for a FAR of {far_percent:g}%.".format(**result)
    return f"{distance}\n{decision} {limit}"


def answer_summary(result: Result) -> str:
    if result["match"] is None:
        return f"Some finger is always nearest. {no_threshold(result)}"
    limit = "at the search's threshold {threshold:.4f}, for a FAR of {far_percent:g}%.".format(**result)
    return f"{'It is ' + result['finger'] if result['match'] else 'It is no one in the gallery'}, {limit}"


def no_threshold(result: Result) -> str:
    far = result["far_percent"]
    if result["strangers"] >= strangers_needed(far / 100):
        return "Its threshold needs the method as it was when the fingers were enrolled."
    return (
        f"No decision: a FAR of {far:g}% needs {strangers_needed(far / 100):,} comparisons of strangers, and "
        f"the gallery has {result['strangers']:,}. Enrol more, or with a higher --far."
    )


def _one_finger(source: str, finger: str) -> Dataset:
    """An image, or all of a folder's."""
    path = dataset_path(source)
    files = [path] if path.is_file() else list(read_tree(path).images.values()) if path.is_dir() else []
    if not files or not finger.strip():
        raise InputError(
            f"--finger takes a name, and an image or a folder of images; got {finger!r} and {source}"
        )
    return Dataset(
        dataset_name(source), "image", tuple(Sample(printable(file.name), file, finger) for file in files)
    )


def _contents(gallery: Gallery, path: Path) -> Result:
    recipe = gallery.encoder.recipe
    return {
        "gallery": str(path),
        "method": recipe.method,
        "method_version": recipe.version,
        "finger_count": len(gallery),
        "templates": len(gallery.enrolled.entries),
        "strangers": gallery.strangers,
        "far_percent": 100 * gallery.far,
        "threshold": gallery.threshold,
    }


def _of_probe(found: Candidate) -> Result:
    value, reason = found.quality.value, found.quality.reason
    tell(f"The probe is poor ({reason}), with a quality of {value:.2f}." * bool(reason))
    return {"threshold": found.threshold, "quality": value, "quality_reason": reason}


def _listed(found: Candidate) -> Result:
    return {"finger": found.finger, "distance": found.distance, "image": found.image}


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Of two commands that change one gallery, the second waits, or the first one's change would be lost."""
    hide_from_git(lock := path.resolve().with_name(f".{path.resolve().name}.lock"))
    with FileLock(lock):
        yield
