"""From what a user names to a dataset."""

import os
from dataclasses import replace
from itertools import product
from pathlib import Path

from fvlib.data.dataset import Dataset, Sample, printable
from fvlib.data.layouts import load_folder
from fvlib.data.manifest import load_manifest
from fvlib.data.open_sets import OPEN_SETS
from fvlib.data.synthetic import Capture
from fvlib.errors import InputError


def load_dataset(source: str | Path, cropped: bool = False) -> Dataset:
    """List the images of `"synthetic"`, a fetched set, a folder or a CSV manifest, without reading them.

    `cropped` says that the images are finger regions already.
    """
    path = dataset_path(source)
    if _is_fetched(source):
        files = OPEN_SETS[str(source)].checksums()
        if missing := sum(not (path / name).is_file() for name in files):
            raise InputError(
                f"{missing} of {source}'s {len(files)} files are not in {path}; run fvlib fetch {source}"
            )
    if source == "synthetic":
        data = synthetic_dataset()
    elif path.is_dir():
        data = load_folder(path)
    elif path.is_file():
        data = load_manifest(path)
    else:
        raise InputError(
            f"there is no dataset {str(source)!r}; "
            f"give synthetic, {', '.join(OPEN_SETS)}, a folder or a CSV manifest"
        )
    return replace(data, name=printable(data.name), cropped=cropped or data.cropped)


def dataset_path(source: str | Path) -> Path:
    """Absolute, with `~` expanded. A link keeps its own name."""
    if _is_fetched(source):
        return OPEN_SETS[str(source)].folder
    return Path(os.path.abspath(os.path.expanduser(source)))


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
