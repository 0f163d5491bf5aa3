"""What a notebook opens first: its study, and the folder that its figures and tables go to."""

import io
import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from fvlib.cache import digest, use_cache
from fvlib.report import tables
from fvlib.report.folder import prepare_folder, read_record, write_record
from fvlib.settings import PROFILES
from fvlib.stages import Study
from fvlib.storage import atomic


@dataclass
class Run:
    notebook: str
    study: Study
    folder: Path
    record: dict[str, Any]
    started: float = field(default_factory=time.perf_counter)

    @property
    def title(self) -> str:
        """The database, as every figure and table names it."""
        return self.study.data.name + (", quick rehearsal" if self.record["profile"] == "quick" else "")

    @property
    def is_reference(self) -> bool:
        """Whether this is the unchanged `quick` synthetic run, whose results the notebooks assert."""
        return self.study.data.synthetic and self.study.settings == PROFILES["quick"]

    def figure(self, name: str, figure: Figure, points: pd.DataFrame | None = None) -> None:
        """Show a diagram or a plot, and save it under `figures/` with its curves' points."""
        self._show(self.folder / "figures" / name, figure)
        if points is not None:
            tables.write_csv(self.folder / "figures" / f"{name}.csv", points.assign(database=self.title))

    def sample(self, name: str, figure: Figure) -> None:
        """Show a figure that holds finger images or codes, and save it under `samples/`."""
        self._show(self.folder / "samples" / name, figure)

    def table(
        self, name: str, caption: str, rows: Iterable[Mapping[str, object]], by: str = "method"
    ) -> pd.DataFrame:
        """Record results in `results.csv`, and save and return them as a table with the paper's values.

        Each row has a `metric` and a `value`, and may have the other columns of `results.csv`.
        """
        results = tables.results_frame(name, rows, self.study.data.name, self.record["profile"])
        tables.update_results(self.folder / "results.csv", results)
        table = tables.beside_published(results, by)
        tables.write_table(self.folder / "tables" / name, table, caption, self.title)
        return table

    def finish(self) -> None:
        """Note in `run.json` that this notebook has run, and warn of outputs that came from other inputs."""
        inputs = digest(self.record["dataset_digest"], self.record["profile"], self.study.settings)
        done = read_record(self.folder)["notebooks"]
        done[self.notebook] = {"seconds": round(time.perf_counter() - self.started, 1), "inputs": inputs}
        write_record(self.folder, self.record | {"notebooks": dict(sorted(done.items()))})
        if stale := [name for name, entry in done.items() if entry["inputs"] != inputs]:
            warnings.warn(f"rerun {', '.join(stale)}: they ran with other data or parameters", stacklevel=2)

    def _show(self, stem: Path, figure: Figure) -> None:
        figure.suptitle(f"{figure.get_suptitle()} ({self.title})", fontweight="bold", parse_math=False)
        for suffix, metadata in ((".png", None), (".pdf", {"CreationDate": None})):
            with atomic(stem.with_suffix(suffix)) as partial:
                figure.savefig(partial, dpi=130, metadata=metadata)
        preview = io.BytesIO()
        figure.savefig(preview, dpi=85, format="png")
        display(Image(preview.getvalue()))


def open_run(
    notebook: str, dataset: str | Path, profile: str, out: str | Path | None, **changes: object
) -> Run:
    """Open or start a run. A parameter left at None keeps the value that the run folder has."""
    study, folder, record = prepare_folder(dataset, profile, out, changes, resume=True)
    use_cache(folder / "cache")
    run = Run(notebook, study, folder, record)
    print(f"{run.title}: {len(study.data)} images of {len(study.data.fingers)} fingers.")
    if record["changes"]:
        print("Changed from the profile:", *(f"{name}={value}" for name, value in record["changes"].items()))
    return run
