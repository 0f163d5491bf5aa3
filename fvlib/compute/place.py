"""Where work runs and is kept."""

from dataclasses import dataclass
from pathlib import Path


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

    @property
    def matching_device(self) -> str:
        """Only a device that the user names takes over matching: looking for one would import torch."""
        return "" if self.device == "cpu" else self.device


LOCAL = Compute()
