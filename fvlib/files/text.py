"""Text, as people and spreadsheets save it."""

import io
import math
import re
from dataclasses import dataclass
from typing import TextIO
from unicodedata import normalize

from fvlib.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]  # the last holds GBK
SPREADSHEET_ERROR = re.compile(r"#([A-Z/0]+[!?]|N/A)")


@dataclass(frozen=True)
class Text:
    """A file's content, which can be read as often as needed."""

    name: str
    content: bytes
    encoding: str

    def lines(self) -> TextIO:
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding)


def as_text(name: str, content: bytes, encodings: list[str] = ENCODINGS) -> Text:
    from charset_normalizer import from_bytes  # slow to import, and a folder of images needs none

    # Names and numbers are no prose, so the library's ranking cannot be trusted over valid UTF-8.
    readings = from_bytes(content, cp_isolation=encodings, threshold=math.inf)
    if not readings:
        raise InputError(f"{name} is not text in UTF-8, UTF-16, cp1252 or GBK; save it as 'CSV UTF-8'")
    encoding = min(readings, key=lambda reading: reading.encoding != "utf_8").encoding
    return Text(name, content, "utf_8_sig" if encoding == "utf_8" else encoding)


def label(cell: str) -> str:
    """Labels that look alike are one: a no-break space or a full-width digit must not split a finger."""
    return " ".join(normalize("NFKC", cell).replace("\0", "").split())


def column_name(cell: str) -> str:
    """`Subject ID` and `subject-id` are both `subject_id`."""
    return "_".join(re.findall(r"[^\W_]+", label(cell).lower()))


def inert(text: str) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text
