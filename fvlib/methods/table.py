"""The table of methods: for each, how a region becomes a template, and how templates are compared."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fvlib.arrays import Shape
from fvlib.errors import InputError, require_choice
from fvlib.methods.acquisition import check_roi, is_own_roi
from fvlib.methods.elastic_ridges import ELASTIC_RIDGES
from fvlib.methods.elastic_variants import elastic_variant
from fvlib.methods.fused import fused_method
from fvlib.methods.matchers import choose_matcher
from fvlib.methods.method import Method, thickening_of
from fvlib.methods.own import OwnMethod, imported_method, with_own_distance, with_own_extractor
from fvlib.methods.parameters import (
    Parameters,
    joined_name,
    own_parameters,
    rows_and_columns,
    split_name,
)
from fvlib.methods.preprocessing import preprocessed
from fvlib.methods.qin2013 import NAMES_2013, method_2013
from fvlib.methods.qin2019 import NAMES_2019, code_method, method_2019
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.settings import Settings

Named = str | OwnMethod | Method | tuple[Any, ...]  # a tuple of methods stands for their fusion
Builder = Callable[[str, Settings, Parameters, Shape | None], Method]

PAPERS: dict[int, Sequence[str]] = {2019: NAMES_2019, 2013: NAMES_2013}
BUILDERS: dict[int, Builder] = {2019: method_2019, 2013: method_2013}
OTHERS: dict[str, Builder] = {ELASTIC_RIDGES: elastic_variant, "principal-curvature": method_2019}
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
    "principal-curvature": "Principal curvature",
    ELASTIC_RIDGES: "Elastic ridges",
}
# The lowest errors on the tuning fingers, of the methods that need no training and of the binary codes.
DEFAULT_METHOD, DEFAULT_CODE = ELASTIC_RIDGES, "wide-line"


def get_method(
    name: Named, settings: Settings | None = None, paper: int | None = None, **parameters: Any
) -> Method:
    """One of `LABELS`, a user's own, or a fusion, with the matcher and the training that `settings` ask for.

    Parameters
    ----------
    name : such as "gabor", "gabor:wavelength=8", "mine:code", an `OwnMethod`, or for a fusion "A+B" or (A, B)
    paper : a name that both papers use means the 2019 pipeline, unless this is 2013
    **parameters : as after the colon. A fusion has only `rule`, "sum" or "svm"
    """
    settings = settings or Settings()
    parts, rule = fused_names(name) if isinstance(name, str) else ([], "")
    if len(parts) > 1:
        name, parameters = tuple(parts), {"rule": rule or "sum"} | parameters
    if isinstance(name, tuple):
        for key in parameters:
            require_choice("parameter of a fusion", key, ["rule"])
        methods = [get_method(part, settings, paper) for part in name]
        return fused_method(methods, parameters.get("rule", "sum"), settings.seed)
    if isinstance(name, str):
        name, written = split_name(name)
        parameters = written | parameters
        if (head := name.partition(":")[0]) in LABELS and head != name and not Path(f"{head}.py").exists():
            raise InputError(f"cannot read {name!r}; write parameters as {head}:key=value,key=value")
        name = imported_method(name) if ":" in name else name
    if not isinstance(name, Method):
        return _built(OwnMethod(name) if callable(name) else name, settings, paper, parameters)
    if parameters:
        raise InputError(f"{name.name} is a finished method, and takes no parameters; give them to its name")
    return name


def paper_of(name: str, preferred: int | None = None) -> int | None:
    """The year of the paper whose pipeline a name stands for, or None for any other method."""
    name, parameters = split_name(name)
    if ":" not in name and "+" not in name:
        require_choice("method", name, LABELS)
    if "paper" in parameters:
        years = [str(year) for year, names in PAPERS.items() if name in names]
        require_choice(f"paper for {name}", parameters["paper"], years or ["none"])
        return int(parameters["paper"]) if years else None
    if preferred not in (None, *PAPERS):
        raise InputError(f"unknown paper {preferred}; choose from 2019, 2013")
    papers = [year for year, names in PAPERS.items() if name in names]
    return preferred if preferred in papers else next(iter(papers), None)


def fused_names(name: str) -> tuple[list[str], str]:
    """The parts of `A+B@rule`, and any rule. A plus may also be a number's, or a file's."""
    source = re.split(r":\w+(?::|$)", name)[0]
    parts = [part.strip() for part in re.split(r"(?<!\de)\+|\+(?!\d)", name)]
    if len(parts) == 1 or ("+" in source and Path(source).is_file()):
        return [name], ""
    parts[-1], _, rule = parts[-1].partition("@")
    return parts, rule


def _built(source: str | OwnMethod, settings: Settings, paper: int | None, parameters: Parameters) -> Method:
    """What every method can be given goes round what is its own."""
    given = dict(parameters)
    if isinstance(source, OwnMethod):
        fields: dict[str, Any] = {"shape": source.shape, "thickening": source.thickening}
        fields |= {"roi": source.region, "preprocess": source.preprocess}
        named = {key: value for key, value in fields.items() if value is not None}
        given = split_name(source.base)[1] | named | given
        name, method = source.label, _own(source, _matching(settings, given), paper, given)
    else:
        name, method = source, _built_in(source, _matching(settings, given), paper, given)
    for key, has in {"matcher": method.matcher.name, "max_shift": method.matcher.max_shift}.items():
        if key in given and (not has or (key == "matcher" and has != given[key])):
            raise InputError(f"{name} keeps its matcher, {method.matcher}; leave {key} out")
    if "preprocess" in given:
        method = preprocessed(method, given["preprocess"])
    if roi := given.get("roi", ""):
        check_roi(roi)

    def variant(**changes: Any) -> Method:
        return _built(source, settings, paper, {**parameters, **changes})

    is_own = method.own or is_own_roi(roi)
    full_name = joined_name(name, parameters)
    return replace(method, name=full_name, roi=roi, own=is_own, fixed=given, variant=variant)


def _matching(settings: Settings, given: Parameters) -> Settings:
    """A range of shifts belongs to the matcher that it was chosen with."""
    if given.get("matcher", settings.matcher) != settings.matcher:
        settings = replace(settings, matcher=given["matcher"], max_shift=())
    if "max_shift" in given:
        settings = replace(settings, max_shift=rows_and_columns("max_shift", given["max_shift"], 0))
    return settings


def _shape(given: Parameters) -> Shape | None:
    return rows_and_columns("shape", given["shape"]) if "shape" in given else None


def _built_in(name: str, settings: Settings, paper: int | None, given: Parameters) -> Method:
    require_choice("method", name, LABELS)
    year = paper_of(joined_name(name, {key: given[key] for key in given if key == "paper"}), paper)
    if name == ELASTIC_RIDGES and "max_shift" in given:
        settings = replace(settings, matcher="")
    build = BUILDERS[year] if year else OTHERS[name]
    parameters = {key: value for key, value in given.items() if key != "paper"}
    return replace(build(name, settings, parameters, _shape(given)), paper=year, detector=name)


def _own(own: OwnMethod, settings: Settings, paper: int | None, given: Parameters) -> Method:
    keywords = {key: value for key, value in given.items() if key in own.keywords}
    rest = {key: value for key, value in given.items() if key not in keywords}
    if own.extract and own.distance and "thickening" in rest:
        raise InputError(f"{own.label} has its own distance, so fvlib does not thicken it; leave that out")
    if own.extract:
        own_parameters(own.label, given, [*own.keywords, "thickening", *["paper"] * bool(own.base)])
    if own.base:
        method = _built_in(split_name(own.base)[0], settings, paper, rest)
        if own.extract and not (own.distance or method.finish or method.unrolled):
            raise InputError(f"{own.base} has no binary code for {own.label} to replace; take another base")
    else:
        method = _no_detector(own, settings, rest)
    if own.extract:
        method = with_own_extractor(method, own, keywords, settings.seed)
    if own.distance:
        method = with_own_distance(method, own)
    unrolled = method.unrolled if own.unrolled is None else own.unrolled
    return replace(method, unrolled=unrolled, paper=None, own=True)


def _no_detector(own: OwnMethod, settings: Settings, given: Parameters) -> Method:
    """The 2019 pipeline, for an extractor to be put in front of. An own distance needs none of it."""
    shape = _shape(given) or PAPER_SHAPE
    if own.distance:
        matcher = choose_matcher(Settings(), 2019)
    else:
        # Stored galleries of methods with their own shape hold distances at the unscaled range.
        matcher = choose_matcher(settings, 2019, shape=shape, scaled=own.shape is None)
    return code_method(own.label, lambda regions, _: regions.masks, matcher, shape, thickening_of(given, 0))
