"""The table of methods: for each, how a region becomes a template, and how templates are compared."""

from collections.abc import Callable, Sequence

from fvlib.errors import InputError, require_choice
from fvlib.methods.elastic_ridges import ELASTIC_RIDGES, elastic_method
from fvlib.methods.method import Method
from fvlib.methods.own import OwnMethod, imported_method, own_method
from fvlib.methods.qin2013 import NAMES_2013, method_2013
from fvlib.methods.qin2019 import NAMES_2019, method_2019
from fvlib.settings import Settings

PAPERS: dict[int, Sequence[str]] = {2019: NAMES_2019, 2013: NAMES_2013}
BUILDERS: dict[int, Callable[[str, Settings], Method]] = {2019: method_2019, 2013: method_2013}
OTHERS = {ELASTIC_RIDGES: elastic_method}  # of neither paper
LABELS = {
    "repeated-line-tracking": "Repeated line tracking",
    "maximum-curvature": "Maximum curvature",
    "region-growth": "Region growth (reconstruction)",
    "wide-line": "Wide line detector",
    "gabor": "Gabor filters",
    "mean-curvature": "Mean curvature",
    "difference-curvature": "Difference curvature",
    "cnn": "CNN",
    "scnn-lstm-unsupervised": "SCNN-LSTM, unsupervised",
    "scnn-lstm": "SCNN-LSTM, supervised",
    "sift": "SIFT",
    "orientation": "Orientation code",
    "fusion-sum": "Weighted sum",
    "fusion-svm": "SVM fusion",
    ELASTIC_RIDGES: "Elastic ridges",
}
# The lowest errors on the tuning fingers, of the methods that need no training and of the binary codes.
DEFAULT_METHOD, DEFAULT_CODE = ELASTIC_RIDGES, "wide-line"


def get_method(name: str | OwnMethod | Method, settings: Settings, paper: int | None = None) -> Method:
    """One of `LABELS` or a user's own, with the matcher and the training that `settings` ask for.

    A name that both papers use means the 2019 pipeline, unless `paper` is 2013.
    """
    if isinstance(name, str) and ":" in name:
        name = imported_method(name)
    if isinstance(name, Method):
        return name
    if isinstance(name, OwnMethod):
        return own_method(name, settings)
    year = paper_of(name, paper)
    return BUILDERS[year](name, settings) if year else OTHERS[name](settings)


def paper_of(name: str, preferred: int | None = None) -> int | None:
    """The year of the paper whose pipeline a name stands for, or None for the project's or a user's own."""
    if ":" not in name:
        require_choice("method", name, LABELS)
    if preferred not in (None, *PAPERS):
        raise InputError(f"unknown paper {preferred}; choose from 2019, 2013")
    papers = [year for year, names in PAPERS.items() if name in names]
    return preferred if preferred in papers else next(iter(papers), None)
