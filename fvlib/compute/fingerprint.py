"""A hash of the code that a call would run, as it stands in memory.

It follows the names that a function uses, through other functions, classes and constants, as far as the
libraries. So a change made in a notebook gives another hash, and an edit to other code gives the same.
"""

import dis
import hashlib
import inspect
import re
import sysconfig
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from fvlib.files.digests import digest

PLUMBING = ("fvlib.compute", "fvlib.errors", "fvlib.files")  # on which no result depends
LIBRARY_FOLDERS = ("<frozen", *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")))
PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, re.Pattern)


class Fingerprint:
    """Of a function, and of the classes of its arguments, whose methods it may call."""

    def __init__(self, function: object, arguments: tuple = ()) -> None:
        self._parts: list[str] = []
        self._seen: set[int] = set()
        self._memos: list[Any] = []
        self._add(function)
        for kind in dict.fromkeys(_classes(arguments)):
            self._add(kind)
        self.digest = hashlib.sha256("\0".join(self._parts).encode()).hexdigest()[:32]

    def forget_memos(self) -> None:
        """Empty the code's `functools` caches, which may have been filled under other constants."""
        for memo in self._memos:
            memo.cache_clear()

    def _add(self, value: Any) -> None:
        if isinstance(value, PLAIN):
            self._parts.append(repr(value))
        elif isinstance(value, np.ndarray):
            self._parts.append(digest(value))
        elif isinstance(value, set | frozenset):
            self._add(sorted(value, key=repr))
        elif isinstance(value, dict | list | tuple):
            self._parts.append(f"[{len(value)}")
            for item in value.items() if isinstance(value, dict) else value:
                self._add(item)
        elif isinstance(value, CodeType):
            self._parts.append(_code_digest(value))
        elif isinstance(value, partial):
            self._add([value.func, value.args, value.keywords])
        elif is_dataclass(value) and not isinstance(value, type):
            self._add([type(value), vars(value)])
        elif not _is_followed(value):
            self._parts.append(getattr(value, "__name__", type(value).__name__))
        elif id(value) not in self._seen:
            self._seen.add(id(value))
            self._add_class(value) if isinstance(value, type) else self._add_function(value)

    def _add_class(self, kind: type) -> None:
        self._add(kind.__bases__)
        for name, member in vars(kind).items():
            is_method = isinstance(member, FunctionType) and name != "__annotate_func__"
            if is_method or not name.startswith("__"):
                wrapped = (getattr(member, place, None) for place in ("fget", "func", "__func__"))
                self._add([name, next(filter(None, wrapped), member)])

    def _add_function(self, function: Any) -> None:
        if hasattr(function, "cache_clear"):
            self._memos.append(function)
        if not isinstance(function, FunctionType):  # a memo or a kernel
            self._add(getattr(function, "__wrapped__", None))
            return
        self._add([function.__code__, function.__defaults__, function.__kwdefaults__])
        self._add([cell.cell_contents for cell in function.__closure__ or ()])
        names, attributes, imports = _names_in(function.__code__)
        for value in (function.__globals__.get(name) for name in names):
            if isinstance(value, ModuleType) and _is_ours(value.__name__):
                value = [vars(value).get(name) for name in attributes]
            self._add(value)
        self._parts += map(_source_digest, filter(_is_ours, imports))


def _is_followed(value: Any) -> bool:
    """fvlib's own code is, and so is a user's function that has taken the place of some."""
    if not isinstance(value, FunctionType):
        return _is_ours(getattr(value, "__module__", ""))
    home = value.__globals__.get("__name__", "")  # which `functools.wraps` does not change
    if home.startswith("fvlib."):
        return _is_ours(home)
    return not value.__code__.co_filename.startswith(LIBRARY_FOLDERS)


def _is_ours(module: object) -> bool:
    return isinstance(module, str) and module.startswith("fvlib.") and not module.startswith(PLUMBING)


@cache
def _code_digest(code: CodeType) -> str:
    """Of the instructions and their constants, which cannot change. Docstrings and line numbers stay out."""
    constants = code.co_consts[1:] if code.co_flags & inspect.CO_HAS_DOCSTRING else code.co_consts
    return Fingerprint([code.co_code.hex(), code.co_names, constants]).digest


@cache
def _names_in(code: CodeType) -> tuple[list[str], list[str], list[str]]:
    """The globals, the attributes and the imported modules that code and its inner functions name."""
    instructions = list(_instructions(code))
    names, attributes, imports = (
        sorted({each.argval for each in instructions if each.opname == operation})
        for operation in ("LOAD_GLOBAL", "LOAD_ATTR", "IMPORT_NAME")
    )
    return names, attributes, imports


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


@cache
def _source_digest(module: str) -> str:
    """A module that is imported only when needed counts by its file, so that it stays unimported."""
    spec = find_spec(module)
    return digest(Path(spec.origin)) if spec and spec.origin else module


def _classes(value: Any) -> Iterator[type]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _classes(item)
    elif is_dataclass(value) and not isinstance(value, type):
        yield type(value)
        yield from _classes([getattr(value, each.name) for each in fields(value)])
