"""Training one network: seeded, stopped early, and resumable."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import nll_loss

from fvlib.arrays import Arrays, IntArray
from fvlib.cache import cache_path, digest, recall
from fvlib.learning.labels import Examples
from fvlib.learning.model import Network
from fvlib.learning.networks import VeinNetwork
from fvlib.learning.sequences import patch_view, sequence_offsets
from fvlib.progress import progress
from fvlib.storage import nest, save_arrays, unnest

LEARNING_RATE = 0.001
BATCH = 64
PATIENCE = 3  # validations without a new lowest loss
WATCHED = 4000  # validation examples checked along the way


@dataclass(frozen=True)
class Schedule:
    steps: int
    validate_every: int
    seed: int


def train_cnn(train: Examples, validation: Examples, schedule: Schedule) -> Network:
    """The CNN baseline, which classifies the centre of one patch."""
    return _train("CNN", None, sequence_offsets(0, 1), train, validation, schedule)


def train_scnn_lstm(
    cnn: Network, angle: float, length: int, train: Examples, validation: Examples, schedule: Schedule
) -> Network:
    """One direction's network. Its CNN module starts from the baseline's, and all of it is fine-tuned."""
    start = {name: value for name, value in cnn.weights.items() if name.startswith("cnn.")}
    label = f"SCNN-LSTM {angle:g}°, K={length}"
    return _train(label, start, sequence_offsets(angle, length), train, validation, schedule)


def _train(
    label: str,
    start: Arrays | None,
    offsets: IntArray,
    train: Examples,
    validation: Examples,
    schedule: Schedule,
) -> Network:
    """Each stretch between validations has its own seed, so a resumed run repeats an unbroken one exactly."""
    checkpoint = cache_path("training", label, start, offsets, train, validation, schedule)
    saved = recall(checkpoint)
    if saved and _finished(unnest(saved, "history"), schedule):
        return Network.from_arrays(saved)

    with torch.random.fork_rng(devices=[]):
        _seed(label, schedule.seed, None)
        module = VeinNetwork(recurrent=start is not None).load(
            unnest(saved, "latest") if saved else start or {}
        )
        optimiser = torch.optim.Adam(module.parameters(), LEARNING_RATE)
        if saved:
            _restore_optimiser(optimiser, unnest(saved, "optimiser"))
            best, history = unnest(saved, "weights"), unnest(saved, "history")
        else:
            best, history = module.weights(), _validated({}, [], module, validation, offsets)

        patches = patch_view(train.images)
        with progress(label, schedule.steps, len(history["loss"])) as bar:
            while not _finished(history, schedule):
                done, losses = len(history["loss"]), []
                rng = _seed(label, schedule.seed, done)
                module.train()
                for batch in rng.integers(
                    len(train), size=(min(schedule.validate_every, schedule.steps - done), BATCH)
                ):
                    loss = nll_loss(
                        module(patches, train.centres[batch], offsets), torch.tensor(train.labels[batch])
                    )
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()
                    losses.append(loss.item())
                    bar.update()
                history = _validated(history, losses, module, validation, offsets)
                bar.set_postfix(accuracy=f"{history['accuracy'][-1]:.1%}", refresh=False)
                if _since_best(history) == 0:
                    best = module.weights()
                if checkpoint is not None:
                    resume = nest(latest=module.weights(), optimiser=_optimiser_arrays(optimiser))
                    save_arrays(checkpoint, Network(best, offsets, history).to_arrays() | resume)
    return Network(best, offsets, history)


def _seed(label: str, seed: int, step: int | None) -> np.random.Generator:
    """Seed torch (inside a fork of its state) for weights and dropout, and return a generator for batches."""
    number = int(digest(label, seed, step)[:15], 16)
    torch.default_generator.manual_seed(number)
    return np.random.default_rng(number)


def _validated(
    history: Arrays, losses: list[float], module: VeinNetwork, validation: Examples, offsets: IntArray
) -> Arrays:
    """The history, extended by a stretch's losses and a validation."""
    labels = torch.tensor(validation.labels[:WATCHED])
    with torch.no_grad():
        answers = module.eval()(patch_view(validation.images), validation.centres[:WATCHED], offsets)
    news: dict[str, list[float]] = {
        "loss": losses,
        "step": [len(history.get("loss", ())) + len(losses)],
        "validation_loss": [nll_loss(answers, labels).item()],
        "accuracy": [(answers.argmax(1) == labels).double().mean().item()],
    }
    return {name: np.append(history.get(name, []), values) for name, values in news.items()}


def _since_best(history: Arrays) -> int:
    return len(history["validation_loss"]) - 1 - int(history["validation_loss"].argmin())


def _finished(history: Arrays, schedule: Schedule) -> bool:
    return len(history["loss"]) >= schedule.steps or _since_best(history) >= PATIENCE


def _optimiser_arrays(optimiser: torch.optim.Adam) -> Arrays:
    state = optimiser.state_dict()["state"]
    return nest(
        **{str(i): {name: value.numpy() for name, value in entry.items()} for i, entry in state.items()}
    )


def _restore_optimiser(optimiser: torch.optim.Adam, arrays: Arrays) -> None:
    whole = optimiser.state_dict()
    for index in whole["param_groups"][0]["params"]:
        whole["state"][index] = {
            name: torch.tensor(value) for name, value in unnest(arrays, str(index)).items()
        }
    optimiser.load_state_dict(whole)
