"""Time whole jobs as users start them: python benchmarks/waits.py [quick] [paper] [test] [--out DIR]

`quick`  the first run after installing, and then version 0.4.1's from git
`paper`  every notebook on the whole synthetic set, and then the same again
`test`   `make test`
"""

import argparse
import io
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import MISSED, duration, verdict, watched
from tabulate import tabulate

from fvlib.report.record import hardware

CHECKOUT = Path(__file__).resolve().parents[1]
VERSION_0_4_1 = "87716ad"
MAIN = "from fvlib.commands.cli import main; main()"
PAPER_MINUTES, PAPER_GIB, AGAIN_MINUTES, TEST_MINUTES = 120, 6, 5, 10


def reproduce(code, profile, out, **variables):
    """The seconds and the peak GiB of the fvlib in the folder `code`, which its kernels import too."""
    command = sys.executable, "-c", MAIN, "reproduce", "--profile", profile, "--out", out
    return watched(*command, cwd=code, PYTHONPATH=str(code), **variables)[:2]


def timed(name, seconds, target, why=""):
    return [name, duration(seconds), duration(target) + why, verdict(seconds <= target)]


def quick(scratch, out):
    archive = ["git", "archive", VERSION_0_4_1, "fvlib", "notebooks"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(archive, cwd=CHECKOUT))) as files:
        files.extractall(scratch / "0.4.1")
    ours, theirs = (
        reproduce(code, "quick", out / f"quick{name}", NUMBA_CACHE_DIR=str(scratch / f"kernels{name}"))[0]
        for name, code in (("", CHECKOUT), ("-0.4.1", scratch / "0.4.1"))
    )
    yield timed("The first quick run", ours, theirs / 2, f", half of 0.4.1's {duration(theirs)}")


def paper(_, out):
    seconds, gib = reproduce(CHECKOUT, "paper", out / "paper")
    yield timed("The paper profile", seconds, 60 * PAPER_MINUTES)
    yield ["Its peak memory", f"{gib:.1f} GiB", f"{PAPER_GIB} GiB", verdict(gib <= PAPER_GIB)]
    yield timed("The same again", reproduce(CHECKOUT, "paper", out / "paper")[0], 60 * AGAIN_MINUTES)


def test(*_):
    yield timed("make test", watched("make", "test", cwd=CHECKOUT)[0], 60 * TEST_MINUTES)


JOBS = {job.__name__: job for job in (quick, paper, test)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", choices=JOBS, help="default: all")
    parser.add_argument("--out", type=Path, help="keep each run here, in a folder with its job's name")
    options, rows = parser.parse_args(), []
    jobs = options.jobs or JOBS
    if options.out and any(path for job in jobs for path in options.out.glob(f"{job}*/cache")):
        parser.error(f"{options.out} holds an earlier run, whose cache would shorten this one")
    with TemporaryDirectory() as scratch:
        try:
            for job in jobs:
                rows.extend(JOBS[job](Path(scratch), Path(options.out or scratch).resolve()))
        finally:  # what took hours to measure is printed even if a later job fails
            print(hardware(), tabulate(rows, ["Work", "Measured", "Target", ""], "github"), sep="\n\n")
    return any(MISSED in row for row in rows)


if __name__ == "__main__":
    sys.exit(main())
