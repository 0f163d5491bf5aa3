"""The options of the commands that recognise one probe."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fvlib.commands.options import (
    DATASET,
    Cache,
    Cropped,
    Device,
    Json,
    Matcher,
    MaxShift,
    Model,
    OneMethod,
    Paper,
    Pattern,
    Roi,
    Scheduler,
)
from fvlib.commands.printing import only_the_result_printed, show

app = Typer()


@app.command()
def compare(
    a: Annotated[Path, Argument(help="The enrolled image.")],
    b: Annotated[Path, Argument(help="The probe.")],
    method: OneMethod = None,
    threshold: Annotated[float | None, Option(help="Call distances up to this a match.")] = None,
    run: Annotated[
        Path | None, Option(help="Take the threshold, settings and models from a run on your own data.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw both vein patterns here, at their best alignment.")
    ] = None,
    max_shift: MaxShift = None,
    matcher: Matcher = None,
    paper: Paper = None,
    roi: Roi = None,
    cropped: Cropped = False,
    model: Model = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Measure the distance between two images."""
    from fvlib.commands.choice import choose
    from fvlib.commands.compare import compare, comparison_summary
    from fvlib.commands.placement import chosen_compute
    from fvlib.commands.thresholds import from_run, given_threshold

    names = [method] if method else []
    changes = {"max_shift": max_shift, "matcher": matcher, "roi": roi, "cropped": cropped}
    compute = chosen_compute(device)
    with only_the_result_printed():
        if run is None:
            choice, limit = choose(names, paper, "paper", model, changes, compute), given_threshold(threshold)
        else:
            given = changes | {"model": model, "threshold": threshold}
            choice, limit = from_run(run, names, paper, given, compute)
        result = compare(a, b, choice, limit, plot)
    show(result, comparison_summary, as_json)


@app.command()
def identify(
    probe: Annotated[Path, Argument(help="An image.")],
    dataset: Annotated[str, Argument(help=DATASET)],
    top: Annotated[int, Option(min=1, help="How many fingers to list.")] = 5,
    method: OneMethod = None,
    max_shift: MaxShift = None,
    matcher: Matcher = None,
    paper: Paper = None,
    roi: Roi = None,
    cropped: Cropped = False,
    pattern: Pattern = None,
    model: Model = None,
    cache: Cache = None,
    device: Device = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """List the fingers of a database that are nearest to an image."""
    from fvlib.commands.choice import choose
    from fvlib.commands.compare import identification_summary, identify
    from fvlib.commands.placement import chosen_compute
    from fvlib.settings import default_profile

    changes = {"max_shift": max_shift, "matcher": matcher, "roi": roi, "cropped": cropped, "pattern": pattern}
    names, profile = [method] if method else [], default_profile(dataset == "synthetic")
    with only_the_result_printed():
        choice = choose(names, paper, profile, model, changes, chosen_compute(device, scheduler))
        result = identify(probe, dataset, choice, top, cache)
    show(result, identification_summary, as_json)
