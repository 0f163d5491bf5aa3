"""Recognising a database from the paths of its images."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fvlib.data.dataset import Dataset, Sample, fingers_of, in_order
from fvlib.data.images import SUFFIXES
from fvlib.errors import InputError


@dataclass(frozen=True)
class Layout:
    """`pattern` matches the end of a path, and names the finger, session, subject and sample in it."""

    name: str
    pattern: str
    exclude: str = r"(?!)"
    cropped: bool = False
    flat: bool = False  # names alone identify it, so it must be one folder that holds little else


LAYOUTS = (
    Layout("nupt", r"session(?P<session>[12])/fingervein/(?P<finger>\d{3})/\d{3}_(?P<sample>\d+)"),
    Layout(
        "hkpu",
        r"(?P<subject>\d+)/f(?P<finger>[12])/(?P<session>[12])/\d+_(?P<sample>\d+)_f[12]_[12]",
        exclude=r"(^|/)(processed|mask|[^/]*texture[^/]*)/",
    ),
    Layout("fvrt", r"f(?P<finger>\d\d)(?P<sample>\d\d)(?=\.bmp)", cropped=True, flat=True),
)
SESSION_FOLDER = re.compile(r"session[ _-]?0*(\d+)|(\d+)(?:st|nd|rd|th)[ _-]?session", re.IGNORECASE)
SPLIT_FOLDER = re.compile(
    r"/(train(ing)?|val(id(ation)?)?|test(ing)?|gallery|enroll?|probes?)(?=/)", re.IGNORECASE
)


def load_folder(folder: Path) -> Dataset:
    """The first known layout that `folder` holds, else one finger a folder."""
    files = {path.relative_to(folder).as_posix(): path for path in _image_files(folder)}
    if not files:
        raise InputError(f"no images ({' '.join(sorted(SUFFIXES))}) under {folder}; check the path")
    for layout in LAYOUTS:
        if samples := _known_samples(layout, files):
            _refuse_copies(samples)
            kept = _two_session_fingers(samples) if layout.name == "hkpu" else samples
            notes = _left_out(len(files) - len(samples), f"are not finger-vein samples of {layout.name}")
            notes += _left_out(
                len(samples) - len(kept), "show fingers with one session only, as in the paper"
            )
            return Dataset(layout.name, layout.name, in_order(kept), layout.cropped, notes)
    samples = [_folder_sample(name, path) for name, path in files.items() if "/" in name]
    if len(fingers_of(samples)) < 2:
        raise InputError(
            f"cannot tell the fingers apart in {folder} (it holds {next(iter(files))!r} and "
            f"{len(files) - 1} more); use one folder a finger, or a CSV manifest with columns path and finger"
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
        folders[:] = sorted(n for n in folders if wanted(n) and Path(parent, n).resolve() not in seen)
        yield from (
            Path(parent, n) for n in sorted(names) if wanted(n) and Path(n).suffix.lower() in SUFFIXES
        )


def _known_samples(layout: Layout, files: dict[str, Path]) -> list[Sample]:
    pattern = re.compile(rf"/{layout.pattern}\.\w+$", re.IGNORECASE)
    samples = []
    for name, path in files.items():
        # The whole path, because the user may have named a folder inside the layout.
        match = pattern.search(path.as_posix())
        if match and not re.search(layout.exclude, name, re.IGNORECASE):
            labels = match.groupdict()
            if "subject" in labels:
                labels["finger"] = f"{labels['subject']}/f{labels['finger']}"
            samples.append(Sample(name, path, **labels))  # type: ignore[arg-type]
    if layout.flat:
        folders = {files[sample.name].parent for sample in samples}
        if len(folders) != 1 or len(fingers_of(samples)) < 2 or 2 * len(samples) < len(files):
            return []
    return samples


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
    sessions = defaultdict(set)
    for sample in samples:
        sessions[sample.finger].add(sample.session)
    return [sample for sample in samples if len(sessions[sample.finger]) == 2] or samples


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
