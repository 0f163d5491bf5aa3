"""The `fvlib` command and its options."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fvlib.commands import recognition_cli
from fvlib.commands.options import (
    DATASET,
    METHOD,
    Cache,
    Cropped,
    Curves,
    Device,
    Json,
    Kinds,
    Matcher,
    MaxShift,
    Model,
    Paper,
    Pattern,
    Profile,
    Roi,
    Scheduler,
    Seed,
    Table,
)
from fvlib.commands.printing import only_the_result_printed, show
from fvlib.errors import InputError

app = typer.Typer(
    help="Replicate finger-vein verification papers, and measure error rates on your own images.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


# typer has no option that repeats with two values, so the pairs of -p are read from the extra arguments.
@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(
    context: typer.Context,
    dataset: Annotated[str, Option(help=DATASET)] = "synthetic",
    profile: Profile = None,
    out: Annotated[Path | None, Option(help="Run folder. Default: reports/<dataset>-<profile>.")] = None,
    paper: Annotated[int | None, Option(help="2019 or 2013: run only that paper's notebooks.")] = None,
    roi: Roi = None,
    cropped: Cropped = False,
    pattern: Pattern = None,
    seed: Seed = None,
    device: Device = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Run the notebooks, and write every figure and table.

    Add -p NAME VALUE, as often as needed, to change a parameter: -p sequence_length 7 -p max_shift 10,30
    """
    words = context.args
    if len(words) % 3 or set(words[::3]) - {"-p", "--parameter"}:
        raise InputError(
            f"cannot use {' '.join(words)!r}; write -p NAME VALUE, or see fvlib reproduce --help"
        )
    changes = {"roi": roi, "cropped": cropped or None, "pattern": pattern, "seed": seed} | dict(
        zip(words[1::3], words[2::3], strict=True)
    )

    from fvlib.commands.placement import chosen_compute
    from fvlib.commands.reproduce import reproduce, summary

    folder = reproduce(dataset, profile, out, changes, paper, chosen_compute(device, scheduler))
    print(summary(folder, as_json))


