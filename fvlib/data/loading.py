"""From what a user names to a dataset."""

import os
from dataclasses import replace
from itertools import product
from pathlib import Path

from fvlib.data.dataset import Dataset, Sample, printable
from fvlib.data.images import SUFFIXES, page_count
from fvlib.data.labels.layouts import load_tree
from fvlib.data.labels.manifest import load_manifest
from fvlib.data.open_sets import OPEN_SETS
from fvlib.data.synthetic import Capture
from fvlib.errors import InputError
from fvlib.files.archives import is_archive

NAMED = 12  # of the pictures that are left out for one reason


def load_dataset(source: str | Path, cropped: bool = False, pattern: str = "") -> Dataset:
    """List the images of `"synthetic"`, a fetched set, a folder, a zip archive or a CSV manifest.

    `cropped` says that the images are finger regions already. A `pattern` takes the labels from the paths,
    as in `"{subject}/{finger}_{sample}.png"`.
    """
    path = dataset_path(source)
    if _is_fetched(source):
        folder, files = OPEN_SETS[str(source)].folder, OPEN_SETS[str(source)].files()
        if missing := sum(not (folder / name).is_file() for name in files):
            raise InputError(
                f"{missing} of {source}'s {len(files)} files are not in {folder}; run fvlib fetch {source}"
            )
    if source != "synthetic" and (path.is_dir() or is_archive(path)):
        data = load_tree(path, pattern)
    elif pattern and (source == "synthetic" or path.is_file()):
        raise InputError(f"{source} has labels of its own; leave the pattern out")
    elif source == "synthetic":
        data = synthetic_dataset()
    elif path.suffix.lower() in SUFFIXES:
        raise InputError(
            f"{source} is one image; name a dataset, such as a folder with a folder for each finger"
        )
    elif path.is_file():
        data = load_manifest(path)
    else:
        raise InputError(
            f"there is no dataset {str(source)!r}; "
            f"give synthetic, {', '.join(OPEN_SETS)}, a folder, a zip archive or a CSV manifest"
        )
    return with_pages_named(replace(data, name=printable(data.name), cropped=cropped or data.cropped))


def with_pages_named(data: Dataset) -> Dataset:
    """The dataset, with its files' later pages among what is left out, and with a note of all that."""
    left_out = dict(data.left_out)
    for sample in data.samples:
        if isinstance(sample.source, Path) and (pages := page_count(sample.source)) > 1:
            which = "page 2" if pages == 2 else f"pages 2-{pages}"
            left_out[f"{sample.name}, {which}"] = "are later pages of a file"
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(name)
    notes = []
    for reason, names in by_reason.items():
        ending = " and others, which fvlib inspect names." if len(names) > NAMED else "."
        notes.append(f"Left out {len(names)} images that {reason}: {'; '.join(names[:NAMED])}{ending}")
    return replace(data, left_out=left_out, notes=(*data.notes, *notes))


def dataset_path(source: str | Path) -> Path:
    """Absolute, with `~` expanded. A link keeps its own name."""
    if _is_fetched(source):
        return OPEN_SETS[str(source)].folder / OPEN_SETS[str(source)].archive
    return Path(os.path.abspath(os.path.expanduser(source)))


def dataset_name(source: str | Path) -> str:
    """What a dataset is called unless its layout is a known database's."""
    path = dataset_path(source)
    return printable(path.stem if path.is_file() else path.name)


def _is_fetched(source: str | Path) -> bool:
    """Whether this is an open set's name. A folder of that name, where the user is, comes first."""
    return source in OPEN_SETS and not Path(source).exists()


def synthetic_dataset(subjects: int = 105, images: int = 6, seed: int = 0) -> Dataset:
    """Two fingers a subject, two sessions, and `images` images in each. The defaults give HKPU's shape."""
    samples = (
        Sample(
            name=f"{subject:03}/f{finger}/{session}/{image}",
            source=Capture(seed, 2 * subject + finger, session, image),
            finger=f"{subject:03}/f{finger}",
            session=str(session),
            subject=f"{subject:03}",
            sample=str(image),
        )
        for subject, finger, session, image in product(
            range(1, subjects + 1), (1, 2), (1, 2), range(1, images + 1)
        )
    )
    return Dataset("synthetic", "synthetic", tuple(samples))
