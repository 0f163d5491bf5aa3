"""Which template is whose."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from fvlib.arrays import Arrays, IntArray
from fvlib.errors import InputError
from fvlib.galleries.templates import joined


class Entry(NamedTuple):
    finger: str
    image: str  # a file's name, or nothing
    picture: str  # a digest of the pixels, so that none is enrolled twice


def spelt(finger: str) -> str:
    """macOS spells an accented letter in a folder's name as two characters, and a keyboard as one."""
    return unicodedata.normalize("NFC", finger)


class Enrolled:
    """An entry for each template. Batches are joined only when all are needed, so adding one is cheap."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.rows: dict[str, list[int]] = {}  # by finger
        self._owners: dict[str, str] = {}  # by picture
        self._batches: list[Arrays] = []
        self._starts: list[int] = []

    def rows_of(self, finger: str) -> list[int]:
        if (finger := spelt(str(finger))) not in self.rows:
            close = get_close_matches(finger, self.rows, n=1)
            hint = f"did you mean {close[0]!r}?" if close else "check the name, or enrol it"
            raise InputError(f"no finger {finger!r} is enrolled; {hint}")
        return self.rows[finger]

    def add(self, entries: Sequence[Entry], arrays: Arrays) -> int:
        """All or none, but for pictures that their finger has already. Give the number that were added."""
        if {len(array) for array in arrays.values()} - {len(entries)} or (entries and not arrays):
            raise InputError("there must be one template for each entry")
        entries = [Entry(spelt(finger), image, picture) for finger, image, picture in entries]
        owners, new = dict[str, str](), []
        for place, (finger, image, picture) in enumerate(entries):
            owner = self._owners.get(picture, owners.get(picture))
            if owner is None:
                owners[picture] = finger
                new.append(place)
            elif owner != finger:
                raise InputError(
                    f"{image or 'the image'} is given as {finger!r}, and is also a picture of {owner!r}; "
                    "leave one out"
                )
        if new:
            whole = len(new) == len(entries)
            self._batches.append(arrays if whole else {name: array[new] for name, array in arrays.items()})
            self._starts.append(len(self.entries))
        for place in new:
            self.rows.setdefault(entries[place].finger, []).append(len(self.entries))
            self.entries.append(entries[place])
        self._owners |= owners
        return len(new)

    def remove(self, finger: str) -> int:
        """Give the number of templates that went."""
        gone = self.rows_of(finger)
        kept = np.delete(np.arange(len(self.entries)), gone)
        entries, arrays = [self.entries[row] for row in kept], self.take(kept) if len(kept) else {}
        vars(self).update(vars(Enrolled()))
        self.add(entries, arrays)
        return len(gone)

    def arrays(self) -> Arrays:
        if len(self._batches) > 1:
            self._batches, self._starts = [joined(self._batches)], [0]
        return self._batches[0] if self._batches else {}

    def take(self, rows: IntArray) -> Arrays:
        if len(self._batches) == 1 or len(rows) > len(self.entries) / 10:
            return {name: array[rows] for name, array in self.arrays().items()}
        batches = np.searchsorted(self._starts, rows, "right") - 1
        places = ((self._batches[n], row - self._starts[n]) for n, row in zip(batches, rows, strict=True))
        return joined([{name: array[i : i + 1] for name, array in batch.items()} for batch, i in places])
