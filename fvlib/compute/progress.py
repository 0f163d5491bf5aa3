"""What a user sees while work goes on. Results go to standard output, and all of this to standard error."""

import os
import sys
from threading import RLock
from typing import Any

from tqdm import tqdm

TO_A_LOG = "FVLIB_LOGGED"  # set for notebooks whose standard error is passed on to a file
OWNER = "FVLIB_NOTEBOOK"  # starts each bar's label, where several notebooks write to one place
# Jupyter cannot move the cursor up, so bars that run at once take turns on one line of one width.
ONE_LINE: dict[str, Any] = {
    "position": 0,
    "leave": False,
    "ncols": 79,
    "bar_format": "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]",
}
WHOLE_LINES = ONE_LINE | {"bar_format": "{desc}: {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]"}
LOG_SECONDS = 60
BLANK_LINE = "\r" + " " * ONE_LINE["ncols"] + "\r"

tqdm.set_lock(RLock())  # its own lock is for processes too, and starts a second Python to watch it


class _Lines(tqdm):
    """A file cannot take a line back, so it gets a whole one now and then."""

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None:
            tell(str(self))
        return False


def progress(label: str | None, total: int, initial: int = 0) -> tqdm:
    """A bar that appears only once the work has lasted two seconds, and is gone when it is done."""
    if label and (owner := os.environ.get(OWNER)):
        label = f"{owner} {label}"
    common: dict[str, Any] = {"desc": label, "total": total, "initial": initial, "disable": not label}
    if is_watched():
        return tqdm(delay=2, mininterval=2, **common, **ONE_LINE)
    return _Lines(
        delay=LOG_SECONDS, mininterval=LOG_SECONDS, maxinterval=LOG_SECONDS, **common, **WHOLE_LINES
    )


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return not os.environ.get(TO_A_LOG) if in_notebook else sys.stderr.isatty()


def tell(*lines: str) -> None:
    """Print the lines that are not empty."""
    for line in filter(None, lines):
        print(line, file=sys.stderr)


def pass_on(text: str) -> None:
    """Write for one of several notebooks. A whole line first clears any bar that another has left."""
    sys.stderr.write(BLANK_LINE * (text.endswith("\n") and sys.stderr.isatty()) + text)
    sys.stderr.flush()
