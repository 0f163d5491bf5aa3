"""Writing scores."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from fvlib.data.dataset import Sample
from fvlib.errors import require_choice
from fvlib.evaluation.scores import Scores
from fvlib.files.storage import atomic
from fvlib.files.text import inert
from fvlib.score_files.formats import BOB_COLUMNS, FAILED

FORMATS = ("bob", "four-column", "pyeer")
DIGITS = 9  # a spreadsheet keeps these when it saves the file again
ROWS = 100_000  # at a time


def score_format(path: Path, chosen: str | None) -> str:
    """The chosen format, else bob's CSV for a .csv file and its four columns for any other."""
    chosen = chosen or ("bob" if path.suffix.lower() == ".csv" else "four-column")
    require_choice("score format", chosen, FORMATS)
    return chosen


def score_paths(path: Path, form: str) -> list[Path]:
    """The files that `write_scores` writes."""
    kinds = ("-genuine", "-impostor") if form == "pyeer" else ("",)
    return [path.with_name(f"{path.stem}{kind}{path.suffix}") for kind in kinds]


def holds_our_scores(path: Path, samples: Sequence[Sample]) -> bool:
    """Whether a file begins as `write_scores` would begin one for these samples."""
    with path.open(encoding="utf-8", errors="replace") as file:
        first = file.readline(2**16)
        second = file.readline(2**16)
    names = [inert(sample.name) for sample in samples]
    if first == ",".join(BOB_COLUMNS) + "\n":
        return second.startswith(tuple(f"{_quoted(name)}," for name in names))
    cells = first.split()
    return len(cells) == 4 and cells[2].removesuffix(FAILED) in map(_one_word, names)


def write_scores(scores: Scores, path: Path, form: str) -> None:
    names = [inert(sample.name) for sample in scores.samples]
    fingers = [inert(finger) for finger in _kept_apart([sample.finger for sample in scores.samples])]
    as_cell = _quoted if form == "bob" else _one_word
    labels = [(as_cell(name), as_cell(finger)) for name, finger in zip(names, fingers, strict=True)]
    if form == "bob":
        as_probe = [f"{name},{finger},{name}," for name, finger in labels]
        as_gallery = [f"{name},{finger}," for name, finger in labels]
    else:
        as_probe = [f"{finger} {name} " for name, finger in labels]
        as_gallery = [f"{finger} " for _, finger in labels]
    failure, as_failed = np.nan, as_probe
    if form == "pyeer":  # it knows no failures, and draws only finite scores, so they get the lowest
        worst = max(
            kind.max(initial=0, where=np.isfinite(kind)) for kind in (scores.genuine, scores.impostor)
        )
        failure = -2 * float(worst) - 1
        as_failed = [f"{finger} {name}{FAILED} " for name, finger in labels]

    def lines(genuine: bool) -> Iterator[str]:
        for distances, pairs in scores.runs(genuine, ROWS):
            galleries, probes = pairs.T.tolist()
            similarities = np.where(np.isinf(distances), failure, 0 - distances).tolist()
            rows = zip(galleries, probes, similarities, strict=True)
            written = []
            if form == "bob":
                for gallery, probe, score in rows:
                    written.append(f"{as_probe[probe]}{as_gallery[gallery]}{score:.{DIGITS}g}\n")
            else:
                for gallery, probe, score in rows:
                    probe_cells = as_failed[probe] if score == failure else as_probe[probe]
                    written.append(f"{as_gallery[gallery]}{probe_cells}{score:.{DIGITS}g}\n")
            yield "".join(written)

    contents = [[True], [False]] if form == "pyeer" else [[True, False]]
    for target, kinds in zip(score_paths(path, form), contents, strict=True):
        with atomic(target.resolve()) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            if form == "bob":
                file.write(",".join(BOB_COLUMNS) + "\n")
            for kind in kinds:
                file.writelines(lines(kind))


def _kept_apart(fingers: Sequence[str]) -> list[str]:
    """A spreadsheet turns 001 into 1, and 1-2 into a date. If that could join two fingers, they stay text."""
    numeric = {name for name in fingers if re.fullmatch(r"[\W\deE]+", name)}
    whole = {int(name) for name in numeric if re.fullmatch("[0-9]{1,11}", name)}
    return [f"'{name}" if name in numeric and len(whole) < len(numeric) else name for name in fingers]


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[,;"\s]', text) else text


def _one_word(text: str) -> str:
    return re.sub(r'[\s,;"%#]', lambda found: quote(found[0]), text)
