"""Who may write in a run folder, and which of its files fvlib wrote. No other file is replaced or deleted."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count, product
from pathlib import Path

from filelock import FileLock, Timeout

from fvlib.compute.progress import tell
from fvlib.errors import InputError
from fvlib.files.digests import digest
from fvlib.files.privacy import ignore
from fvlib.files.storage import write_text
from fvlib.report.notebooks import GROUPS

LOCK, LEDGER, KEPT = ".lock", ".written.json", "kept"
FORMAT_VERSION = 1
PATIENCE_SECONDS = 10  # for another notebook to finish one write
PLACES = ("figures", "samples", "tables")
OUTPUT = re.compile(r"(figures|samples|tables|notebooks|models)/[^/\\:]+|index.html|results.csv")
MODEL_FILES = ("models/model.json", "models/weights.safetensors")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, however that happens."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; wait for it, or name another folder") from None
    with lock:
        yield


def written(folder: Path) -> dict[str, str]:
    """A digest of each file as fvlib left it. It is empty where that is not known, as before version 0.5."""
    try:
        files = json.loads((folder / LEDGER).read_text(encoding="utf-8"))["files"]
        # The folder may be a stranger's, and must not name files outside itself.
        return {name: seen for name, seen in files.items() if OUTPUT.fullmatch(name)}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        patterns = [f"{place}/{group}_*" for place, group in product(PLACES, GROUPS)]
        patterns += [
            *MODEL_FILES,
            "notebooks/[01][0-9]_*.ipynb",
            "tables/skipped.md",
            "results.csv",
            "index.html",
        ]
        return {path.relative_to(folder).as_posix(): "" for each in patterns for path in folder.glob(each)}


@contextmanager
def replacing(folder: Path, names: Iterable[str], updated: Iterable[str] = ()) -> Iterator[None]:
    """Let the block write or delete these files. Any that is not as fvlib left it moves to `kept/` first.

    The `updated` files are rewritten from what they hold, and so are copied. The caller has the lock.
    """
    files, names, updated, kept = written(folder), list(names), list(updated), []
    for name in [*names, *updated]:
        if (path := folder / name).exists() and files.get(name) != digest(path):
            (shutil.copy if name in updated else shutil.move)(path, _free_place(folder, name))
            kept.append(name)
    if kept:
        tell(f"Kept {len(kept)} files that may be yours in {folder / KEPT}, such as {kept[0]}.")
    try:
        yield
    finally:
        note_written(folder, [*names, *updated])


def note_written(folder: Path, names: Iterable[str]) -> None:
    files = written(folder) | {name: digest(folder / name) for name in names}
    _write_ledger(folder, files)


def disown(folder: Path) -> None:
    """Treat every output as the user's, so that none is deleted."""
    _write_ledger(folder, dict.fromkeys(written(folder), ""))


def _write_ledger(folder: Path, files: dict[str, str]) -> None:
    present = {name: seen for name, seen in sorted(files.items()) if (folder / name).is_file()}
    write_text(folder / LEDGER, json.dumps({"format_version": FORMAT_VERSION, "files": present}, indent=1))


def _free_place(folder: Path, name: str) -> Path:
    first = folder / KEPT / name
    free = (first.with_stem(f"{first.stem}-{number}") if number > 1 else first for number in count(1))
    target = next(path for path in free if not path.exists())
    ignore(folder / KEPT)
    target.parent.mkdir(exist_ok=True)
    return target
