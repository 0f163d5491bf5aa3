"""The options of the commands that enrol fingers, and that recognise one probe."""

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
Probe = Annotated[Path, Argument(help="An image.")]
Stored = Annotated[Path, Argument(help="A file from fvlib enrol.")]
OwnMethod = Annotated[str | None, Option(help="The gallery's method, where that is your own code.")]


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
    probe: Probe,
    dataset: Annotated[str, Argument(help=f"A file from fvlib enrol, or {DATASET}")],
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
    """List the fingers of a gallery or a database that are nearest to an image."""
    from fvlib.commands import galleries
    from fvlib.commands.choice import choose
    from fvlib.commands.compare import identification_summary, identify
    from fvlib.commands.placement import chosen_compute
    from fvlib.galleries.file import is_gallery
    from fvlib.settings import default_profile

    changes = {"max_shift": max_shift, "matcher": matcher, "roi": roi, "cropped": cropped, "pattern": pattern}
    names, profile = [method] if method else [], default_profile(dataset == "synthetic")
    compute = chosen_compute(device, scheduler)
    with only_the_result_printed():
        if is_gallery(path := Path(dataset)):
            options = changes | {"paper": paper, "model": model, "cache": cache}
            result = galleries.identify(probe, galleries.opened(path, method, options, compute), path, top)
        else:
            result = identify(
                probe, dataset, choose(names, paper, profile, model, changes, compute), top, cache
            )
    show(result, identification_summary, as_json)


@app.command()
def enrol(
    dataset: Annotated[str, Argument(help=DATASET)],
    out: Annotated[Path, Option(metavar="GALLERY", help="The file to store the templates in.")],
    add: Annotated[bool, Option("--add", help="Add to that gallery, if there is one.")] = False,
    finger: Annotated[
        str | None,
        Option(metavar="NAME", help="DATASET is an image of this one finger, or a folder of them."),
    ] = None,
    far: Annotated[float | None, Option(help="The share of strangers to accept. Default: 0.001.")] = None,
    method: OneMethod = None,
    max_shift: MaxShift = None,
    matcher: Matcher = None,
    paper: Paper = None,
    roi: Roi = None,
    cropped: Cropped = False,
    pattern: Pattern = None,
    model: Model = None,
    device: Device = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Store the templates of a database's fingers, with a threshold."""
    from fvlib.commands.galleries import contents_summary, enrol
    from fvlib.commands.placement import chosen_compute

    changes = {"max_shift": max_shift, "matcher": matcher, "roi": roi, "cropped": cropped}
    options = changes | {"paper": paper, "model": model}
    with only_the_result_printed():
        result = enrol(
            dataset, out, add, method, far, pattern, finger, options, chosen_compute(device, scheduler)
        )
    show(result, contents_summary, as_json)


@app.command()
def verify(
    probe: Probe,
    gallery: Stored,
    finger: Annotated[str, Option(metavar="NAME", help="The finger that the probe is claimed to be.")],
    method: OwnMethod = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Decide whether an image shows an enrolled finger."""
    from fvlib.commands.galleries import opened, verification_summary, verify
    from fvlib.commands.placement import chosen_compute

    with only_the_result_printed():
        result = verify(probe, opened(gallery, method, {}, chosen_compute(device)), gallery, finger)
    show(result, verification_summary, as_json)


@app.command()
def remove(
    gallery: Stored,
    finger: Annotated[list[str], Option(metavar="NAME", help="Repeat for several.")],
    method: OwnMethod = None,
    as_json: Json = False,
) -> None:
    """Take fingers out of a gallery."""
    from fvlib.commands.galleries import contents_summary, remove

    with only_the_result_printed():
        result = remove(gallery, finger, method)
    show(result, contents_summary, as_json)
