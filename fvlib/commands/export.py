"""`fvlib export`: regions, masks, vein maps and codes as image files, with a manifest."""

import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import tifffile
from PIL import Image

from fvlib import stages
from fvlib.arrays import BoolArray, FloatArray
from fvlib.cache import default_compute
from fvlib.commands.choice import Choice, Source, choose, command_study, methods_for, profile_for
from fvlib.compute.place import Compute
from fvlib.compute.progress import progress, tell
from fvlib.compute.threads import limited_threads, spans, thread_count, thread_map
from fvlib.data.dataset import Dataset, Sample, files_of
from fvlib.data.labels.manifest_columns import SOURCE_DIGEST
from fvlib.errors import InputError
from fvlib.files.privacy import ignore, refuse_tracked
from fvlib.files.storage import safe_name
from fvlib.matching.subregion import Features
from fvlib.methods.acquisition import extract_regions, is_own_roi, mostly_vertical, transform_of
from fvlib.methods.method import Method
from fvlib.methods.table import DEFAULT_CODE, Named
from fvlib.methods.user_code import function_of
from fvlib.regions.stack import Regions
from fvlib.regions.transform import Transform
from fvlib.report.results import write_csv

FORMAT_VERSION = 1
BATCH_PIXELS = 2**21  # of regions in memory at a time
MANIFEST = "manifest.csv"
FOLDERS = {
    "path": "regions",
    "mask": "masks",
    "#map": "maps",
    "#code": "codes",
    "#coordinates": "coordinates",
}
MATRIX = [f"#{side}_{term}" for side in ("row", "column") for term in ("per_row", "per_column", "offset")]


