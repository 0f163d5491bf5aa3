"""`fvlib fetch`: an open database, file by file, each checked against its SHA-256."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter, Retry

from fvlib.compute.progress import progress, tell
from fvlib.data.open_sets import OPEN_SETS
from fvlib.errors import InputError, require_choice
from fvlib.files.privacy import ignore
from fvlib.files.storage import atomic

CONNECTIONS = 8
TIMEOUT_SECONDS = 30
# A busy server is left alone for as long as it asks, or else for twice as long each time: two minutes in all.
RETRY = Retry(
    7, connect=2, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
)


def fetch(name: str, source: str | None) -> dict[str, Any]:
    """Download the files that are missing or changed. `source` is a mirror with the repository's layout."""
    require_choice("open database", name, OPEN_SETS)
    chosen = OPEN_SETS[name]
    base, checksums = (source or chosen.url).rstrip("/"), chosen.checksums()
    if not base.startswith(("http://", "https://")):
        raise InputError(f"--source must be an http or https address, got {source!r}")
    tell(f"{name}, from {chosen.repository} on GitHub.", f"Terms: {chosen.terms}", f"Cite: {chosen.citation}")
    ignore(chosen.folder)

    def one(path: str) -> bool:
        new = _retrieve(f"{base}/{quote(path)}", chosen.folder / path, checksums[path])
        if path.endswith(".zip"):  # each time, which mends a damaged copy of what it holds
            shutil.unpack_archive(chosen.folder / path, chosen.folder)
        return new

    downloaded = 0
    with ThreadPoolExecutor(CONNECTIONS) as pool, progress(name, len(checksums)) as bar:
        for new in pool.map(one, checksums):  # the first error cancels the files not yet begun
            downloaded += new
            bar.update()
    counts = {"files": len(checksums), "downloaded": downloaded}
    return {
        "name": name,
        "folder": str(chosen.folder),
        "terms": chosen.terms,
        "citation": chosen.citation,
    } | counts


def summary(result: dict[str, Any]) -> str:
    return (
        "{files} files verified, {downloaded} of them newly downloaded, in {folder}\nNext: {first_use} {name}"
    ).format(**result, first_use=OPEN_SETS[result["name"]].first_use)


def _retrieve(url: str, target: Path, checksum: str) -> bool:
    """Whether the file had to be downloaded. It is put in place only once its checksum is right."""
    if target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == checksum:
        return False
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            response = session.get(url, timeout=TIMEOUT_SECONDS)
            response.raise_for_status()
    except OSError as error:
        raise InputError(
            f"cannot fetch {target.name}: {error}. Repeat the command, or name a --source"
        ) from None
    if hashlib.sha256(response.content).hexdigest() != checksum:
        raise InputError(f"{url} is not the published file (its checksum differs); name another --source")
    with atomic(target) as partial:
        partial.write_bytes(response.content)
    return True
