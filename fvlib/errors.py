"""The errors that a user can cause and mend."""

from collections.abc import Collection
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


class AcquisitionError(InputError):
    """One image gives no template. In a dataset it is counted as failed, and the run goes on."""


def require_choice(kind: str, name: object, choices: Collection[str]) -> None:
    """Raise an `InputError` that lists the choices unless `name` is one of them."""
    if not isinstance(name, str) or name not in choices:
        hint = "".join(f" (did you mean {close!r}?)" for close in get_close_matches(str(name), choices, n=1))
        raise InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}")
