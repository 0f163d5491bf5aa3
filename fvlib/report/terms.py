"""The terms that a run's page explains, and where a text uses them."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Term:
    id: str
    name: str
    pattern: str
    meaning: str


@cache
def all_terms() -> dict[str, Term]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: Term(key, **entry) for key, entry in entries.items()}


def marked(text: str) -> Iterator[tuple[str, Term | None]]:
    """The text in pieces, each with the term that it is. Only a term's first use is marked."""
    seen, start = set(), 0
    for match in _any_term().finditer(text):
        if (key := str(match.lastgroup)) not in seen:
            seen.add(key)
            yield text[start : match.start()], None
            yield match[0], all_terms()[key]
            start = match.end()
    yield text[start:], None


def terms_in(*texts: str) -> list[Term]:
    return [term for _, term in marked("\n".join(texts)) if term]


@cache
def _any_term() -> re.Pattern[str]:
    choices = "|".join(f"(?P<{key}>{term.pattern})" for key, term in all_terms().items())
    return re.compile(rf"(?<!\w)(?:{choices})(?!\w)")
