"""The files of a folder or a zip archive."""

import mimetypes
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fvlib.data.dataset import printable
from fvlib.data.images import SUFFIXES
from fvlib.files.archives import files_in, is_archive, open_file

# Beside those that `mimetypes` knows.
OTHER_PICTURES = {".avif", ".dcm", ".dng", ".heic", ".jxl", ".mat", ".nef", ".npy", ".raw", ".wsq", ".zip"}
LITTER = {"__MACOSX", "$RECYCLE.BIN", "@eaDir"}  # of macOS, Windows and network drives
RUN_PICTURES = {"figures", "kept", "samples"}  # folders of a run's own pictures, which are no fingers


@dataclass(frozen=True)
class Tree:
    """Files by their paths from the root."""

    name: str
    files: dict[str, Path]

    @property
    def images(self) -> dict[str, Path]:
        return {name: path for name, path in self.files.items() if path.suffix.lower() in SUFFIXES}

    def near_the_top(self, suffixes: set[str]) -> dict[str, Path]:
        """Such files in the root, or one level down."""
        near = {name: path for name, path in self.files.items() if name.count("/") < 2}
        return {name: path for name, path in near.items() if path.suffix.lower() in suffixes}

    @property
    def other_pictures(self) -> list[str]:
        """The files that may hold fingers, in formats that are not read."""
        suffixes = {path.suffix.lower() for path in self.files.values()} - SUFFIXES
        pictures = {suffix for suffix in suffixes if suffix in OTHER_PICTURES or _is_picture(suffix)}
        return [name for name, path in self.files.items() if path.suffix.lower() in pictures]


def read_tree(root: Path) -> Tree:
    if not is_archive(root):
        return Tree(root.name, _named(list(_walk(root)), root))
    paths = sorted(path for path in files_in(root) if all(map(_wanted, path.relative_to(root).parts)))
    tops = {path.relative_to(root).parts[0] for path in paths}
    is_wrapped = len(tops) == 1 and all(path.parent != root for path in paths)  # a zipped folder
    top = root / tops.pop() if is_wrapped else root
    return Tree(root.stem, _named(paths, top))


def _named(paths: list[Path], root: Path) -> dict[str, Path]:
    runs = [path.parent for path in paths if path.name == "run.json" and _is_a_runs(path)]
    own = tuple(f"{run / folder}{os.sep}" for run in runs for folder in RUN_PICTURES)
    return {
        printable(path.relative_to(root).as_posix()): path for path in paths if not str(path).startswith(own)
    }


def _is_a_runs(record: Path) -> bool:
    with open_file(record) as file:
        return b'"dataset_digest"' in file.read()


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name not in LITTER


def _is_picture(suffix: str) -> bool:
    return (mimetypes.guess_type(f"file{suffix}")[0] or "").startswith(("image/", "video/"))


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:  # or the fingers in that folder would go missing in silence
        if Path(error.filename).name not in ("lost+found", "System Volume Information"):
            raise error

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())  # a link back into the tree must not repeat it
        folders[:] = sorted(n for n in folders if _wanted(n) and Path(parent, n).resolve() not in seen)
        yield from (Path(parent, name) for name in sorted(names) if _wanted(name))
