"""Keeping fingers, and what is made from them, out of git."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from fvlib.errors import InputError

EXCLUDE_FILE = ["--git-path", "info/exclude"]


def ignore(folder: Path, rules: str = "*\n") -> None:
    """See that the folder's `.gitignore` has these rules. What it has already stays."""
    folder.mkdir(parents=True, exist_ok=True)
    _add(folder / ".gitignore", rules)


def refuse_tracked(folder: Path, *names: str) -> None:
    """No rule hides a file that git tracks already."""
    if folder.is_dir() and (tracked := _git(folder, "--literal-pathspecs", "ls-files", "-z", "--", *names)):
        first = folder / tracked.split("\0")[0]
        raise InputError(f"git tracks {first}, so real fingers must not be written there; name another place")


def hide_from_git(path: Path) -> bool:
    """Exclude a file in this clone alone, if git would offer to add it. Return whether it would have."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if _git(path.parent, "rev-parse", "--is-inside-work-tree") != "true":
        return False
    if _git(path.parent, "check-ignore", "--", f"./{path.name}"):
        return False
    exclude_file = path.parent / _git(path.parent, "rev-parse", *EXCLUDE_FILE)
    prefix = _git(path.parent, "rev-parse", "--show-prefix")
    escaped = re.sub(r"([\\*?\[ ])", r"\\\1", prefix + path.name)
    exclude_file.parent.mkdir(exist_ok=True)
    _add(exclude_file, f"/{escaped}\n")
    if not _git(path.parent, "check-ignore", "--", f"./{path.name}"):  # a .gitignore may ask for it by name
        raise InputError(f"git would offer to add {path}, which shows real fingers; name another place")
    return True


def _add(file: Path, rules: str) -> None:
    wanted = os.fsencode(rules)
    present = b"\n"
    if file.exists():
        present += file.read_bytes().replace(b"\r\n", b"\n")
    if b"\n" + wanted not in present:
        line_break = b"" if present.endswith(b"\n") else b"\n"
        with file.open("ab") as opened:
            opened.write(line_break + wanted)


def _git(folder: Path, *words: str) -> str:
    """What git prints: nothing outside a repository, or where there is no git."""
    if not shutil.which("git"):
        return ""
    return os.fsdecode(subprocess.run(["git", *words], cwd=folder, capture_output=True).stdout).rstrip("\n")
