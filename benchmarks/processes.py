"""Time and memory of new processes, and how a benchmark reports them."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil

FVLIB = Path(sys.executable).with_name("fvlib")
THREAD_LIMITS = ("FVLIB_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
MISSED = "MISSED"


def run(*command, threads=None, **variables):
    """The wall time and the output of a new process."""
    environment = os.environ | variables | (dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else {})
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def fastest(*command, threads=None):
    return min(run(*command, threads=threads)[0] for _ in range(4))


def watched(*command, cwd=None, **variables):
    """The seconds, the peak GiB of a process and its children together, and its output."""
    start, peak = time.perf_counter(), 0
    with TemporaryFile("w+", encoding="utf-8") as output:
        process = psutil.Popen(command, stdout=output, cwd=cwd, env=os.environ | variables)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.2)
        output.seek(0)
        if process.returncode:
            sys.exit(f"{output.read()}\n{' '.join(map(str, command))} ended with status {process.returncode}")
        return time.perf_counter() - start, peak / 2**30, output.read()


def peak_gib():
    """The most memory that this process has held. psutil knows that only on Windows."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**30
    import resource  # which Windows lacks

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30


def duration(seconds):
    units = ((120, "min", 1 / 60), (1, "s", 1), (1e-3, "ms", 1e3), (0, "µs", 1e6))
    unit, scale = next((unit, scale) for least, unit, scale in units if seconds >= least)
    return f"{seconds * scale:.3g} {unit}"


def verdict(is_met):
    return "met" if is_met else MISSED
