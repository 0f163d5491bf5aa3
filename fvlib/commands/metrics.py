"""`fvlib metrics`, and `fvlib.metrics`: error rates from anyone's score files."""

from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fvlib.commands.curves import Curves, check_table_file, save_table
from fvlib.commands.results import Results
from fvlib.data.dataset import printable
from fvlib.errors import InputError
from fvlib.evaluation.identification import directed, meets_every_finger
from fvlib.evaluation.intervals import estimate_eer, resampled_unit
from fvlib.evaluation.measures import field_measures, open_set_measures, standings
from fvlib.evaluation.open_set import has_unknown_probes
from fvlib.evaluation.rates import eer, without_failures
from fvlib.evaluation.scores import Scores
from fvlib.score_files.reading import read_systems


def metrics(
    *files: str | Path, distances: bool = False, columns: str = "", histogram: bool = False
) -> Results:
    """The error rates of one system a labelled file, or of one system's genuine and impostor files.

    The keywords are the options of `fvlib metrics`.
    """
    kept: dict[tuple[str, str], Scores] = {}
    rows = _measured(
        list(map(Path, files)),
        distances,
        columns,
        histogram,
        lambda name, scores, _: kept.update({("", name): scores}),
    )
    return Results(rows, kept)


def metrics_command(
    paths: Sequence[Path],
    are_distances: bool,
    columns: str,
    histogram: bool,
    plot: Path | None,
    kinds: Sequence[str],
    table: Path | None,
) -> list[dict[str, Any]]:
    curves = Curves(plot, kinds, paths)
    check_table_file(table, paths)
    rows = _measured(paths, are_distances, columns, histogram, curves.add)
    if table:
        save_table(table, rows)
    curves.save(printable(paths[0].name) if len(rows) == 1 else f"{len(rows)} systems")
    return rows


def _measured(
    paths: Sequence[Path],
    are_distances: bool,
    columns: str,
    histogram: bool,
    keep: Callable[[str, Scores, dict[str, Any]], None],
) -> list[dict[str, Any]]:
    if not paths or (histogram and len(paths) != 2):
        raise InputError(
            "--histogram is the form of an impostor file; name the genuine file and then that"
            if paths
            else "name a score file"
        )
    if any(first.samefile(second) for first, second in combinations(paths, 2)):
        raise InputError("two of the files are the same; name each once")
    rows: list[dict[str, Any]] = []
    estimates = []
    systems = read_systems(paths, are_distances, columns, histogram)
    for name, (scores, notes, two_files) in zip(_names(paths), systems, strict=False):
        estimates.append(estimate_eer(scores))
        if estimates[-1].value > 0.5:
            _check_polarity(
                scores, are_distances, two_files, f"{name}: " * (len(paths) > 1 and not two_files)
            )
        ranked = scores.unordered or meets_every_finger(scores)
        failed = sum(int(np.isinf(kind).sum()) for kind in (scores.genuine, scores.impostor))
        row = {"method": name} | field_measures(scores, estimates[-1], ranked) | _failed_probes(scores)
        row |= {"resampled": resampled_unit(scores), "failed_scores": failed, "notes": notes}
        if ranked and has_unknown_probes(scores):
            row |= open_set_measures(scores)
        if rows and any(row[kind] != rows[0][kind] for kind in ("genuine", "impostor")):
            notes.append(f"{name} and {rows[0]['method']} have unlike counts of scores, and so other trials.")
        rows.append(row)
        keep(name, scores, row)
    places = standings([row["method"] for row in rows], estimates)
    return [row | place for row, place in zip(rows, places, strict=True)]


def _names(paths: Sequence[Path]) -> list[str]:
    """As much of each path as tells them apart."""
    stems = [path.stem for path in paths]
    return list(map(printable, stems if len(set(stems)) == len(paths) else map(Path.as_posix, paths)))


def _failed_probes(scores: Scores) -> dict[str, float]:
    """Those with failures alone, if the file names probes."""
    if not scores.samples:
        return {}
    seen, acquired = np.zeros((2, len(scores.samples)), bool)
    for distances, _, probes in (*directed(scores, genuine=True), *directed(scores, genuine=False)):
        seen[probes] = acquired[probes[np.isfinite(distances)]] = True
    failed = int(seen.sum() - acquired.sum())
    return {"failed": failed, "failure_to_acquire_percent": 100 * failed / int(seen.sum())}


def _check_polarity(scores: Scores, are_distances: bool, two_files: bool, whose: str) -> None:
    """Failures alone can raise the EER above a half, so they are left out here."""
    genuine, impostor = without_failures(scores.genuine, scores.impostor)
    if len(genuine) and len(impostor) and (rate := eer(genuine, impostor)) > 0.5 + 1e-9:
        remedy = "leave --distances out" if are_distances else "add --distances if lower means more alike"
        order = ", or name the genuine file first" * two_files + ", or see --columns"
        raise InputError(
            f"{whose}the EER would be {rate:.1%}, so the polarity of the scores is reversed; {remedy}{order}"
        )
