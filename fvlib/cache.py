"""The default `Compute`, for a study that names none. Commands and runs also start from it."""

import os
from pathlib import Path
from typing import Any

from fvlib.compute.place import Compute

_folder: Any = None


def use_cache(folder: str | Path | None) -> None:
    """Keep results and checkpoints in `folder` from now on, or nowhere."""
    global _folder
    _folder = Compute(cache=folder).cache


def default_compute() -> Compute:
    """From `$FVLIB_DEVICE`, `$FVLIB_SCHEDULER` and `use_cache`."""
    return Compute(
        device=os.environ.get("FVLIB_DEVICE", ""),
        scheduler=os.environ.get("FVLIB_SCHEDULER", ""),
        cache=_folder,
    )
