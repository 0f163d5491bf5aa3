"""The files that a command is asked to write. They are checked before the work starts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fvlib.errors import InputError
from fvlib.progress import tell
from fvlib.storage import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    nearest = next((folder for folder in path.absolute().parents if folder.exists()), path)
    # Writing renames a new file into place, which would destroy a pipe or a device.
    if (path.exists() and not path.is_file()) or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write a file at {path}; name another")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{path} is one of the images or other inputs; name another file to write")


def check_plot(path: Path | None, inputs: Iterable[Path]) -> None:
    if path:
        if path.suffix.lower() not in (".png", ".pdf", ".jpg", ".jpeg"):
            raise InputError(f"cannot write {path.name}; name a .png, .pdf or .jpg file")
        check_output(path, inputs)


def save_plot(figure: "Figure", path: Path, dpi: int = 130) -> None:
    with atomic(path.resolve()) as partial:
        figure.savefig(partial, dpi=dpi, format=path.suffix[1:].lower())
    tell(f"Wrote {path}")
