"""Any method's model as one file: its arrays, and a description of what it is and has seen."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from fvlib.errors import InputError
from fvlib.files.digests import digest
from fvlib.files.storage import json_array, json_value, load_arrays, nest, safe_name, save_arrays, unnest
from fvlib.learning.model import Provenance, is_shipped, load_model
from fvlib.methods.method import Method, Storage
from fvlib.methods.qin2019 import TRAINING

FORMAT_VERSION = 1


def model_path(folder: str | Path, method: Method) -> Path:
    """The digest keeps apart the names that differ only in what a file's name cannot hold."""
    name = safe_name(method.name)[:60]
    return Path(folder, f"{name}-{digest(method.name, method.paper)[:8]}.safetensors")


def storage_of(method: Method) -> Storage:
    if method.storage is None:
        raise InputError(f"{method.name}'s model cannot be stored; give its OwnMethod a save and a load")
    return method.storage


def store_model(folder: str | Path, method: Method, model: Any, provenance: Provenance) -> None:
    description = {"format_version": FORMAT_VERSION, "method": method.name, "trained_on": asdict(provenance)}
    arrays = nest(model=storage_of(method).save(model)) | {"description": json_array(description)}
    save_arrays(model_path(folder, method), arrays)


def stored_model(folder: str | Path, method: Method) -> tuple[Any, Provenance] | None:
    """What `store_model` wrote for a method of this name, if anything."""
    if not method.fit or not (path := model_path(folder, method)).is_file():
        return None
    try:
        arrays = load_arrays(path)
        description = json_value(arrays["description"])
        if description["format_version"] > FORMAT_VERSION:
            raise InputError("a later fvlib wrote it")
        provenance = Provenance(**description["trained_on"])
    except (ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(f"no usable model in {path} ({error}); save it again") from None
    return storage_of(method).load(unnest(arrays, "model")), provenance


def model_for(method: Method, folder: Path) -> tuple[Any, Provenance] | None:
    """The method's own stored model, else the folder's networks if it takes those."""
    if not is_shipped(folder) and (found := stored_model(folder, method)):
        return found
    if not method.network:
        return None
    if training := [key for key in TRAINING if key in method.fixed]:
        raise InputError(f"the networks of {folder} are trained already; leave {training[0]} out")
    return load_model(folder)
