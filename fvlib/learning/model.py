"""What training yields, as plain arrays, and its form on disk."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError

from fvlib.arrays import Arrays, IntArray
from fvlib.errors import InputError
from fvlib.files.digests import digest
from fvlib.files.storage import load_arrays, nest, save_arrays, unnest, write_text
from fvlib.learning.psvm import PSVM

FORMAT_VERSION = 1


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


@dataclass(frozen=True)
class Provenance:
    """The dataset, the kind of region, and digests of the pictures that a model has seen."""

    dataset: str
    roi: str
    pictures: list[str]


def save_model(folder: Path, model: Model, provenance: Provenance) -> None:
    arrays = nest(cnn=model.cnn.to_arrays(), **{f"lstm{i}": n.to_arrays() for i, n in enumerate(model.lstms)})
    description = {
        "format_version": FORMAT_VERSION,
        "weights_digest": digest(arrays),
        "psvm": None if model.psvm is None else asdict(model.psvm),
        "threshold": model.threshold,
        "trained_on": asdict(provenance),
    }
    save_arrays(folder / "weights.safetensors", arrays)
    write_text(folder / "model.json", json.dumps(description, indent=1))


def load_model(folder: str | Path) -> tuple[Model, Provenance]:
    """Read the `models` folder of a run. The run folder itself will do."""
    folder = Path(folder, "models") if Path(folder, "models").is_dir() else Path(folder)
    try:
        description = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if description["format_version"] > FORMAT_VERSION:
            raise InputError("a later fvlib wrote it")
        arrays = load_arrays(folder / "weights.safetensors")
        if digest(arrays) != description["weights_digest"]:
            raise InputError("its weights are not those that model.json describes")
        psvm = description["psvm"] and PSVM(**description["psvm"])
        count = len(psvm.coefficients) if psvm else 0
        cnn, *lstms = (
            Network.from_arrays(unnest(arrays, n)) for n in ["cnn", *map("lstm{}".format, range(count))]
        )
        model = Model(cnn, tuple(lstms), psvm, description["threshold"])
        return model, Provenance(**description["trained_on"])
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(
            f"no usable model in {folder} ({error}); name a folder from fvlib reproduce"
        ) from None
