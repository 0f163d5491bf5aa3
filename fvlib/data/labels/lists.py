"""Tables beside a user's images that are no manifest, and yet may hold their labels."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import PurePosixPath

from fvlib.data.dataset import Sample
from fvlib.data.labels.manifest import MANIFEST_SUFFIXES, WORKBOOKS, manifest_text
from fvlib.data.labels.manifest_columns import parts_fingers
from fvlib.data.labels.trees import Tree
from fvlib.errors import InputError
from fvlib.files.text import Text, column_name


def other_labels(tree: Tree, samples: Sequence[Sample]) -> str:
    """Which table lists these images and parts their folders into groups, or nothing."""
    for name, path in tree.near_the_top(MANIFEST_SUFFIXES).items():
        with suppress(InputError, OSError, csv.Error):
            if any(_parting_columns(manifest_text(path), samples)):
                return f"{name} seems to give them other labels, but has no columns headed path and finger"
    return ""


def unread_workbooks(tree: Tree) -> tuple[str, ...]:
    return tuple(
        f"{name} is not read. If it holds the labels, save it as CSV."
        for name in tree.near_the_top(WORKBOOKS)
    )


def _parting_columns(text: Text, samples: Sequence[Sample]) -> Iterator[bool]:
    named = _by_any_name(samples)
    for delimiter in ",;\t ":
        # A file that is much longer, as one of scores is, lists no images.
        rows = list(islice(csv.reader(text.lines(), delimiter=delimiter), 2 * len(samples)))
        has_heading = rows and not any(_cleaned(cell) in named for cell in rows[0])
        heading = rows[0] if has_heading else []
        width = max(map(len, rows), default=0)
        for place in range(min(width, 4)):
            listed = [row for row in rows if place < len(row) and _cleaned(row[place]) in named]
            found = [named[_cleaned(row[place])] for row in listed]
            lists_most = 2 * len(found) > len(samples)
            lists_each_once = len({sample.name for sample in found}) == len(found)
            if lists_most and lists_each_once:
                fingers = [sample.finger for sample in found]
                sessions = [sample.session for sample in found]
                columns = zip(*listed, strict=False)
                for name, values in zip_longest(heading, columns):
                    yield bool(values) and parts_fingers(column_name(name or ""), values, fingers, sessions)


def _by_any_name(samples: Sequence[Sample]) -> dict[str, Sample]:
    """By its path or its file's name, with or without the suffix, where that is no other's."""
    pairs = []
    for sample in samples:
        path = PurePosixPath(sample.name)
        pairs += [(name, sample) for name in {sample.name, path.name, path.stem, str(path.with_suffix(""))}]
    counts = Counter(name for name, _ in pairs)
    return {name: sample for name, sample in pairs if counts[name] == 1}


def _cleaned(cell: str) -> str:
    return cell.strip().replace("\\", "/").removeprefix("./")
