"""`fvlib evaluate`, and `fvlib.evaluate`: methods by datasets."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fvlib import stages
from fvlib.cache import default_compute
from fvlib.commands.choice import Choice, Source, choose, command_study, methods_for, profile_for
from fvlib.commands.results import Results
from fvlib.commands.saving import Files, Saver
from fvlib.compute.place import Compute
from fvlib.compute.progress import tell
from fvlib.data.dataset import Dataset, files_of
from fvlib.data.loading import dataset_path
from fvlib.errors import InputError
from fvlib.evaluation.measures import standings
from fvlib.evaluation.scores import Scores
from fvlib.experiments.plan import Design, Plan, plan_for
from fvlib.experiments.shelf import Shelf
from fvlib.experiments.trial import Trained, scored, trained
from fvlib.experiments.tuning import check_grid
from fvlib.methods.method import Method
from fvlib.methods.scanner_faults import scanner_notes
from fvlib.methods.table import Named
from fvlib.stages import Study

SUSPECT_EER = 8  # percent


def evaluate(
    datasets: Source | Sequence[Source],
    methods: Named | list[Named] | None = None,
    *,
    protocol: str | None = None,
    pairs: str | Path | Sequence[Sequence[str]] | None = None,
    folds: int | None = None,
    train_on: Source | None = None,
    fingers: str | None = None,
    tune: bool = False,
    paper: int | None = None,
    profile: str | None = None,
    model: str | Path | None = None,
    save_model: str | Path | None = None,
    compute: Compute | None = None,
    **settings: object,
) -> Results:
    """Score each method on each dataset. The keywords are the options of `fvlib evaluate`.

    Parameters
    ----------
    datasets : one or a list, each a `Dataset` or what `load_dataset` takes
    methods : one or a list, each what `get_method` takes. A tuple of methods is their fusion
    pairs : a CSV file, or pairs of the samples' names
    **settings : such as `seed`, `roi`, `cropped`, `matcher` or `max_shift`
    """
    sources = [datasets] if isinstance(datasets, str | Path | Dataset) else list(datasets)
    names = methods if isinstance(methods, list) else [methods] if methods else []
    design = Design(protocol, pairs, folds, train_on, fingers, tune)
    folder, compute = None if model is None else Path(model), compute or default_compute()
    choice = choose(names, paper, profile_for(profile, sources), folder, settings, compute, may_train=True)
    files = Files(models=None if save_model is None else Path(save_model))
    kept: dict[tuple[str, str], Scores] = {}
    return Results(evaluation(sources, choice, design, files, kept.__setitem__), kept)


def evaluation(
    sources: Sequence[Source],
    choice: Choice,
    design: Design,
    files: Files,
    keep: Callable[[tuple[str, str], Scores], None] = lambda *_: None,
) -> list[dict[str, Any]]:
    """One result for each dataset and method. All that can be checked is, before any work starts."""
    learns = design.tune or any(method.fit for method in choice.methods)
    if learns and choice.compute.cache is None:  # methods that learn share their networks through it
        choice = replace(choice, compute=replace(choice.compute, cache={}))
    studies = _studies(sources, choice, design)
    home = (
        None
        if design.train_on is None
        else Shelf(command_study(design.train_on, choice.settings, choice.compute))
    )
    trains = design.tune or any(map(choice.trains, choice.methods))
    for method in choice.methods if design.tune else ():
        check_grid(method)
    shelves = [Shelf(study, whole=bool(design.folds)) for study in studies]
    methods = [methods_for(choice, (home or shelf).study.data) for shelf in shelves]
    plans = [
        plan_for(
            shelf.study.data,
            design,
            trains,
            home.study.data if home else None,
            is_known=design.fingers is None and _has_seen(choice, these[0], shelf),
        )
        for shelf, these in zip(shelves, methods, strict=True)
    ]
    saver = Saver(files, choice, plans, design, _inputs(sources, design, [*shelves, *filter(None, [home])]))
    tell(*choice.notes, "No method learns, so --train-on changes nothing." * bool(home and not trains))

    results: list[dict[str, Any]] = []
    elsewhere: dict[str, Trained] = {}  # what has trained on another dataset serves for all
    for plan, these in zip(plans, methods, strict=True):
        shelf = shelves.pop(0)  # so that its regions are freed in turn
        shelf = shelf if plan.data is shelf.study.data else Shelf(replace(shelf.study, data=plan.data))
        tell(*plan.data.notes, *plan.notes)
        _refuse_seen(choice, these[0], plan, shelf, home or shelf)
        rows, estimates = [], []
        for method in these:
            given, place = choice.given_model(method), home or shelf
            if method.name in elsewhere:
                ready = [elsewhere[method.name]]
            else:
                ready = [trained(method, given, place, each, design.tune) for each in plan.rounds]
                saver.model(method, ready[0].untuned_model, place, plan.rounds[0])
            if home:
                elsewhere[method.name] = ready[0]
            outcome = scored(ready, shelf, plan)
            shown = ready[0].method if len(ready) == 1 else method
            rows.append(_row(shown, outcome.measures, choice, design, plan, place))
            estimates.append(outcome.estimate)
            saver.scores(plan.data.name, method.name, outcome.scores, rows[-1])
            keep((plan.data.name, method.name), outcome.scores)
            del outcome  # whose scores may take gigabytes
        tell(*_scanner_notes(plan.data, rows))
        places = standings([method.name for method in these], estimates)
        results += [row | place for row, place in zip(rows, places, strict=True)]
        saver.plots(plan)
    saver.table(results)
    return results


def _scanner_notes(data: Dataset, rows: Sequence[dict[str, Any]]) -> list[str]:
    """A turned session ruins every method, so one good result rules it out."""
    return scanner_notes(data, sessions=min(row["eer_percent"] for row in rows) > SUSPECT_EER)


def _studies(sources: Sequence[Source], choice: Choice, design: Design) -> list[Study]:
    """Datasets of one name are told apart by how the user has named them."""
    if not sources or (design.pairs is not None and len(sources) > 1):
        raise InputError("a list of pairs is of one dataset; name one" if sources else "name a dataset")
    places = [each if isinstance(each, Dataset) else dataset_path(each) for each in sources]
    home = design.train_on
    if home is not None and (home if isinstance(home, Dataset) else dataset_path(home)) in places:
        raise InputError(
            "--train-on names a dataset that is also to be scored; leave one out, or use --folds"
        )
    if len(set(places)) < len(places):
        raise InputError("a dataset is named twice; leave one out")
    studies = [command_study(source, choice.settings, choice.compute) for source in sources]
    counts = Counter(study.data.name for study in studies)
    for number, (study, source) in enumerate(zip(studies, sources, strict=True)):
        if counts[study.data.name] > 1:
            name = f"{source.name} {number + 1}" if isinstance(source, Dataset) else str(source)
            studies[number] = replace(study, data=replace(study.data, name=name))
    return studies


def _inputs(sources: Sequence[Source], design: Design, shelves: Sequence[Shelf]) -> list[Path]:
    named = [each for each in (*sources, design.train_on, design.pairs) if isinstance(each, str | Path)]
    return [
        *map(dataset_path, named),
        *(file for each in shelves for file in files_of(each.study.data.samples)),
        *filter(None, (each.study.data.manifest for each in shelves)),
    ]


def _has_seen(choice: Choice, method: Method, shelf: Shelf) -> bool:
    """Whether a given model was trained on this dataset: by its name, or by any of its pictures."""
    data = shelf.study.data
    if not choice.seen or any(each.dataset == data.name for each in choice.seen):
        return bool(choice.seen)
    pictures = set(shelf.regions(method, data.samples).pictures)
    return any(not pictures.isdisjoint(each.pictures) for each in choice.seen)


def _refuse_seen(choice: Choice, method: Method, plan: Plan, shelf: Shelf, home: Shelf) -> None:
    for each in plan.rounds:
        regions = shelf.regions(method, each.test)
        tell(*regions.duplicate_notes)
        learned = [home.provenance(method, each.train, each.validation)] if each.train else []
        for seen in (*choice.seen, *learned):
            stages.refuse_seen(regions, seen)


def _row(
    method: Method, measures: dict[str, Any], choice: Choice, design: Design, plan: Plan, home: Shelf
) -> dict[str, Any]:
    data = plan.data
    what = {
        "method": method.name,
        "database": data.name,
        "protocol": plan.protocol_name,
        "fingers": plan.part,
    }
    pipeline = method.pipeline(choice.settings.roi, data.cropped)
    if design.tune and design.folds:
        pipeline += ", before each fold's tuning"
    how = {
        "cropped": data.cropped,
        "pipeline": pipeline,
        "folds": design.folds,
        "trained_on": " and ".join(dict.fromkeys(_teachers(method, choice, home))) or None,
    }
    return what | measures | choice.describe(method) | how


def _teachers(method: Method, choice: Choice, home: Shelf) -> Iterator[str]:
    if provenance := choice.provenances.get(method.name):
        yield provenance.dataset
    if choice.trains(method):
        yield home.study.data.name
