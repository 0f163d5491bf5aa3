"""What `fvlib.evaluate` and `fvlib.metrics` return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fvlib.commands.curves import KINDS, PRINT_DPI, check_table_file, save_table
from fvlib.commands.outputs import check_plot, save_plot
from fvlib.commands.summaries import evaluation_summary, systems_summary
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.scores import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Results:
    """A list of the objects that `--json` prints, which shows as a table.

    `scores[database, method]` holds the distances behind each. Score files have the database "".
    """

    rows: list[dict[str, Any]]
    scores: dict[tuple[str, str], Scores] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.rows[index]

    def __repr__(self) -> str:
        return (evaluation_summary if "database" in self.rows[0] else systems_summary)(self.rows)

    def _repr_markdown_(self) -> str:
        from fvlib.report.comparison import markdown  # pandas is slow to import

        return markdown(self.rows)

    def table(self, path: str | Path) -> None:
        """Write the table for a paper, as LaTeX, Markdown or CSV by the suffix."""
        check_table_file(Path(path), [])
        save_table(Path(path), self.rows)

    def plot(self, curve: str, path: str | Path | None = None, database: str | None = None) -> Figure:
        """`det`, `roc`, `cmc`, `histogram` or `dir`, a column wide. With a `path`, it is also saved.

        Where there are several databases, name one.
        """
        from fvlib.plots.scores import plot_curve, points_for  # matplotlib is slow to import

        require_choice("curve", curve, KINDS)
        databases = list(dict.fromkeys(name for name, _ in self.scores))
        if database is None and len(databases) > 1:
            raise InputError(f"a plot shows one database; give database= one of {', '.join(databases)}")
        require_choice("database", name := databases[0] if database is None else database, databases)
        rows = [row for row in self.rows if row.get("database", "") == name]
        points = {row["method"]: points_for(self.scores[name, row["method"]], row) for row in rows}
        figure = plot_curve(points, curve, "synthetic" * (name == "synthetic"))
        if path is not None:
            check_plot(Path(path), [])
            save_plot(figure, Path(path), PRINT_DPI)
        return figure
