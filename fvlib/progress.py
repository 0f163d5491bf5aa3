"""What a user sees while work goes on. Results go to standard output, and all of this to standard error."""

import sys

from tqdm import tqdm


def progress(label: str | None, total: int, initial: int = 0) -> tqdm:
    """A bar that appears only once the work has lasted two seconds."""
    return tqdm(desc=label, total=total, initial=initial, delay=2, mininterval=2, disable=label is None)


def tell(*lines: str) -> None:
    """Print the lines that are not empty."""
    for line in filter(None, lines):
        print(line, file=sys.stderr)
