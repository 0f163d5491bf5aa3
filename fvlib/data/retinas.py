"""CHASE_DB1: both retinas of 14 children, with the vessels marked by two observers (Fraz et al. 2012)."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from fvlib.data.dataset import Dataset, Sample, files_of
from fvlib.errors import InputError
from fvlib.files.archives import file_size

# By child, in about the fingers' proportions.
SPLIT = ["train"] * 4 + ["validation"] * 3 + ["test"] * 7


def load_retinas(files: Mapping[str, Path]) -> Dataset | None:
    """The whole database, if any of its observers' markings is among a folder's image files."""
    marking = next((path for path in files.values() if path.match("1st_label/Image_*_1stHO.png")), None)
    if marking is None:
        return None
    samples = tuple(_eye(marking.parents[1], child, side) for child, side in product(range(len(SPLIT)), "LR"))
    if missing := [path for path in files_of(samples) if file_size(path) < 0]:
        raise InputError(f"CHASE_DB1 lacks {missing[0]}; run fvlib fetch chase")
    return Dataset("chase", "chase", samples)


def _eye(root: Path, child: int, side: str) -> Sample:
    subject = f"{child + 1:02}"
    stem = f"Image_{subject}{side}"
    return Sample(
        name=f"images/{stem}.jpg",
        source=root / "images" / f"{stem}.jpg",
        finger=subject + side,
        subject=subject,
        split=SPLIT[child],
        mask=root / "mask" / f"{stem}.png",
        markings=tuple(root / f"{nth}_label" / f"{stem}_{nth}HO.png" for nth in ("1st", "2nd")),
    )
