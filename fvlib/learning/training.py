"""Training the networks: seeded, validated along the way, and resumable."""

from concurrent.futures import CancelledError
from dataclasses import dataclass
from threading import Event
from typing import Protocol

import numpy as np
import torch
from torch.nn.functional import nll_loss

from fvlib.arrays import Arrays, FloatArray, IntArray
from fvlib.compute.progress import progress
from fvlib.files.digests import digest
from fvlib.files.storage import nest, unnest
from fvlib.learning.fast_network import step_answers
from fvlib.learning.labels import UNLABELLED, Examples
from fvlib.learning.model import Network
from fvlib.learning.networks import VeinNetwork, build, mean_softmax
from fvlib.learning.sequences import patch_view, sequence_pixels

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
class Job:
    """All that a network's weights depend on."""

    recurrent: bool
    start: Arrays
    offsets: IntArray
    train: Examples
    validation: Examples
    schedule: Schedule
    device: str = "cpu"


class Checkpoint(Protocol):
    def recall(self) -> Arrays | None: ...

    def store(self, result: Arrays) -> None: ...


def train_network(job: Job, checkpoint: Checkpoint, label: str, abandoned: Event) -> Network:
    """Each stretch between validations has its own seed, so a resumed run repeats an unbroken one exactly."""
    saved, schedule = checkpoint.recall(), job.schedule
    if saved and _finished(unnest(saved, "history"), schedule):
        return Network.from_arrays(saved)

    start = unnest(saved, "latest") if saved else job.start
    module = build(job.recurrent, start, _seed(job, None), job.device)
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
                answers = step_answers(module, patches, centres, job.offsets, dropout=rng)
                loss = _loss(answers, job.train, centres, job)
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
            checkpoint.store(Network(best, job.offsets, history).to_arrays() | resume)
    return Network(best, job.offsets, history)


def _seed(job: Job, step: int | None) -> int:
    return int(digest(job.schedule.seed, job.recurrent, job.offsets.tolist(), step)[:15], 16)


def _step_labels(examples: Examples, centres: IntArray, offsets: IntArray) -> IntArray:
    """The paper's label sequences, as (steps, centres)."""
    return examples.maps[sequence_pixels(centres, offsets, examples.maps.shape[1:])].T


def _loss(steps: torch.Tensor, examples: Examples, centres: IntArray, job: Job) -> torch.Tensor:
    if job.schedule.every_step:
        answers, labels = steps.flatten(0, 1), _step_labels(examples, centres, job.offsets).ravel()
    else:
        answers, labels = mean_softmax(steps), examples.maps[tuple(centres.T)]
    return nll_loss(answers, torch.tensor(labels, device=steps.device).long(), ignore_index=UNLABELLED)


def _validated(
    history: Arrays, losses: list[float], module: VeinNetwork, patches: FloatArray, job: Job
) -> Arrays:
    """The history, extended by a stretch's losses and a validation."""
    centres = job.validation.centres[:WATCHED]
    with torch.no_grad():
        steps = step_answers(module, patches, centres, job.offsets)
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
