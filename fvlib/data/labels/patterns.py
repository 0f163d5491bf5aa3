"""Labels from paths, by a pattern such as `{subject}/{finger}_{sample}.png`."""

import re
from collections.abc import Mapping
from pathlib import Path
from string import Formatter
from unicodedata import normalize

from fvlib.data.dataset import Sample, finger_type
from fvlib.errors import InputError, require_choice
from fvlib.files.text import label

FIELDS = ("subject", "finger", "session", "sample")


def pattern_samples(pattern: str, files: Mapping[str, Path]) -> list[Sample]:
    """The files that fit the pattern. Labels that differ only in case are one."""
    expression, fields = _compiled(pattern)
    samples = []
    spellings: dict[str, str] = {}
    for name, path in files.items():
        if match := expression.fullmatch(normalize("NFC", name)):
            parts: dict[str, list[str]] = {field: [] for field in FIELDS}
            for (field, is_number), text in zip(fields, match.groups(), strict=True):
                if is_number:
                    parts[field].append(str(int(text)))
                else:
                    spelling = label(text)
                    parts[field].append(spellings.setdefault(spelling.casefold(), spelling))
            subject, finger, session, number = ("/".join(parts[field]) for field in FIELDS)
            hand, digit = finger_type(finger)
            finger = f"{subject}/{finger}" if subject else finger
            samples.append(
                Sample(name, path, finger, session or "1", subject, number, hand=hand, digit=digit)
            )
    return samples


def _compiled(pattern: str) -> tuple[re.Pattern[str], list[tuple[str, bool]]]:
    """The expression, and for each of its groups the field and whether it is a number."""
    try:
        pieces = list(Formatter().parse(normalize("NFC", pattern).replace("\\", "/").removeprefix("./")))
    except ValueError as error:
        raise InputError(
            f"cannot read the pattern {pattern!r} ({error}); see fvlib's data/README.md"
        ) from None
    expression, fields = "", []
    for literal, field, form, _ in pieces:
        expression += re.escape(literal)
        if field is None:
            continue
        if not re.fullmatch(r"([1-9]?d)?", form or ""):
            raise InputError(
                f"a pattern takes {{{field}}} for text and {{{field}:d}} for a number, not :{form}"
            )
        # `left_index_1` is the first of `left_index`, so the finger takes all that it can.
        text = "[^/]+" if field == "finger" else "[^/]+?"
        if form:
            text = r"(?<![0-9])[0-9]+" if form == "d" else f"[0-9]{{{form[0]}}}"
        expression += f"({text})" if field else text
        if field:
            require_choice("field in the pattern", field, FIELDS)
            fields.append((field, bool(form)))
    if "finger" not in dict(fields):
        raise InputError(f"the pattern {pattern!r} has no {{finger}}; add it where a path names the finger")
    return re.compile(expression, re.IGNORECASE), fields
