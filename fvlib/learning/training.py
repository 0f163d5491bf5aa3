"""Training the networks: seeded, stopped early, and resumable."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from threading import Event

import numpy as np
import torch
from torch.nn.functional import nll_loss

from fvlib.arrays import Arrays, FloatArray, IntArray
from fvlib.cache import cache_path, digest, recall, store
from fvlib.device import torch_map
from fvlib.learning.labels import UNLABELLED, Examples
from fvlib.learning.model import Network
from fvlib.learning.networks import VeinNetwork, build, mean_softmax
from fvlib.learning.sequences import patch_view, sequence_offsets, sequence_pixels
from fvlib.progress import progress
from fvlib.storage import nest, unnest

LEARNING_RATE = 0.001
BATCH = 64
PATIENCE = 3  # validations without a new lowest loss
WATCHED = 4000  # validation examples checked along the way


@dataclass(frozen=True)
class Schedule:
    steps: int
    validate_every: int
    seed: int
    every_step: bool = False  # whether the loss takes each labelled step, or the centre's label


@dataclass(frozen=True)
class _Job:
    label: str
    recurrent: bool
    start: Arrays
    offsets: IntArray
    train: Examples
    validation: Examples
    schedule: Schedule


def train_cnn(train: Examples, validation: Examples, schedule: Schedule) -> Network:
    """The CNN baseline, which classifies the centre of one patch."""
    one_step = replace(schedule, every_step=False)  # the two losses are then the same
    return _train_all([_Job("CNN", False, {}, sequence_offsets(0, 1), train, validation, one_step)])[0]


def train_directions(
    cnn: Network,
    sequences: Sequence[IntArray],
    train: Examples,
    validation: Examples,
    schedule: Schedule,
    recurrent: bool = True,
) -> tuple[Network, ...]:
    """One network for each sequence of offsets, side by side.

    Its CNN module starts from the baseline's, and all of it is fine-tuned. Without `recurrent` it has no
    LSTM, and only averages the CNN's answers along the sequence.
    """
    start = {name: value for name, value in cnn.weights.items() if name.startswith("cnn.")}
    kind = "SCNN-LSTM" if recurrent else "Averaged CNN"
    return _train_all(
        [
            _Job(f"{kind} {number}, K={len(offsets)}", recurrent, start, offsets, train, validation, schedule)
            for number, offsets in enumerate(sequences, start=1)
        ]
    )


def _train_all(jobs: Sequence[_Job]) -> tuple[Network, ...]:
    abandoned = Event()  # an interrupt reaches only this thread
    try:
        return tuple(torch_map(lambda job: _train(job, abandoned), jobs))
    finally:
        abandoned.set()


def _train(job: _Job, abandoned: Event) -> Network:
    """Each stretch between validations has its own seed, so a resumed run repeats an unbroken one exactly."""
    checkpoint, schedule = cache_path("training", job), job.schedule
    saved = recall(checkpoint)
    if saved and _finished(unnest(saved, "history"), schedule):
        return Network.from_arrays(saved)

    module = build(job.recurrent, unnest(saved, "latest") if saved else job.start, _seed(job, None))
    optimiser = torch.optim.Adam(module.parameters(), LEARNING_RATE, fused=True)
    patches, validation_patches = patch_view(job.train.images), patch_view(job.validation.images)
    if saved:
        _restore_optimiser(optimiser, unnest(saved, "optimiser"))
        best, history = unnest(saved, "weights"), unnest(saved, "history")
    else:
        best, history = module.weights(), _validated({}, [], module, validation_patches, job)

    with progress(job.label, schedule.steps, len(history["loss"])) as bar:
        while not _finished(history, schedule):
            done, losses = len(history["loss"]), []
            rng = np.random.default_rng(_seed(job, done))
            size = min(schedule.validate_every, schedule.steps - done), BATCH
            for centres in job.train.centres[rng.integers(len(job.train), size=size)]:
                if abandoned.is_set():
                    raise CancelledError
                loss = _loss(module(patches, centres, job.offsets, dropout=rng), job.train, centres, job)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
                bar.update()
            history = _validated(history, losses, module, validation_patches, job)
            bar.set_postfix(accuracy=f"{history['accuracy'][-1]:.1%}", refresh=False)
            if _since_best(history) == 0:
                best = module.weights()
            resume = nest(latest=module.weights(), optimiser=_optimiser_arrays(optimiser))
            store(checkpoint, Network(best, job.offsets, history).to_arrays() | resume)
    return Network(best, job.offsets, history)


def _seed(job: _Job, step: int | None) -> int:
    return int(digest(job.label, job.schedule.seed, step)[:15], 16)


def _loss(steps: torch.Tensor, examples: Examples, centres: IntArray, job: _Job) -> torch.Tensor:
    if job.schedule.every_step:
        pixels = sequence_pixels(centres, job.offsets, examples.maps.shape[1:])
        answers, labels = steps.flatten(0, 1), examples.maps[pixels].T.ravel()
    else:
        answers, labels = mean_softmax(steps), examples.maps[tuple(centres.T)]
    return nll_loss(answers, torch.tensor(labels, device=steps.device).long(), ignore_index=UNLABELLED)


def _validated(
    history: Arrays, losses: list[float], module: VeinNetwork, patches: FloatArray, job: _Job
) -> Arrays:
    """The history, extended by a stretch's losses and a validation."""
    centres = job.validation.centres[:WATCHED]
    with torch.no_grad():
        steps = module(patches, centres, job.offsets)
    news: dict[str, list[float]] = {
        "loss": losses,
        "step": [len(history.get("loss", ())) + len(losses)],
        "validation_loss": [_loss(steps, job.validation, centres, job).item()],
        "accuracy": [np.mean(mean_softmax(steps).argmax(1).cpu().numpy() == job.validation.labels[:WATCHED])],
    }
    return {name: np.append(history.get(name, []), values) for name, values in news.items()}


def _since_best(history: Arrays) -> int:
    return len(history["validation_loss"]) - 1 - int(history["validation_loss"].argmin())


def _finished(history: Arrays, schedule: Schedule) -> bool:
    return len(history["loss"]) >= schedule.steps or _since_best(history) >= PATIENCE


def _optimiser_arrays(optimiser: torch.optim.Adam) -> Arrays:
    state = optimiser.state_dict()["state"]
    return nest(
        **{str(i): {name: value.cpu().numpy() for name, value in entry.items()} for i, entry in state.items()}
    )


def _restore_optimiser(optimiser: torch.optim.Adam, arrays: Arrays) -> None:
    whole = optimiser.state_dict()
    for index in whole["param_groups"][0]["params"]:
        whole["state"][index] = {
            name: torch.tensor(value) for name, value in unnest(arrays, str(index)).items()
        }
    optimiser.load_state_dict(whole)
