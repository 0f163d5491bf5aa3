"""The networks, trained side by side, with their checkpoints in the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from threading import Event

from fvlib.arrays import IntArray
from fvlib.compute.device import torch_device, torch_map
from fvlib.compute.place import LOCAL, Compute
from fvlib.compute.store import entry_for
from fvlib.compute.threads import limited_threads
from fvlib.learning.labels import Examples
from fvlib.learning.model import Network
from fvlib.learning.sequences import sequence_offsets
from fvlib.learning.training import Job, Schedule, train_network


def train_cnn(train: Examples, validation: Examples, schedule: Schedule, compute: Compute = LOCAL) -> Network:
    """The CNN baseline, which classifies the centre of one patch. It always stops early."""
    own = replace(schedule, every_step=True, stop_early=True)  # with one step, the two losses are the same
    return _train_all({"CNN": Job(False, {}, sequence_offsets(0, 1), train, validation, own)}, compute)[0]


def train_directions(
    cnn: Network,
    sequences: Sequence[IntArray],
    train: Examples,
    validation: Examples,
    schedule: Schedule,
    compute: Compute = LOCAL,
    recurrent: bool = True,
) -> tuple[Network, ...]:
    """One network for each sequence of offsets.

    Its CNN module starts from the baseline's, and all of it is fine-tuned. Without `recurrent` it has no
    LSTM, and only averages the CNN's answers along the sequence.
    """
    start = {name: value for name, value in cnn.weights.items() if name.startswith("cnn.")}
    kind = "SCNN-LSTM" if recurrent else "Averaged CNN"
    jobs = {
        f"{kind} {number}, K={len(offsets)}": Job(recurrent, start, offsets, train, validation, schedule)
        for number, offsets in enumerate(sequences, start=1)
    }
    return _train_all(jobs, compute)


def _train_all(jobs: Mapping[str, Job], compute: Compute) -> tuple[Network, ...]:
    """The keys name the progress bars."""
    device = torch_device(compute.device)
    jobs = {label: replace(job, device=str(device)) for label, job in jobs.items()}
    checkpoints = {label: entry_for(compute, train_network, job) for label, job in jobs.items()}
    abandoned = Event()  # an interrupt reaches only this thread

    def train(label: str) -> Network:
        with checkpoints[label].claimed(abandoned):
            return train_network(jobs[label], checkpoints[label], label, abandoned)

    try:
        with limited_threads(compute.threads):
            return tuple(torch_map(train, list(jobs), device))
    finally:
        abandoned.set()
