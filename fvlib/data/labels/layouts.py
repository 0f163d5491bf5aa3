"""The labels of a tree's images: by a pattern, a manifest, a known layout, or one finger a folder."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from fvlib.data.dataset import Dataset, Sample, files_of, fingers_of, in_order, visits
from fvlib.data.images import SUFFIXES
from fvlib.data.labels.doubts import doubt
from fvlib.data.labels.known_layouts import LAYOUTS, Layout
from fvlib.data.labels.lists import other_labels, unread_workbooks
from fvlib.data.labels.manifest import MANIFEST_SUFFIXES, is_manifest, load_manifest
from fvlib.data.labels.path_fields import FORMS, SESSION_FOLDER
from fvlib.data.labels.patterns import pattern_samples
from fvlib.data.labels.readings import likely_patterns
from fvlib.data.labels.trees import Tree, read_tree
from fvlib.data.retinas import load_retinas
from fvlib.errors import InputError

WHOLE_DATABASE = 400  # images that fit a layout: too many for chance, whatever else the tree holds
DERIVED_NAME = re.compile(rf"(?<![a-z])({FORMS})(?![a-z])[^/]*$", re.IGNORECASE)
PLOTS = re.compile(r"(^|/)(plots?|figures?|figs|results|docs?)/[^/]+$", re.IGNORECASE)


def load_tree(root: Path, pattern: str = "") -> Dataset:
    """`root` is a folder or a zip archive."""
    tree = read_tree(root)
    images, others = tree.images, tree.other_pictures
    if not images:
        unread = f", only such as {others[0]}" if others else ""
        raise InputError(f"no images ({' '.join(sorted(SUFFIXES))}) under {root}{unread}; check the path")
    if pattern:
        data = _by_pattern(tree.name, images, pattern)
    else:
        data = _by_manifest(tree) or load_retinas(images) or _known(images) or _by_folders(tree)
    return replace(data, left_out=data.left_out | dict.fromkeys(others, "are in a format that is not read"))


def _by_pattern(name: str, files: Mapping[str, Path], pattern: str) -> Dataset:
    if not (samples := pattern_samples(pattern, files)):
        raise InputError(
            f"no image's path fits {pattern!r}; a pattern covers all of one, such as {next(iter(files))!r}"
        )
    left_out = _left_out(files, samples, "do not fit the pattern")
    return Dataset(name, "pattern", in_order(samples), left_out=left_out)


def _by_manifest(tree: Tree) -> Dataset | None:
    found = [name for name, path in tree.near_the_top(MANIFEST_SUFFIXES).items() if is_manifest(path)]
    if len(found) > 1:
        raise InputError(
            f"{tree.name} holds the manifests {found[0]} and {found[1]}; name one, or give --pattern"
        )
    if not found:
        return None
    data = load_manifest(tree.files[found[0]])
    listed = set(files_of(data.samples))
    unlisted = [name for name, path in tree.images.items() if path.resolve() not in listed]
    notes = (f"The labels are from {found[0]}.", *data.notes)
    return replace(
        data,
        name=tree.name,
        manifest=tree.files[found[0]],
        notes=notes,
        left_out=dict.fromkeys(unlisted, "the manifest does not list"),
    )


def _captures(files: Mapping[str, Path]) -> Mapping[str, Path]:
    """Less plots, and less the masks and crops that lie beside other images."""
    plain_folders = {path.parent for name, path in files.items() if not DERIVED_NAME.search(name)}
    captures = {}
    for name, path in files.items():
        is_derived = DERIVED_NAME.search(name) and path.parent in plain_folders
        if not PLOTS.search(name) and not is_derived:
            captures[name] = path
    return captures or files


def _by_folders(tree: Tree) -> Dataset:
    name, files = tree.name, tree.images
    captures = _captures(files)
    labelled = [_folder_sample(image, path) for image, path in captures.items()]
    samples = [sample for sample in labelled if sample.finger]
    fingers = fingers_of(samples)
    if len(fingers) < 2 or 2 * len(samples) < len(captures):
        seen = list(files)[:: max(1, len(files) // 3)][:3]
        reason = f"its {len(files)} images, such as {', '.join(seen)}, fit no known layout"
    else:
        reason = doubt(samples) or other_labels(tree, samples)
    if reason:
        patterns = ", or ".join(likely_patterns(captures)) or "each finger a folder of its own"
        raise InputError(
            f"cannot tell the fingers apart in {name}: {reason}. Give {patterns}. "
            "Or add a manifest: a CSV file there, with the header 'path,finger' and a row such as "
            f"'{next(iter(files))},finger-1' for each image"
        )
    left_out = _left_out(captures, samples, "are in no finger's folder")
    left_out |= {name: "are named as masks, crops or plots" for name in files if name not in captures}
    notes = unread_workbooks(tree)
    if any("/" in finger for finger in fingers):
        notes += (f"Each folder is a finger: {fingers[0]!r}, {fingers[1]!r} and so on.",)
    return Dataset(name, "folders", in_order(samples), notes=notes, left_out=left_out)


def _known(files: Mapping[str, Path]) -> Dataset | None:
    for layout in LAYOUTS:
        if samples := _known_samples(layout, files):
            one_form = _one_form(layout, samples)
            _refuse_copies(one_form)
            kept = _two_session_fingers(one_form) if layout.name == "hkpu" else one_form
            left_out = _left_out(files, samples, f"are not finger-vein samples of {layout.name}")
            left_out |= _left_out(_names(samples), one_form, "are cropped copies of the raw ones")
            left_out |= _left_out(
                _names(one_form), kept, "show fingers with one session only, as in the paper"
            )
            return Dataset(
                layout.name, layout.name, in_order(kept), layout.is_cropped(kept[0]), left_out=left_out
            )
    return None


def _one_form(layout: Layout, samples: list[Sample]) -> list[Sample]:
    """Where the tree holds the captures both raw and cropped, the raw ones."""
    return [sample for sample in samples if not layout.is_cropped(sample)] or samples


def _known_samples(layout: Layout, files: Mapping[str, Path]) -> list[Sample]:
    matches = [layout.sample(name, path) for name, path in files.items()]
    samples = [sample for sample in matches if sample is not None]
    if layout.flat:
        folders = {files[sample.name].parent for sample in samples}
        if len(folders) != 1 or len(fingers_of(samples)) < 2 or 2 * len(samples) < len(files):
            return []
    if samples and layout.least_share:
        return samples if _fits_whole(layout, samples, len(files)) else []
    return samples


def _fits_whole(layout: Layout, samples: list[Sample], images: int) -> bool:
    """Whether the tree is this database, and not a user's own with some names like it."""
    enough = len(samples) >= layout.least_share * images
    # Subject 001 under two top folders may be two people, or two sessions.
    roots = sorted({layout.root(sample) for sample in _one_form(layout, samples)})
    if layout.folder_a_finger:
        return enough and len(roots) == 1
    if not enough and len(samples) < WHOLE_DATABASE:
        return False
    if len(roots) > 1:
        raise InputError(
            f"{roots[0]} and {roots[1]} both hold subjects named as in {layout.name}; "
            "name one of them, or list the fingers in a CSV manifest with columns path and finger"
        )
    return True


def _refuse_copies(samples: list[Sample]) -> None:
    """Two forms of one capture would be scored as a genuine pair."""
    seen: dict[tuple[str, ...], str] = {}
    for sample in samples:
        first = seen.setdefault((sample.finger, sample.session, sample.sample), sample.name)
        if first != sample.name:
            raise InputError(f"{first} and {sample.name} are the same capture; name a folder with one copy")


def _two_session_fingers(samples: list[Sample]) -> list[Sample]:
    kept = []
    for sessions in visits(samples):
        if len(sessions) == 2:
            for images in sessions.values():
                kept += images
    return kept or samples


def _folder_sample(name: str, path: Path) -> Sample:
    """The finger is the image's folder, less any level that names a session."""
    finger, session = [], "1"
    for part in name.split("/")[:-1]:
        if match := SESSION_FOLDER.fullmatch(part):
            session = match[1] or match[2]
        else:
            finger.append(part)
    return Sample(name, path, "/".join(finger), session)


def _names(samples: list[Sample]) -> list[str]:
    return [sample.name for sample in samples]


def _left_out(names: Iterable[str], kept: list[Sample], reason: str) -> dict[str, str]:
    taken = set(_names(kept))
    return {name: reason for name in names if name not in taken}
