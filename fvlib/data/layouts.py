"""Recognising a database from the paths of its images."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from fvlib.data.dataset import Dataset, Sample, fingers_of, in_order, printable, visits
from fvlib.data.images import SUFFIXES
from fvlib.data.known_layouts import LAYOUTS, Layout
from fvlib.data.retinas import load_retinas
from fvlib.errors import InputError

WHOLE_DATABASE = 400  # images that fit a layout: too many for chance, whatever else the tree holds
SESSION_FOLDER = re.compile(r"session[ _-]?0*(\d+)|(\d+)(?:st|nd|rd|th)[ _-]?session", re.IGNORECASE)
SPLIT_FOLDER = re.compile(
    r"/(train(ing)?|val(id(ation)?)?|test(ing)?|gallery|enroll?|probes?)(?=/)", re.IGNORECASE
)


def load_folder(folder: Path) -> Dataset:
    """The first known layout that `folder` holds, else one finger a folder."""
    files = {printable(path.relative_to(folder).as_posix()): path for path in _image_files(folder)}
    if not files:
        raise InputError(f"no images ({' '.join(sorted(SUFFIXES))}) under {folder}; check the path")
    if retinas := load_retinas(files):
        return retinas
    for layout in LAYOUTS:
        if samples := _known_samples(layout, files):
            return _known_dataset(layout, samples, len(files))
    samples = [sample for name, path in files.items() if (sample := _folder_sample(name, path)).finger]
    if len(fingers_of(samples)) < 2 or 2 * len(samples) < len(files):
        seen = list(files)[:: max(1, len(files) // 3)][:3]
        raise InputError(
            f"cannot tell the fingers apart in {folder}: its {len(files)} images, such as {', '.join(seen)}, "
            "fit no known layout. Put each finger in a folder of its own, or give a manifest: a CSV file "
            f"there, with the header 'path,finger' and a row such as '{seen[0]},finger-1' for each image"
        )
    _refuse_split_folders(fingers := fingers_of(samples))
    notes = _left_out(len(files) - len(samples), "are in no finger's folder")
    if any("/" in finger for finger in fingers):
        notes += (
            f"Each folder is a finger: {fingers[0]!r}, {fingers[1]!r} and so on. "
            "If one level is the session, name its folders session1 and session2.",
        )
    return Dataset(folder.name, "folders", in_order(samples), notes=notes)


def _image_files(folder: Path) -> Iterator[Path]:
    def wanted(name: str) -> bool:
        return not name.startswith(".") and name != "__MACOSX"

    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())  # a link back into the tree must not repeat it
        if "run.json" in names and b'"dataset_digest"' in Path(parent, "run.json").read_bytes():
            folders[:] = set(folders) - {"figures", "samples"}  # a run's own pictures are no fingers
        folders[:] = sorted(n for n in folders if wanted(n) and Path(parent, n).resolve() not in seen)
        yield from (
            Path(parent, n) for n in sorted(names) if wanted(n) and Path(n).suffix.lower() in SUFFIXES
        )


def _known_dataset(layout: Layout, samples: list[Sample], images: int) -> Dataset:
    notes = _left_out(images - len(samples), f"are not finger-vein samples of {layout.name}")
    one_form = _one_form(layout, samples)
    notes += _left_out(len(samples) - len(one_form), "are cropped copies of the raw ones")
    _refuse_copies(one_form)
    kept = _two_session_fingers(one_form) if layout.name == "hkpu" else one_form
    notes += _left_out(len(one_form) - len(kept), "show fingers with one session only, as in the paper")
    return Dataset(layout.name, layout.name, in_order(kept), layout.is_cropped(kept[0]), notes)


def _one_form(layout: Layout, samples: list[Sample]) -> list[Sample]:
    """Where the tree holds the captures both raw and cropped, the raw ones."""
    return [sample for sample in samples if not layout.is_cropped(sample)] or samples


def _known_samples(layout: Layout, files: dict[str, Path]) -> list[Sample]:
    samples = [sample for name, path in files.items() if (sample := layout.sample(name, path))]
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


def _refuse_split_folders(fingers: list[str]) -> None:
    """train/001 and test/001 may be one finger, which would then be its own impostor and its own test."""
    seen: dict[str, str] = {}
    for finger in fingers:
        first = seen.setdefault(SPLIT_FOLDER.sub("", f"/{finger}/"), finger)
        if first != finger:
            raise InputError(
                f"{first} and {finger} may be one finger or two; "
                "say which in a CSV manifest with columns path and finger"
            )


def _two_session_fingers(samples: list[Sample]) -> list[Sample]:
    both = [sessions for sessions in visits(samples) if len(sessions) == 2]
    return [sample for sessions in both for images in sessions.values() for sample in images] or samples


def _folder_sample(name: str, path: Path) -> Sample:
    """The finger is the image's folder, less any level that names a session."""
    finger, session = [], "1"
    for part in name.split("/")[:-1]:
        if match := SESSION_FOLDER.fullmatch(part):
            session = match[1] or match[2]
        else:
            finger.append(part)
    return Sample(name, path, "/".join(finger), session)


def _left_out(count: int, reason: str) -> tuple[str, ...]:
    return (f"Left out {count} images that {reason}.",) if count else ()
