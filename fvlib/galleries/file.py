"""A gallery on disk: a NumPy archive of a description and some arrays. Each member has a checksum."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from fvlib.arrays import Arrays
from fvlib.errors import InputError
from fvlib.files.privacy import hide_from_git, refuse_tracked
from fvlib.files.storage import atomic, json_array, json_value

FORMAT_VERSION = 1
DESCRIPTION = "fvlib-gallery"  # the first member, whose name stands near the file's start
ZIP_HEADER = 30  # bytes before that name


def is_gallery(path: Path) -> bool:
    """Also of a damaged one, which must not be taken for a zip archive of images."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(ZIP_HEADER + len(DESCRIPTION))[ZIP_HEADER:] == DESCRIPTION.encode()


def check_place(path: Path) -> None:
    """Only a gallery is replaced, and none that git tracks: templates are biometric data."""
    if path.exists() and not is_gallery(path) and not (path.is_file() and path.stat().st_size == 0):
        raise InputError(f"{path} exists and is no gallery; name another file")
    refuse_tracked(path.resolve().parent, path.resolve().name)


def write_gallery(path: Path, description: dict[str, Any], arrays: Arrays) -> None:
    check_place(path)
    hide_from_git(target := path.resolve())
    text = json_array({"format_version": FORMAT_VERSION} | description)
    members: dict[str, Any] = {DESCRIPTION: text} | arrays
    with atomic(target) as partial:
        partial.touch(0o600)
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **members)


def require_gallery(path: Path) -> None:
    if not is_gallery(path):
        problem = "is no gallery" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; name a file from fvlib enrol")


def read_gallery(path: Path) -> tuple[dict[str, Any], Arrays]:
    require_gallery(path)
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > path.stat().st_size:
                raise ValueError("it is compressed")  # and might unpack to any size
            description = json_value(archive[DESCRIPTION])
            if description["format_version"] <= FORMAT_VERSION:
                return description, {name: archive[name] for name in archive.files[1:]}
    except (zipfile.BadZipFile, EOFError, ValueError, KeyError, TypeError, MemoryError) as error:
        raise damaged(path, error) from None
    raise InputError(f"{path} was written by a later fvlib; upgrade")


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"the gallery {path} is damaged ({error}); restore a copy, or enrol again")
