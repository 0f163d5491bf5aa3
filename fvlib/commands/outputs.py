"""The files that a command is asked to write. They are checked before the work starts."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fvlib.compute.progress import tell
from fvlib.errors import InputError
from fvlib.files.privacy import hide_from_git, refuse_tracked
from fvlib.files.storage import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARK = "drawn by fvlib"
SIGNATURES = {"png": {"metadata": {"Software": MARK}}, "pdf": {"metadata": {"Creator": MARK}}}


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    nearest = next((folder for folder in path.absolute().parents if folder.exists()), path)
    # Writing renames a new file into place, which would destroy a pipe or a device.
    if (path.exists() and not path.is_file()) or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write a file at {path}; name another")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{path} is one of the images or other inputs; name another file to write")


def check_plot(path: Path | None, inputs: Iterable[Path], private: bool = False) -> None:
    """A `private` plot shows real fingers, and is kept out of git."""
    if path:
        if path.suffix.lower() not in (".png", ".pdf", ".jpg", ".jpeg"):
            raise InputError(f"cannot write {path.name}; name a .png, .pdf or .jpg file")
        check_output(path, inputs)
        if private:
            keep_private(path, "will show fingers")


def keep_private(path: Path, why: str) -> None:
    target = path.resolve()
    refuse_tracked(target.parent, target.name)
    if hide_from_git(target):
        tell(f"{path} {why}, so it is now in this clone's .git/info/exclude.")


def is_our_plot(path: Path) -> bool:
    return MARK.encode() in path.read_bytes()


def save_plot(figure: Figure, path: Path, dpi: int = 130) -> None:
    from fvlib.plots.theme import spell_out  # matplotlib is slow to import

    form = path.suffix[1:].lower()
    signed: dict[str, Any] = SIGNATURES.get(form, {"pil_kwargs": {"comment": MARK}})
    spell_out(figure).savefig(picture := io.BytesIO(), dpi=dpi, format=form, **signed)
    with atomic(path.resolve()) as partial:  # which git does not ignore, so it must be brief
        partial.write_bytes(picture.getvalue())
    tell(f"Wrote {path}")
