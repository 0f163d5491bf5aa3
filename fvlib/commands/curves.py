"""`--plot`, `--curve` and `--table`, for `evaluate` and `metrics` alike."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fvlib.commands.outputs import check_output, check_plot, is_our_plot, save_plot
from fvlib.compute.progress import tell
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.scores import Scores
from fvlib.files.storage import safe_name

KINDS = ("det", "roc", "cmc", "histogram", "dir")
PRINT_DPI = 300


def suffixed(path: Path, *names: str) -> Path:
    """The path with the names that are not empty after its stem."""
    return path.with_stem("-".join([path.stem, *map(safe_name, filter(None, names))]))


class Curves:
    """One dataset's plots: all in one figure or, with `kinds`, each alone."""

    def __init__(
        self, path: Path | None, kinds: Sequence[str], inputs: Sequence[Path], name: str = ""
    ) -> None:
        for kind in (kinds := list(dict.fromkeys(kinds))):
            require_choice("curve", kind, KINDS)
        if kinds and not path:
            raise InputError("--curve needs a file; add --plot FILE")
        check_plot(path, inputs)
        self.paths = {k: suffixed(path, name, k * (len(kinds) > 1)) for k in kinds or [""]} if path else {}
        self.points: dict[str, Any] = {}
        for made_up in set(self.paths.values()) - {path}:
            check_output(made_up, inputs)
            if made_up.exists() and not is_our_plot(made_up):
                raise InputError(f"{made_up} would be replaced, and is not fvlib's; move it, or name another")

    def add(self, method: str, scores: Scores, result: Mapping[str, Any]) -> None:
        if self.paths:
            from fvlib.plots.scores import points_for  # matplotlib is slow to import

            self.points[method] = points_for(scores, result)

    def save(self, title: str, synthetic: bool = False) -> None:
        for kind, path in self.paths.items():
            from fvlib.plots.scores import plot_curve, plot_scores

            if kind:
                save_plot(plot_curve(self.points, kind, "synthetic" * synthetic), path, PRINT_DPI)
            else:
                save_plot(plot_scores(self.points, title), path)


def check_table_file(path: Path | None, inputs: Sequence[Path]) -> None:
    if path:
        from fvlib.report.comparison import check_table  # pandas is slow to import

        check_table(path)
        check_output(path, inputs)


def save_table(path: Path, results: Sequence[Mapping[str, Any]]) -> None:
    from fvlib.report.comparison import write_comparison

    write_comparison(path, results)
    tell(f"Wrote {path}")
