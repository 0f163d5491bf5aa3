"""The files that `evaluate` writes: scores, plots, the table and models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fvlib.commands.choice import Choice
from fvlib.commands.curves import Curves, check_table_file, save_table, suffixed
from fvlib.commands.outputs import check_output, keep_private
from fvlib.compute.progress import tell
from fvlib.errors import InputError
from fvlib.evaluation.pair_lists import OPEN_SET
from fvlib.evaluation.scores import Scores
from fvlib.experiments.plan import Design, Plan, Round
from fvlib.experiments.shelf import Shelf
from fvlib.methods.method import Method
from fvlib.methods.stored import model_path, storage_of, store_model
from fvlib.score_files.writing import holds_our_scores, score_format, score_paths, write_scores


@dataclass(frozen=True)
class Files:
    scores: Path | None = None
    score_format: str | None = None
    plot: Path | None = None
    curves: Sequence[str] = ()
    table: Path | None = None
    models: Path | None = None


class Saver:
    """Checks every file when it is made, and writes each as soon as it can."""

    def __init__(
        self, files: Files, choice: Choice, plans: Sequence[Plan], design: Design, inputs: Sequence[Path]
    ) -> None:
        self.files, self.choice = files, choice
        self.score_files = _score_files(files, choice.methods, plans, inputs)
        if "dir" in files.curves and design.protocol != OPEN_SET:
            raise InputError(f"a DIR curve needs fingers that are not enrolled; add --protocol {OPEN_SET}")
        if "cmc" in files.curves and design.protocol == "fvc":
            raise InputError("under fvc, a probe does not meet every finger, so there is no CMC curve")
        names = [plan.data.name for plan in plans]
        self.curves = {
            name: Curves(files.plot, files.curves, inputs, name if len(names) > 1 else "") for name in names
        }
        check_table_file(files.table, inputs)
        targets = [path for named in self.score_files.values() for path in score_paths(*named)]
        targets += [path for each in self.curves.values() for path in each.paths.values()]
        targets += filter(None, [files.table])
        if len({str(path.resolve()).casefold() for path in targets}) < len(targets):
            raise InputError("two of the files to write would have one name; name the files or methods apart")
        if files.models:
            self._check_models(files.models, plans, design, inputs)

    def model(self, method: Method, model: Any, home: Shelf, parts: Round) -> None:
        if self.files.models and self.choice.trains(method):
            seen = home.provenance(method, parts.train, parts.validation)
            if earlier := self.choice.provenances.get(method.name):  # a fusion's given network
                seen.pictures.extend(earlier.pictures)
            store_model(self.files.models, method, model, seen)
            tell(f"Wrote {model_path(self.files.models, method)}")

    def scores(self, database: str, method: str, scores: Scores, row: dict[str, Any]) -> None:
        if named := self.score_files.get((database, method)):
            write_scores(scores, *named)
            tell(*(f"Wrote {path}" for path in score_paths(*named)))
        self.curves[database].add(method, scores, row)

    def plots(self, plan: Plan) -> None:
        title = f"{plan.data.name}, {plan.part} fingers, {plan.protocol_name}"
        self.curves[plan.data.name].save(title, plan.data.synthetic)

    def table(self, results: Sequence[dict[str, Any]]) -> None:
        if self.files.table:
            save_table(self.files.table, results)

    def _check_models(
        self, folder: Path, plans: Sequence[Plan], design: Design, inputs: Sequence[Path]
    ) -> None:
        if design.folds or (len(plans) > 1 and design.train_on is None):
            raise InputError(
                "--save-model keeps one training; give one dataset and no --folds, or --train-on"
            )
        if not (learners := list(filter(self.choice.trains, self.choice.methods))):
            raise InputError("no method trains here, so there is no model to save; leave --save-model out")
        for method in learners:
            storage_of(method)
            check_output(path := model_path(folder, method), inputs)
            if design.train_on is not None or not plans[0].data.synthetic:
                keep_private(path, "is made from fingers")


def _score_files(
    files: Files, methods: Sequence[Method], plans: Sequence[Plan], inputs: Sequence[Path]
) -> dict[tuple[str, str], tuple[Path, str]]:
    """Each file and its format. With several datasets or methods, their names go into the file's."""
    if files.scores is None:
        if files.score_format:
            raise InputError("--score-format needs a file; add --scores FILE")
        return {}
    check_output(files.scores, inputs)
    form, found = score_format(files.scores, files.score_format), {}
    for data in (plan.data for plan in plans):
        for method in methods:
            named = suffixed(files.scores, data.name * (len(plans) > 1), method.name * (len(methods) > 1))
            for path in score_paths(named, form):
                check_output(path, inputs)
                if path != files.scores and path.exists() and not holds_our_scores(path, data.samples):
                    raise InputError(
                        f"{path} would be replaced, and holds something else; move it, or name another"
                    )
            found[data.name, method.name] = named, form
    return found
