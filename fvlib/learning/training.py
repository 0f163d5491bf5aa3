"""Training the networks: seeded, validated along the way, and resumable."""

from collections.abc import Mapping, Sequence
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
    every_step: bool = True  # whether the loss takes each labelled step, or the centre's label
    stop_early: bool = False  # once the validation loss no longer falls


@dataclass(frozen=True)
class _Job:
    """All that a network's weights depend on."""

    recurrent: bool
    start: Arrays
    offsets: IntArray
    train: Examples
    validation: Examples
    schedule: Schedule


def train_cnn(train: Examples, validation: Examples, schedule: Schedule) -> Network:
    """The CNN baseline, which classifies the centre of one patch. It always stops early."""
    own = replace(schedule, every_step=True, stop_early=True)  # with one step, the two losses are the same
    return _train_all({"CNN": _Job(False, {}, sequence_offsets(0, 1), train, validation, own)})[0]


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
        {
            f"{kind} {number}, K={len(offsets)}": _Job(recurrent, start, offsets, train, validation, schedule)
            for number, offsets in enumerate(sequences, start=1)
        }
    )


def _train_all(jobs: Mapping[str, _Job]) -> tuple[Network, ...]:
    """The keys name the progress bars."""
    abandoned = Event()  # an interrupt reaches only this thread
    try:
        return tuple(torch_map(lambda label: _train(jobs[label], label, abandoned), list(jobs)))
    finally:
        abandoned.set()


def _train(job: _Job, label: str, abandoned: Event) -> Network:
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

    with progress(label, schedule.steps, len(history["loss"])) as bar:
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
    return int(digest(job.schedule.seed, job.recurrent, job.offsets.tolist(), step)[:15], 16)


def _step_labels(examples: Examples, centres: IntArray, offsets: IntArray) -> IntArray:
    """The paper's label sequences, as (steps, centres)."""
    return examples.maps[sequence_pixels(centres, offsets, examples.maps.shape[1:])].T


def _loss(steps: torch.Tensor, examples: Examples, centres: IntArray, job: _Job) -> torch.Tensor:
    if job.schedule.every_step:
        answers, labels = steps.flatten(0, 1), _step_labels(examples, centres, job.offsets).ravel()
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
    labels = _step_labels(job.validation, centres, job.offsets)
    right = steps.argmax(-1).cpu().numpy() == labels
    news: dict[str, list[float]] = {
        "loss": losses,
        "step": [len(history.get("loss", ())) + len(losses)],
        "validation_loss": [_loss(steps, job.validation, centres, job).item()],
        "accuracy": [np.mean(mean_softmax(steps).argmax(1).cpu().numpy() == job.validation.labels[:WATCHED])],
        "step_accuracy": [right[labels != UNLABELLED].mean()],
    }
    return {name: np.append(history.get(name, []), values) for name, values in news.items()}


def _since_best(history: Arrays) -> int:
    return len(history["validation_loss"]) - 1 - int(history["validation_loss"].argmin())


def _finished(history: Arrays, schedule: Schedule) -> bool:
    converged = schedule.stop_early and _since_best(history) >= PATIENCE
    return converged or len(history["loss"]) >= schedule.steps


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
