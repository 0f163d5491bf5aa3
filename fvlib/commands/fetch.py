"""`fvlib fetch`: an open database, checked against its files' SHA-256 or else by its structure."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry

from fvlib.compute.progress import progress, tell
from fvlib.compute.threads import thread_map
from fvlib.data.loading import load_dataset
from fvlib.data.open_sets import OPEN_SETS, OpenSet
from fvlib.errors import InputError, require_choice
from fvlib.files.privacy import ignore
from fvlib.files.storage import atomic

CONNECTIONS = 8
TIMEOUT_SECONDS = 30
KB, CHUNK, LARGEST_ARCHIVE = 1000, 2**16, 5 * 10**9  # bytes
# A busy server is left alone for as long as it asks, or else for twice as long each time: two minutes in all.
RETRY = Retry(
    7, connect=2, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
)


def fetch(name: str, source: str | None) -> dict[str, Any]:
    """Download the files that are missing or changed. `source` is a mirror with the repository's layout."""
    require_choice("open database", name, OPEN_SETS)
    chosen = OPEN_SETS[name]
    base = (source or chosen.url).rstrip("/")
    if not base.startswith(("http://", "https://")):
        raise InputError(f"--source must be an http or https address, got {source!r}")
    origin = f"{name}, from {chosen.repository} on {chosen.host}."
    tell(origin, f"Terms: {chosen.terms}", f"Cite: {chosen.citation}")
    ignore(chosen.folder)
    downloaded = _fetch_archive(chosen, base) if chosen.archive else _fetch_files(chosen, base)
    about = {"name": name, "folder": str(chosen.folder), "terms": chosen.terms, "citation": chosen.citation}
    checked = "structure" if chosen.archive else "checksum"
    return about | {"files": len(chosen.files()), "downloaded": downloaded, "checked_by": checked}


def summary(result: dict[str, Any]) -> str:
    return (
        "{files} files verified by their {checked_by}, {downloaded} of them newly downloaded, in {folder}\n"
        "Next: {first_use} {name}"
    ).format(**result, first_use=OPEN_SETS[result["name"]].first_use)


def _fetch_files(chosen: OpenSet, base: str) -> int:
    checksums = chosen.checksums()

    def one(path: str) -> bool:
        new = _retrieve(f"{base}/{quote(path)}", chosen.folder / path, checksums[path])
        if path.endswith(".zip"):  # each time, which mends a damaged copy of what it holds
            shutil.unpack_archive(chosen.folder / path, chosen.folder)
        return new

    downloaded = 0
    with ThreadPoolExecutor(CONNECTIONS) as pool, progress(chosen.name, len(checksums)) as bar:
        for new in pool.map(one, checksums):  # the first error cancels the files not yet begun
            downloaded += new
            bar.update()
    return downloaded


def _retrieve(url: str, target: Path, checksum: str) -> bool:
    """Whether the file had to be downloaded. It is put in place only once its checksum is right."""
    if target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == checksum:
        return False
    with _response(url, target.name) as response:
        response.raise_for_status()
        content = response.content
    if hashlib.sha256(content).hexdigest() != checksum:
        raise InputError(f"{url} is not the published file (its checksum differs); name another --source")
    with atomic(target) as partial:
        partial.write_bytes(content)
    return True


def _fetch_archive(chosen: OpenSet, base: str) -> int:
    """It gets its own name only once it has passed the check."""
    target = chosen.folder / chosen.archive
    with FileLock(chosen.folder / ".lock"):
        if target.is_file() and not _fault(target, chosen):
            return 0
        partial = target.with_stem(f"{target.stem}.unchecked")
        _download(base if base.lower().endswith(".zip") else f"{base}/{quote(chosen.archive)}", partial)
        if fault := _fault(partial, chosen):
            # It may be a large download that the user can still read, and must not be resumed.
            aside = partial.replace(target.with_stem(f"{target.stem}.rejected"))
            raise InputError(f"what arrived is not {chosen.name}: {fault}. See {aside}, or give --source")
        if target.exists():
            old = target.replace(target.with_stem(f"{target.stem}.old"))
            tell(f"The copy that failed the check is now {old}")
        partial.replace(target)
    return 1


def _download(url: str, partial: Path) -> None:
    """A download that was cut off goes on from where it was."""
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with _response(url, url.rpartition("/")[2], headers) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        have *= response.status_code == HTTPStatus.PARTIAL_CONTENT
        total = have + int(response.headers.get("Content-Length", 0))
        with partial.open("ab" if have else "wb") as file, progress("kB", total // KB, have // KB) as bar:
            for chunk in response.iter_content(CHUNK):
                have += file.write(chunk)
                if have > LARGEST_ARCHIVE:
                    break
                bar.update(have // KB - bar.n)
    if have > LARGEST_ARCHIVE:
        partial.unlink()
        raise InputError(f"{url} is far larger than the database; name another --source")


def _fault(archive: Path, chosen: OpenSet) -> str:
    """Why an archive is not the whole database, or nothing."""
    fingers, each = chosen.holds
    try:
        data = load_dataset(archive)
        counts = Counter(sample.finger for sample in data.samples)
        if data.layout != chosen.name or list(counts.values()) != [each] * fingers:
            found = f"{len(data)} images of {len(counts)} fingers, in the {data.layout} layout"
            return f"it holds {found}, and not {each} of each of {fingers}"
        # Unpacking checks each file against the archive's own checksum of it.
        sizes = set(thread_map(lambda sample: sample.read().shape, data.samples, "checking"))
    except InputError as error:
        return str(error).partition(";")[0]
    return "its images are of unlike sizes" * (len(sizes) > 1)


@contextmanager
def _response(url: str, name: str, headers: dict[str, str] | None = None) -> Iterator[requests.Response]:
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            with session.get(url, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as response:
                yield response
    except OSError as error:
        raise InputError(f"cannot fetch {name}: {error}. Repeat the command, or name a --source") from None
