"""Where work runs and is kept."""

import os
from dataclasses import dataclass
from pathlib import Path

from fvlib.errors import InputError


@dataclass(frozen=True)
class Compute:
    """The default is this machine's cores, with nothing kept. Only `device` can change a result's last bits.

    Parameters
    ----------
    threads : at most this many; 0 for `$FVLIB_THREADS`, else every core
    device : torch's. With none named, the networks take a GPU if there is one, and matching stays where it is
    scheduler : the address of a Dask cluster
    cache : a folder for results and checkpoints or, to keep them off the disk, a dict
    """

    threads: int = 0
    device: str = ""
    scheduler: str = ""
    cache: str | Path | dict[str, bytes] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.threads, int) or self.threads < 0:
            raise InputError(f"threads must be a whole number, or 0 for all; got {self.threads!r}")
        if isinstance(self.cache, str | Path):
            folder = Path(os.path.expanduser(self.cache)).absolute() if self.cache else None
            if folder and folder.is_file():
                raise InputError(f"{folder} is a file; name a folder for the cache")
            object.__setattr__(self, "cache", folder)

    @property
    def matching_device(self) -> str:
        """Only a device that the user names takes over matching: looking for one would import torch."""
        return "" if self.device == "cpu" else self.device


LOCAL = Compute()
