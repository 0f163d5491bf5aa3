"""torch's device and threads."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from fvlib.compute.threads import thread_count, thread_map
from fvlib.errors import InputError

if TYPE_CHECKING:
    import torch


def torch_device(name: str) -> torch.device:
    """The named device, else a CUDA GPU if there is one."""
    import torch

    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, dtype=torch.float64, device=name).item()  # the matcher needs it, and mps has none
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:  # each for different devices
        reason = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"cannot use the device {name!r} ({reason}); try --device cpu") from None
    return torch.device(name)


def torch_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], device: torch.device
) -> list[Result]:
    """`map`, with the cores shared among the items. These networks are too small to fill several each."""
    import torch

    if device.type != "cpu":
        # By default cuDNN rounds to ten bits, and may add up in another order each time.
        with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            return list(map(function, items))
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, thread_count()) // max(1, len(items))))
    try:
        return list(thread_map(function, items))
    finally:
        torch.set_num_threads(before)