@app.command()
def evaluate(
    datasets: Annotated[list[str], Argument(metavar="DATASET...", help=DATASET)],
    method: Annotated[list[str] | None, Option(help=f"{METHOD} Repeat for several.")] = None,
    protocol: Annotated[
        str | None,
        Option(
            help="one-session, two-session, cross-pairs, all-pairs, fvc, open-set, or UTFVP's nom, full "
            "or 1vsall. Default: by the sessions."
        ),
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV of gallery,probe paths, in place of a protocol.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Cross-validate over subjects.")] = None,
    train_on: Annotated[
        str | None, Option(metavar="DATASET", help="Train there, and score all fingers here.")
    ] = None,
    tune: Annotated[bool, Option("--tune", help="Tune every method alike, on validation fingers.")] = False,
    max_shift: MaxShift = None,
    matcher: Matcher = None,
    paper: Paper = None,
    fingers: Annotated[
        str | None, Option(help="all, validation or test. Default: all that no method has learned from.")
    ] = None,
    roi: Roi = None,
    cropped: Cropped = False,
    pattern: Pattern = None,
    profile: Profile = None,
    seed: Seed = None,
    model: Model = None,
    save_model: Annotated[Path | None, Option(metavar="DIR", help="Keep what is trained here.")] = None,
    cache: Cache = None,
    scores: Annotated[Path | None, Option(metavar="FILE", help="Write every score here.")] = None,
    score_format: Annotated[
        str | None, Option(help="bob, four-column or pyeer. Default: bob for a .csv file, else four-column.")
    ] = None,
    plot: Curves = None,
    curve: Kinds = None,
    table: Table = None,
    device: Device = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure the error rates of methods on databases."""
    from fvlib.commands.choice import choose, profile_for
    from fvlib.commands.evaluate import evaluation
    from fvlib.commands.placement import chosen_compute, with_cache
    from fvlib.commands.saving import Files
    from fvlib.commands.summaries import evaluation_summary
    from fvlib.experiments.plan import Design

    changes = {"max_shift": max_shift, "matcher": matcher, "roi": roi, "cropped": cropped, "seed": seed}
    changes["pattern"] = pattern
    design = Design(protocol, pairs, folds, train_on, fingers, tune)
    files = Files(scores, score_format, plot, curve or (), table, save_model)
    compute, profile = with_cache(chosen_compute(device, scheduler), cache), profile_for(profile, datasets)
    with only_the_result_printed():
        choice = choose(method or [], paper, profile, model, changes, compute, may_train=True)
        results = evaluation(datasets, choice, design, files)
    show(results, evaluation_summary, as_json)


app.add_typer(recognition_cli.app)


@app.command()
def metrics(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="One labelled file a system, or PyEER's genuine and impostor files."
        ),
    ],
    distances: Annotated[bool, Option("--distances", help="Lower scores are the more alike.")] = False,
    columns: Annotated[
        str, Option(help="What each column is, such as label,_,_,score or gallery,probe,score.")
    ] = "",
    histogram: Annotated[
        bool, Option("--histogram", help="The impostor file counts the scores of 0, 1, 2 and so on.")
    ] = False,
    plot: Curves = None,
    curve: Kinds = None,
    table: Table = None,
    as_json: Json = False,
) -> None:
    """Compute error rates from score files, and compare their systems."""
    from fvlib.commands.metrics import metrics_command
    from fvlib.commands.summaries import metrics_summary, systems_summary

    results = metrics_command(files, distances, columns, histogram, plot, curve or (), table)
    if len(results) == 1:
        show(results[0], metrics_summary, as_json)
    else:
        show(results, systems_summary, as_json)


@app.command()
def export(
    dataset: Annotated[str, Argument(help=DATASET)],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    method: Annotated[str | None, Option(help="Whose regions, maps and codes. Default: wide-line.")] = None,
    paper: Paper = None,
    roi: Roi = None,
    cropped: Cropped = False,
    pattern: Pattern = None,
    profile: Profile = None,
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Write regions, masks, vein maps and codes as image files, with a manifest."""
    from fvlib.commands.export import export, summary
    from fvlib.commands.placement import chosen_compute

    settings, compute = {"roi": roi, "cropped": cropped, "pattern": pattern}, chosen_compute(device)
    with only_the_result_printed():
        result = export(
            dataset, out, method, paper=paper, profile=profile, model=model, compute=compute, **settings
        )
    show(result, summary, as_json)


@app.command()
def inspect(
    dataset: Annotated[str, Argument(help=DATASET)],
    plot: Annotated[Path | None, Option(help="Draw the outlines here, the least certain first.")] = None,
    roi: Roi = None,
    cropped: Cropped = False,
    pattern: Pattern = None,
    as_json: Json = False,
) -> None:
    """Show what a database holds, and which images cannot be used."""
    from fvlib.commands.inspect import inspect, summary

    found = inspect(dataset, plot, {"roi": roi, "cropped": cropped, "pattern": pattern})
    show(found, summary, as_json)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="nupt, fvrt or mmcbnu (fingers), or chase (retinas).")],
    source: Annotated[str | None, Option(metavar="URL", help="A mirror of the publisher's files.")] = None,
    as_json: Json = False,
) -> None:
    """Download an open database, into $FVLIB_DATA, else a checkout's data/, else your cache folder."""
    from fvlib.commands.fetch import fetch, summary

    show(fetch(name, source), summary, as_json)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End a user's mistake with one line and status 2."""
    try:
        yield
        return
    except (InputError, OSError) as error:
        message = str(error)
    except typer.TyperException as error:
        message = f"{error.format_message()} See fvlib --help."
    print("fvlib:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which training loads, and which would report its objects as leaks
        gc.freeze()


def main() -> None:
    # The libraries' objects last until the end, and searching them for garbage takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    for name in ("SIGHUP", "SIGTERM"):  # end as on Ctrl-C, which removes half-written files
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    # Windows gives a redirected output its code page, which has no d′ or −.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    with one_line_errors():
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="fvlib", standalone_mode=False))
