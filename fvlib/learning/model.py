"""What training yields, as plain arrays, and its form on disk."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from fvlib.arrays import Arrays, IntArray
from fvlib.errors import InputError
from fvlib.files.digests import digest
from fvlib.files.storage import load_arrays, nest, save_arrays, unnest, write_text
from fvlib.learning.psvm import PSVM

FORMAT_VERSION = 1
SHIPPED = "shipped"  # stands for the model that tools/ship_model.py has trained on synthetic fingers
SHIPPED_FOLDER = Path(__file__).with_name(SHIPPED)


@dataclass(frozen=True)
class Network:
    """Trained weights, the offsets of the sequence that they read, and the learning curves."""

    weights: Arrays
    offsets: IntArray
    history: Arrays  # loss at each step; step, validation_loss and the accuracies at each validation

    @property
    def recurrent(self) -> bool:
        return any(name.startswith("lstm.") for name in self.weights)

    def kept(self, name: str) -> float:
        """A validation's figure, such as its `step`, for the weights that were kept."""
        return float(self.history[name][self.history["validation_loss"].argmin()])

    def to_arrays(self) -> Arrays:
        return nest(weights=self.weights, history=self.history) | {"offsets": self.offsets}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Network:
        return cls(unnest(arrays, "weights"), arrays["offsets"], unnest(arrays, "history"))


@dataclass(frozen=True)
class Model:
    """The CNN baseline and, once they are trained, the SCNN-LSTMs, their P-SVM and the threshold T*."""

    cnn: Network
    lstms: tuple[Network, ...] = ()
    psvm: PSVM | None = None
    threshold: int | None = None

    def network_arrays(self) -> Arrays:
        lstms = {f"lstm{number}": each.to_arrays() for number, each in enumerate(self.lstms)}
        return nest(cnn=self.cnn.to_arrays(), **lstms)

    def to_arrays(self) -> Arrays:
        psvm = asdict(self.psvm) if self.psvm else {}
        arrays = self.network_arrays() | nest(psvm={name: np.array(value) for name, value in psvm.items()})
        return arrays if self.threshold is None else arrays | {"threshold": np.array(self.threshold)}

    @classmethod
    def of_networks(cls, arrays: Arrays, psvm: PSVM | None, threshold: int | None) -> Model:
        names = ["cnn", *map("lstm{}".format, range(len(psvm.coefficients) if psvm else 0))]
        cnn, *lstms = (Network.from_arrays(unnest(arrays, name)) for name in names)
        return cls(cnn, tuple(lstms), psvm, threshold)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Model:
        numbers = {name: value.tolist() for name, value in unnest(arrays, "psvm").items()}
        threshold = int(arrays["threshold"]) if "threshold" in arrays else None
        return cls.of_networks(arrays, PSVM(**numbers) if numbers else None, threshold)


@dataclass(frozen=True)
class Provenance:
    """The dataset, the kind of region, and digests of the pictures that a model has seen."""

    dataset: str
    roi: str
    pictures: list[str]


def save_model(folder: Path, model: Model, provenance: Provenance) -> None:
    arrays = model.network_arrays()
    description = {
        "format_version": FORMAT_VERSION,
        "weights_digest": digest(arrays),
        "psvm": None if model.psvm is None else asdict(model.psvm),
        "threshold": model.threshold,
        "trained_on": asdict(provenance),
    }
    save_arrays(folder / "weights.safetensors", arrays)
    write_text(folder / "model.json", json.dumps(description, indent=1))


def is_shipped(folder: str | Path) -> bool:
    """By the word alone: a folder of that name is given by its whole path."""
    return str(folder) == SHIPPED


def load_model(folder: str | Path) -> tuple[Model, Provenance]:
    """Read the `models` folder of a run. The run folder itself will do, and so will `SHIPPED`."""
    if is_shipped(folder):
        folder = SHIPPED_FOLDER
    folder = Path(folder, "models") if Path(folder, "models").is_dir() else Path(folder)
    try:
        description = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if description["format_version"] > FORMAT_VERSION:
            raise InputError("a later fvlib wrote it")
        arrays = load_arrays(folder / "weights.safetensors")
        if digest(arrays) != description["weights_digest"]:
            raise InputError("its weights are not those that model.json describes")
        psvm = description["psvm"] and PSVM(**description["psvm"])
        model = Model.of_networks(arrays, psvm, description["threshold"])
        return model, Provenance(**description["trained_on"])
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(
            f"no usable model in {folder} ({error}); name a folder from fvlib reproduce, or {SHIPPED}"
        ) from None
