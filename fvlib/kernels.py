"""numba's compiled functions, with a disk cache that is used only as far as it works."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):
    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # a damaged entry can raise anything, and is compiled again
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # such as a full disk, or a damaged index that cannot be replaced
            super().save_overload(*arguments)


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """`numba.njit(nogil=True, cache=True, **options)`."""

    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # numba's error where no folder can be written
            dispatcher._cache = _ForgivingCache(function)  # what `enable_caching` does
        return dispatcher

    return compiled
