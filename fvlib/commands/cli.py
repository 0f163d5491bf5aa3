"""The `fvlib` command and its options."""

import atexit
import gc
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fvlib.errors import InputError

app = typer.Typer(
    help="Replicate finger-vein verification papers, and measure error rates on your own images.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DATASET = "synthetic, a fetched set (nupt or fvrt), a folder of images, or a CSV manifest."
Profile = Annotated[str | None, Option(help="quick or paper. Default: quick on synthetic, else paper.")]
Roi = Annotated[str | None, Option(help="traced (the default), traced-plain or kumar-zhou.")]
Cropped = Annotated[bool, Option("--cropped", help="The images are finger regions already.")]
Seed = Annotated[int | None, Option(help="Seed for training. Default: 0.")]
Device = Annotated[str | None, Option(help="A torch device, such as cuda or cpu. Default: the best present.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over this Dask cluster.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]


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
    changes = {"roi": roi, "cropped": cropped or None, "seed": seed} | dict(
        zip(words[1::3], words[2::3], strict=True)
    )

    from fvlib.commands.placement import running_on
    from fvlib.commands.reproduce import reproduce, summary

    with running_on(device, scheduler):
        folder = reproduce(dataset, profile, out, changes, paper)
    print(summary(folder, as_json))


@app.command()
def evaluate(
    dataset: Annotated[str, Argument(help=DATASET)],
    method: Annotated[
        list[str] | None, Option(help="Repeat for several. Default: the best that needs no training.")
    ] = None,
    protocol: Annotated[
        str | None,
        Option(help="one-session, two-session, cross-pairs or all-pairs. Default: by the sessions."),
    ] = None,
    max_shift: Annotated[
        tuple[int, int] | None, Option(metavar="ROWS COLS", help="Default: the matcher's own.")
    ] = None,
    matcher: Annotated[
        str | None, Option(help="hamming, miura, subregion or global. Default: the paper's.")
    ] = None,
    paper: Annotated[
        int | None, Option(help="2019 or 2013, for a method that both use. Default: 2019.")
    ] = None,
    fingers: Annotated[
        str | None, Option(help="all or test. Default: all, or test if a method learns.")
    ] = None,
    roi: Roi = None,
    cropped: Cropped = False,
    profile: Profile = None,
    seed: Seed = None,
    model: Annotated[Path | None, Option(help="Use this earlier run's models instead of training.")] = None,
    cache: Annotated[Path | None, Option(help="Keep results and checkpoints here for the next call.")] = None,
    device: Device = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Measure the error rates of methods on a database."""
    from fvlib.commands.evaluate import evaluate, summary
    from fvlib.commands.placement import running_on

    changes = {"max_shift": max_shift, "matcher": matcher, "roi": roi, "cropped": cropped, "seed": seed}
    with running_on(device, scheduler):
        results = evaluate(dataset, method or [], paper, protocol, fingers, profile, model, cache, changes)
    print(json.dumps(results, indent=1) if as_json else summary(results))


@app.command()
def inspect(
    dataset: Annotated[str, Argument(help=DATASET)],
    plot: Annotated[Path | None, Option(help="Draw the outlines here, the least certain first.")] = None,
    roi: Roi = None,
    cropped: Cropped = False,
    as_json: Json = False,
) -> None:
    """Show what a database holds, and which images cannot be used."""
    from fvlib.commands.inspect import inspect, summary

    found = inspect(dataset, plot, {"roi": roi, "cropped": cropped})
    print(json.dumps(found, indent=1) if as_json else summary(found))


@app.command()
def fetch(
    name: Annotated[str, Argument(help="nupt or fvrt.")],
    source: Annotated[str | None, Option(metavar="URL", help="A mirror of the publisher's files.")] = None,
    as_json: Json = False,
) -> None:
    """Download an open database, into $FVLIB_DATA, else a checkout's data/, else your cache folder."""
    from fvlib.commands.fetch import fetch, summary

    result = fetch(name, source)
    print(json.dumps(result, indent=1) if as_json else summary(result))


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


def main() -> None:
    # The libraries' objects last until the end, and searching them for garbage takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with one_line_errors():
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="fvlib", standalone_mode=False))
