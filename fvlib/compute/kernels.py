"""numba's compiled functions, with a disk cache that is used only as far as it works."""

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from fvlib.compute.fingerprint import Fingerprint

OPTIONS: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}  # no kernel is called from C

# numba compiles a module's constants into a kernel at its first call, and keeps that on disk. So a kernel
# sees them as they were at import, and a value that a notebook tries out cannot get stuck in it.
_at_import: dict[str, dict[str, Any]] = {}


class _ForgivingCache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        """numba watches a kernel's own file alone, but compiles in constants and kernels from others."""
        return *super()._index_key(signature, codegen), Fingerprint(self._py_func).digest

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own first imports all that it could compile, SciPy included. Compiled code needs only this.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged entry can raise anything, and is compiled again
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # such as a full disk, or a damaged index that cannot be replaced
            super().save_overload(*arguments)


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """`numba.njit(nogil=True, cache=True, **options)`. Only other kernels may be defined below it.

    Plain loops compile fastest. Assigning an array to a slice costs seconds, and each NumPy function a tenth.
    """

    def compiled(function: Function) -> Function:
        names = _at_import.setdefault(function.__module__, {})
        names.update(function.__globals__)
        frozen = FunctionType(function.__code__, names, function.__name__, function.__defaults__)
        dispatcher: Any = numba.njit(**OPTIONS | options)(frozen)
        names[function.__name__] = dispatcher
        with suppress(RuntimeError):  # numba's error where no folder can be written
            dispatcher._cache = _ForgivingCache(frozen)  # what `enable_caching` does
        return dispatcher

    return compiled