def export(
    dataset: Source,
    out: str | Path,
    method: Named | None = None,
    *,
    paper: int | None = None,
    profile: str | None = None,
    model: str | Path | None = None,
    compute: Compute | None = None,
    **settings: object,
) -> dict[str, Any]:
    """Write what a method makes of each image into a new folder. The keywords are the command's options.

    Returns what `--json` prints.
    """
    folder, compute = None if model is None else Path(model), compute or default_compute()
    choice = choose(
        [method or DEFAULT_CODE], paper, profile_for(profile, [dataset]), folder, settings, compute
    )
    data = command_study(dataset, choice.settings, compute).data
    (chosen,) = methods_for(choice, data)
    if choice.trains(chosen):
        raise InputError(f"{chosen.name} must be trained; give --model DIR, from evaluate --save-model")
    out = Path(out).expanduser()
    _check_folder(out, data, dataset)
    tell(*data.notes, *choice.notes)
    roi, vertical = chosen.roi or choice.settings.roi, mostly_vertical(compute, data)
    roi = function_of(roi) if is_own_roi(roi) else roi
    names = _file_names(data.samples)
    rows: list[dict[str, Any]] = []
    failures: dict[str, str] = {}
    with _filled(out, private=not data.synthetic), progress("export", len(data)) as bar:
        for batch in spans(len(data), max(thread_count(), BATCH_PIXELS // math.prod(chosen.shape))):
            options = chosen.shape, roi, chosen.unrolled
            found = extract_regions(compute, data, data.samples[batch], *options, False, vertical)
            failures |= found.failures
            if len(regions := found.acquired()):
                pictures, failed = _pictures(chosen, regions, choice)
                failures |= failed
                locate = partial(transform_of, *options, cropped=data.cropped, vertical=vertical)
                write = partial(_write, out, names, regions, pictures, locate)
                kept = [n for n, sample in enumerate(regions.samples) if sample.name not in failed]
                with limited_threads(1 if is_own_roi(roi) else compute.threads):
                    rows += thread_map(write, kept)
            bar.update(batch.stop - batch.start)
        if not rows:
            raise InputError(
                "no image gave a region and a code; {}: {}".format(*next(iter(failures.items())))
            )
        pipeline = chosen.pipeline(choice.settings.roi, data.cropped)
        about = {"#database": data.name, "#pipeline": pipeline, "#format_version": FORMAT_VERSION}
        write_csv(out / MANIFEST, pd.DataFrame(rows).assign(**about).dropna(axis=1, how="all"))
    tell(*(f"Failed: {name}: {why}" for name, why in failures.items()))
    written = [name for name in FOLDERS.values() if (out / name).is_dir()]
    counts = {"images": len(rows), "failed": len(failures), "failures": failures}
    return {
        "folder": str(out),
        "database": data.name,
        "method": chosen.name,
        "pipeline": pipeline,
        "written": written,
    } | counts


def summary(result: dict[str, Any]) -> str:
    return (
        "Wrote the {kinds} of {images} images of {database} to {folder}, with {manifest}. {failed} failed.\n"
        "{method}: {pipeline}"
    ).format(**result, kinds=", ".join(result["written"]), manifest=MANIFEST)


def _check_folder(out: Path, data: Dataset, source: Source) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder; name a new one, so that nothing is replaced")
    if (
        isinstance(source, str | Path)
        and files_of(data.samples)
        and Path(source).resolve() in out.resolve().parents
    ):
        raise InputError(f"{out} is inside the dataset, whose images it would join; name another folder")
    if not data.synthetic:
        nearest = next(folder for folder in out.resolve().parents if folder.is_dir())
        refuse_tracked(nearest, out.resolve().relative_to(nearest).as_posix())


@contextmanager
def _filled(out: Path, private: bool) -> Iterator[None]:
    """An export that stops leaves the folder empty, so that the command can be repeated."""
    out.mkdir(parents=True, exist_ok=True)
    if private:
        ignore(out)
    try:
        yield
    except BaseException:
        for name in FOLDERS.values():
            shutil.rmtree(out / name, ignore_errors=True)
        (out / ".gitignore").unlink(missing_ok=True)
        raise


def _file_names(samples: Sequence[Sample]) -> dict[str, str]:
    """Each image's path in the dataset, with no way out of the folder, and unlike all others in any case."""
    names, taken = {}, set()
    for sample in samples:
        path = PurePosixPath(sample.name)
        parts = (*path.parent.parts, path.stem if isinstance(sample.source, Path) else path.name)
        stem = name = "/".join(filter(None, map(safe_name, parts))) or "image"
        copies = 1
        while name.casefold() in taken:
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        names[sample.name] = name
    return names


def _pictures(
    method: Method, regions: Regions, choice: Choice
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Stacks of whole numbers by their manifest's column, and why any image failed."""
    model = choice.given_model(method)
    if method.network and regions.compute.cache is None:  # the code and the map then share the networks' work
        regions = replace(regions, compute=replace(regions.compute, cache={}))
    templates = stages.encode(method, regions, model)
    pictures = {"path": _deep(regions.images), "mask": regions.masks * np.uint8(255)}
    if method.maps:
        maps = method.maps(regions, model)
        pictures["#map"] = _deep(
            regions.masks * (maps if method.network else _stretched(maps, regions.masks))
        )
    codes = templates.codes
    if isinstance(codes, Features) and codes.codes.shape[1] == 1:
        codes = codes.codes[:, 0]
    if (
        isinstance(codes, np.ndarray)
        and codes.shape == regions.masks.shape
        and codes.dtype in (bool, np.uint8)
    ):
        pictures["#code"] = codes * np.uint8(255 if codes.max() <= 1 else 1)
    return pictures, templates.failures


def _deep(values: FloatArray) -> np.ndarray:
    """16 bits, because a vein may be only a few of 256 levels deep."""
    return np.rint(65535 * values.clip(0, 1)).astype(np.uint16)


def _stretched(maps: FloatArray, masks: BoolArray) -> FloatArray:
    low = maps.min(axis=(1, 2), keepdims=True, where=masks, initial=maps.max())
    high = maps.max(axis=(1, 2), keepdims=True, where=masks, initial=maps.min())
    return (maps - low) / np.maximum(high - low, 1e-30)


def _write(
    out: Path,
    names: dict[str, str],
    regions: Regions,
    pictures: dict[str, np.ndarray],
    locate: Any,
    index: int,
) -> dict[str, Any]:
    """One image's files, and its row of the manifest."""
    sample = regions.samples[index]

    def place(column: str, suffix: str) -> Path:
        row[column] = f"{FOLDERS[column]}/{names[sample.name]}{suffix}"
        (out / row[column]).parent.mkdir(parents=True, exist_ok=True)
        return out / row[column]

    labels = ("finger", "session", "subject", "sample", "split")
    row: dict[str, Any] = {"path": ""} | {label: getattr(sample, label) or None for label in labels}
    row["finger_type"] = f"{sample.hand} {sample.digit}".strip() or None
    for column, stack in pictures.items():
        Image.fromarray(stack[index]).save(place(column, ".png"), compress_level=1)
    row["#source"] = sample.name
    row[SOURCE_DIGEST] = sample.source_digest or regions.digests[index]  # an export may be exported again
    transform: Transform | None = locate(sample)
    if transform and transform.matrix is not None:
        row |= dict(zip(MATRIX, transform.matrix.ravel().tolist(), strict=True))
    elif transform:
        planes = np.moveaxis(transform.coordinates, -1, 0).astype(np.float32)
        tifffile.imwrite(place("#coordinates", ".tif"), planes, photometric="minisblack")
    return row
