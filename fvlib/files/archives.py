"""Files inside zip archives, under paths such as `scans.zip/f1/1.png`. Nothing is unpacked to disk."""

import errno
import io
import os
import zlib
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from fvlib.errors import InputError
from fvlib.files.text import as_text

MOST_BYTES, LARGEST_FILE = 50 * 10**9, 10**9  # unpacked
NAME_ENCODINGS = ["utf_8", "cp850", "gb18030"]  # macOS, and Windows in the West and in China
UTF_8_NAME, ENCRYPTED = 0x800, 0x1  # an entry's flags


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def files_in(archive: Path) -> list[Path]:
    _, entries = _opened(archive)
    return [archive / name for name in entries]


def open_file(path: Path) -> io.BufferedReader | io.BytesIO:
    """`path.open("rb")`, also inside an archive."""
    if (found := _entry(path)) is None:
        return path.open("rb")
    archive, entry = found
    try:
        with archive.open(entry) as file:
            return io.BytesIO(file.read(entry.file_size))  # whatever the entry would really unpack to
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise OSError(errno.EIO, f"it cannot be unpacked ({error})") from None


def file_size(path: Path) -> int:
    """−1 where there is no file to read."""
    if (found := _entry(path)) is not None:
        _, entry = found
        return entry.file_size
    return path.stat().st_size if os.access(path, os.R_OK) and path.is_file() else -1


def _entry(path: Path) -> tuple[ZipFile, ZipInfo] | None:
    if ".zip" not in str(path).lower():
        return None
    archive = next(filter(is_archive, path.parents), None)
    if archive is None:
        return None
    file, entries = _opened(archive)
    name = os.path.normpath(path.relative_to(archive)).replace("\\", "/")
    return (file, entries[name]) if name in entries else None


def _opened(archive: Path) -> tuple[ZipFile, dict[str, ZipInfo]]:
    status = archive.stat()
    return _checked(archive, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _checked(archive: Path, *_version: int) -> tuple[ZipFile, dict[str, ZipInfo]]:
    try:
        file = ZipFile(archive)
    except (BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(f"{archive.name} is damaged, or no zip archive ({error}); copy it again") from None
    entries = [entry for entry in file.infolist() if not entry.filename.endswith(("/", "\\"))]
    sizes = [entry.file_size for entry in entries]
    if sum(sizes) > MOST_BYTES or max(sizes, default=0) > LARGEST_FILE:
        raise InputError(f"{archive.name} holds over 50 GB, or a file of over 1 GB; unpack it yourself")
    if any(entry.flag_bits & ENCRYPTED for entry in entries):
        raise InputError(f"{archive.name} has a password; unpack it yourself")
    named = dict(zip(_names(archive, entries), entries, strict=True))
    if len(named) < len(entries) or any(".." in name.split("/") for name in named):
        raise InputError(f"{archive.name} names a file twice, or outside itself; unpack it yourself")
    return file, named


def _names(archive: Path, entries: list[ZipInfo]) -> list[str]:
    """Windows and macOS write names in their own encodings, which zipfile takes for cp437."""
    raw = [entry.filename.encode("utf-8" if entry.flag_bits & UTF_8_NAME else "cp437") for entry in entries]
    try:
        names = as_text(archive.name, b"\n".join(raw), NAME_ENCODINGS).lines().read().split("\n")
    except InputError:
        names = []
    names = names if len(names) == len(entries) else [entry.filename for entry in entries]
    return [name.replace("\\", "/").lstrip("/").removeprefix("./") for name in names]
