"""What a user sees while work goes on. Results go to standard output, and all of this to standard error."""

import sys
from typing import Any

from tqdm import tqdm

# Jupyter cannot move the cursor up, so bars that run at once take turns on one line of one width.
ONE_LINE: dict[str, Any] = {
    "position": 0,
    "leave": False,
    "ncols": 79,
    "bar_format": "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]",
}


def progress(label: str | None, total: int, initial: int = 0) -> tqdm:
    """A bar that appears only once the work has lasted two seconds, and is gone when it is done."""
    return tqdm(
        desc=label, total=total, initial=initial, delay=2, mininterval=2, disable=not label, **ONE_LINE
    )


def tell(*lines: str) -> None:
    """Print the lines that are not empty."""
    for line in filter(None, lines):
        print(line, file=sys.stderr)
