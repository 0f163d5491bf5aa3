"""`--device`, `--scheduler` and `--cache`, as one `Compute`."""

from dataclasses import replace
from pathlib import Path

from fvlib.cache import default_compute
from fvlib.compute import cluster
from fvlib.compute.device import torch_device
from fvlib.compute.place import Compute
from fvlib.files.privacy import ignore


def chosen_compute(device: str | None = None, scheduler: str | None = None) -> Compute:
    """The options, else the environment. The device and the scheduler are tried before any work starts."""
    default = default_compute()
    compute = Compute(device=device or default.device, scheduler=scheduler or default.scheduler)
    if compute.matching_device:
        torch_device(compute.device)
    cluster.connection(compute.scheduler)
    return compute


def with_cache(compute: Compute, folder: Path | None, needed: bool = False) -> Compute:
    """Cache in a folder of our own inside the user's, which git ignores: it holds biometric data.

    Unless the user names one, no template reaches the disk.
    """
    if folder is None:
        return replace(compute, cache={} if needed else None)
    ignore(own := folder / "fvlib-cache")
    return replace(compute, cache=own)
