"""Where torch works: `$FVLIB_DEVICE`, which `--device` sets, else a CUDA GPU if there is one."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from fvlib.errors import InputError
from fvlib.parallel import thread_count, thread_map

if TYPE_CHECKING:
    import torch


def named_device() -> str:
    return os.environ.get("FVLIB_DEVICE", "")


def matches_on_device() -> bool:
    """Only a device that the user names takes over matching: looking for one would import torch."""
    return named_device() not in ("", "cpu")


def torch_device() -> torch.device:
    import torch

    name = named_device() or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, dtype=torch.float64, device=name).item()  # the matcher needs it, and mps has none
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:  # each for different devices
        reason = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"cannot use the device {name!r} ({reason}); try --device cpu") from None
    return torch.device(name)


def device_in_use() -> str:
    """For a record: the device, if this process has had a use for torch."""
    return str(torch_device()) if "torch" in sys.modules else "cpu"


def torch_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, with the cores shared among the items. These networks are too small to fill several each."""
    import torch

    if torch_device().type != "cpu":
        return list(map(function, items))
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, thread_count()) // max(1, len(items))))
    try:
        return list(thread_map(function, items))
    finally:
        torch.set_num_threads(before)
