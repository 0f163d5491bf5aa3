"""The one list of notebooks, and what each needs of a dataset.

An obstacle is the reason why the data is not enough for something, or nothing.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fvlib.data.dataset import Dataset
from fvlib.data.splits import split_fingers
from fvlib.evaluation.protocols import part_obstacle
from fvlib.replication.trials import LEAST_FINGERS


def _needs_fingers(data: Dataset) -> str:
    return "it needs fingers, and these are retinas" if data.retinas else ""


def _needs_training(data: Dataset) -> str:
    return _needs_fingers(data) or training_obstacle(data)


def _needs_halves(data: Dataset) -> str:
    repeated = sum(count > 1 for count in Counter(sample.finger for sample in data.samples).values())
    few = f"fusion needs {LEAST_FINGERS} fingers with two images or more, and there are {repeated}"
    return _needs_fingers(data) or (few if repeated < LEAST_FINGERS else "")


def _needs_truth(data: Dataset) -> str:
    return "" if data.synthetic or data.retinas else "only synthetic and chase have true vessel masks"


@dataclass(frozen=True)
class Notebook:
    name: str
    group: str  # the start of the names of its figures and tables
    papers: tuple[int, ...] = ()  # those whose replication needs it
    obstacle: Callable[[Dataset], str] = _needs_fingers
    saves_models: bool = False
    length: int = 0  # the longer its own work, the higher, and the sooner it starts
    alone: bool = False  # it measures times, so nothing runs beside it

    @property
    def path(self) -> Path:
        """In the wheel or, in an editable install, in the checkout."""
        package = Path(__file__).parents[1]
        home = package if (package / "notebooks").is_dir() else package.parent
        return home / "notebooks" / f"{self.name}.ipynb"


NOTEBOOKS = (
    Notebook("00_data", "qin2019", (2019, 2013)),
    Notebook("01_labeling", "qin2019", (2019,), _needs_training),
    Notebook("02_training", "qin2019", (2019,), _needs_training, length=3),
    Notebook("03_encoding", "qin2019", (2019,), _needs_training, saves_models=True, length=1),
    Notebook("04_matching", "qin2019", (2019,), length=1),
    Notebook("05_evaluation", "qin2019", (2019,), length=1),
    Notebook("06_timing", "qin2019", (2019,), alone=True),
    Notebook("07_difference_curvature", "qin2013", (2013,)),
    Notebook("08_subregion_matching", "qin2013", (2013,)),
    Notebook("09_fusion", "qin2013", (2013,), _needs_halves),
    Notebook("10_beyond_the_papers", "beyond", length=2),
    Notebook("11_verdicts", "verdicts", length=4),
    Notebook("12_your_own_method", "own", length=1),
    Notebook("13_true_veins", "truth", obstacle=_needs_truth),
)
# Each group's title, in the order of a run's page.
GROUPS = {
    "verdicts": "Verdicts",
    "qin2019": "Qin & Wang 2019",
    "qin2013": "Qin et al. 2013",
    "beyond": "Beyond the papers",
    "own": "Your own method",
    "truth": "Against the true vessels",
}


def notebook_obstacle(name: str, data: Dataset) -> str:
    """A user's own notebook needs fingers."""
    return next((each for each in NOTEBOOKS if each.name == name), Notebook(name, "own")).obstacle(data)


def training_obstacle(data: Dataset) -> str:
    if data.retinas:  # nothing is matched there, so no pairs are needed
        few = any(len(eyes) < 2 for eyes in split_fingers(data).values())
        return "nothing can be trained: there are under 8 eyes" * few
    for part in ("train", "validation"):
        if obstacle := part_obstacle("all-pairs", data, part):
            return f"nothing can be trained: {obstacle}"
    return ""
