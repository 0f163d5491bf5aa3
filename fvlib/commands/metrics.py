"""`fvlib metrics`: error rates from anyone's score file."""

from pathlib import Path
from typing import Any

import numpy as np

from fvlib.commands.outputs import check_plot, save_plot
from fvlib.data.dataset import printable
from fvlib.errors import InputError
from fvlib.evaluation.identification import meets_every_finger
from fvlib.evaluation.intervals import estimate_eer, resampled_unit
from fvlib.evaluation.measures import field_measures
from fvlib.evaluation.rates import eer, without_failures
from fvlib.evaluation.scores import Scores
from fvlib.score_files.reading import read_apart, read_labelled


def metrics(
    path: Path, impostor: Path | None, are_distances: bool, columns: str, histogram: bool, plot: Path | None
) -> dict[str, Any]:
    """With `impostor`, `path` holds the genuine scores."""
    check_plot(plot, filter(None, [path, impostor]))
    if impostor is None and histogram:
        raise InputError("--histogram is the form of an impostor file; name the genuine file and then that")
    if impostor is None:
        scores, notes = read_labelled(path, are_distances, columns)
    elif path.samefile(impostor):
        raise InputError("the genuine and the impostor file are the same; name two files")
    else:
        scores, notes = read_apart(path, impostor, are_distances, columns, histogram)
    estimate = estimate_eer(scores)
    failed = sum(int(np.isinf(kind).sum()) for kind in (scores.genuine, scores.impostor))
    if estimate.value > 0.5:
        _check_polarity(scores, are_distances, two_files=impostor is not None)
    ranked = meets_every_finger(scores)
    if plot:
        from fvlib.plots.scores import (
            plot_scores,
            score_points,  # matplotlib is slow to import
        )

        points = {printable(path.stem): score_points(scores, ranked)}
        save_plot(plot_scores(points, printable(path.name)), plot)
    counts = {"resampled": resampled_unit(scores), "failed_scores": failed, "notes": notes}
    return field_measures(scores, estimate, ranked) | counts | _failed_probes(scores)


def _failed_probes(scores: Scores) -> dict[str, float]:
    """Those with failures alone, if the file names probes."""
    if not scores.samples:
        return {}
    seen, acquired = np.zeros((2, len(scores.samples)), bool)
    for distances, pairs in (*scores.runs(genuine=True), *scores.runs(genuine=False)):
        seen[pairs[:, 1]] = acquired[pairs[np.isfinite(distances), 1]] = True
    failed = int(seen.sum() - acquired.sum())
    return {"failed": failed, "failure_to_acquire_percent": 100 * failed / int(seen.sum())}


def _check_polarity(scores: Scores, are_distances: bool, two_files: bool) -> None:
    """Failures alone can raise the EER above a half, so they are left out here."""
    genuine, impostor = without_failures(scores.genuine, scores.impostor)
    if len(genuine) and len(impostor) and (rate := eer(genuine, impostor)) > 0.5 + 1e-9:
        remedy = "leave --distances out" if are_distances else "add --distances if lower means more alike"
        order = ", or name the genuine file first" * two_files + ", or see --columns"
        raise InputError(
            f"the EER would be {rate:.1%}, so the polarity of the scores is reversed; {remedy}{order}"
        )
