"""Which images are compared with which."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.progress import progress
from fvlib.compute.threads import spans
from fvlib.data.dataset import Dataset, Sample, finger_numbers, fingers_of, owners_of, sessions_of, visits
from fvlib.data.splits import samples_of
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.pair_lists import LISTED, OPEN_SET, Compare, are_genuine, listed_scores
from fvlib.evaluation.scores import Scores

PROTOCOLS = ("one-session", "two-session", "cross-pairs", "all-pairs")
ACROSS_SESSIONS = ("two-session", "cross-pairs")
STRIP = 128  # gallery images at a time; within one set of images, half of a strip's first block is wasted

Block = tuple[IntArray, IntArray, FloatArray]  # gallery, probes and their distances


def default_protocol(samples: Sequence[Sample]) -> str:
    """`two-session` where some finger is in more than one session."""
    return "two-session" if any(len(sessions) > 1 for sessions in visits(samples)) else "all-pairs"


def protocol_scores(
    protocol: str | IntArray, samples: Sequence[Sample], compare: Compare, only_session: str | None = None
) -> Scores:
    """Run a protocol. `compare(gallery, probes)` takes indices into `samples` and gives their distances.

    The two protocols across sessions enrol the first session, and probe with all later ones. Those of
    `PROTOCOLS` can be too large to list, and are scored in strips. Any other is a list of pairs.
    """
    if not isinstance(protocol, str) or protocol in LISTED:
        if only_session is not None:
            raise InputError("a list of pairs cannot be held to one session; leave the session out")
        return listed_scores(_pairs(protocol, samples), samples, compare)
    require_choice("protocol", protocol, [*PROTOCOLS, *LISTED])
    finger, sessions = finger_numbers(samples), sessions_of(samples)
    if only_session is not None:
        require_choice("session", only_session, sessions)
    session = np.array([sample.session for sample in samples])
    sets = [np.flatnonzero(session == name) for name in sessions if only_session in (None, name)]
    if protocol not in ACROSS_SESSIONS:
        sets = sets if protocol == "one-session" else [np.sort(np.concatenate(sets))]
        count = sum(len(members) * (len(members) - 1) // 2 for members in sets)
        blocks = (block for members in sets for block in _within(members, compare))
        return _collect(blocks, count, samples, unordered=True)
    if len(sets) < 2:
        raise InputError(f"the {protocol} protocol needs two sessions, and there is one; use all-pairs")
    gallery = sets[0]
    probes = np.sort(np.concatenate(sets[1:]))
    nearest = protocol == "two-session"
    enrolled = len(np.unique(finger[gallery])) if nearest else len(gallery)
    count = enrolled * len(probes)
    return _collect(_across(gallery, probes, finger, compare, nearest), count, samples, unordered=False)


def _pairs(protocol: str | IntArray, samples: Sequence[Sample]) -> IntArray:
    return LISTED[protocol](samples) if isinstance(protocol, str) else protocol


def strictest_protocol(samples: Sequence[Sample]) -> str:
    """The one with single images on both sides, across sessions if the samples allow it."""
    return "all-pairs" if protocol_obstacle("cross-pairs", samples) else "cross-pairs"


def protocol_obstacle(protocol: str, samples: Sequence[Sample]) -> str:
    """Why `check_protocol` would raise, or nothing."""
    try:
        check_protocol(protocol, samples)
    except InputError as error:
        return str(error)
    return ""


def part_obstacle(protocol: str, data: Dataset, part: str) -> str:
    """`protocol_obstacle` for the training, validation or test fingers, which may be too few."""
    try:
        return protocol_obstacle(protocol, samples_of(data, part))
    except InputError as error:
        return str(error)


def enrolment_note(protocol: str, samples: Sequence[Sample]) -> str:
    """Which session a protocol across sessions enrols, and how many fingers are missing from it."""
    if protocol not in ACROSS_SESSIONS:
        return ""
    absent = _not_enrolled(samples)
    missing = f" {len(absent)} fingers are not in it, and serve only as impostors." if absent else ""
    return f"Session {sessions_of(samples)[0]!r} is enrolled.{missing}"


def _not_enrolled(samples: Sequence[Sample]) -> list[str]:
    first = sessions_of(samples)[0]
    enrolled = {sample.finger for sample in samples if sample.session == first}
    return [finger for finger in fingers_of(samples) if finger not in enrolled]


def check_protocol(protocol: str | IntArray, samples: Sequence[Sample]) -> None:
    """Raise, before any image is read, if the protocol has nothing to compare."""
    if isinstance(protocol, str) and protocol not in LISTED:
        scores = dry_run(protocol, _examples(protocol, samples))
        genuine, impostor = len(scores.genuine) > 0, len(scores.impostor) > 0
    else:
        same = are_genuine(_pairs(protocol, samples), samples)
        genuine, impostor = bool(same.any()), not same.all()
    where = f"under the {protocol} protocol" if isinstance(protocol, str) else "in the list"
    if not genuine:
        raise InputError(f"no genuine pairs {where}; add images of the same fingers")
    if not impostor:
        raise InputError(f"no impostor pairs {where}; add another finger")
    if isinstance(protocol, str) and protocol == OPEN_SET and len(set(owners_of(samples))) < 2:
        raise InputError(f"no subject that is not enrolled {where}; add another subject")


def _examples(protocol: str, samples: Sequence[Sample]) -> list[Sample]:
    """A few samples that have pairs of both kinds if all of them do."""
    first, *later = sessions_of(samples)
    # The sessions are then dates, most likely, which differ from one person to the next.
    if protocol in ACROSS_SESSIONS and len(later) > 1 and (absent := _not_enrolled(samples)):
        raise InputError(
            f"{len(absent)} fingers, such as {absent[0]!r}, have no image in the first session, {first!r}; "
            "number each finger's visits 1, 2, …, or use all-pairs"
        )
    # Whether any pair exists depends only on the patterns of visits, and two fingers of each show it.
    alike: dict[frozenset[tuple[str, bool]], list[list[Sample]]] = defaultdict(list)
    for finger in visits(samples):
        pattern = frozenset((session, len(images) > 1) for session, images in finger.items())
        alike[pattern].append([sample for images in finger.values() for sample in images[:2]])
    examples = []
    for fingers in alike.values():
        for few_images in fingers[:2]:
            examples += few_images
    return examples


def dry_run(protocol: str, samples: Sequence[Sample]) -> Scores:
    """A protocol's pairs, all at distance 0."""
    return protocol_scores(protocol, samples, lambda gallery, probes: np.zeros((len(gallery), len(probes))))


def _within(members: IntArray, compare: Compare) -> Iterator[Block]:
    for strip in spans(len(members), STRIP):
        gallery, probes = members[strip], members[strip.start :]
        yield gallery, probes, compare(gallery, probes)


def _across(
    enrolled: IntArray, probes: IntArray, finger: IntArray, compare: Compare, nearest: bool
) -> Iterator[Block]:
    """In strips of whole fingers. With `nearest`, a finger's first image stands for all of them."""
    fingers = np.unique(finger[enrolled])
    for strip in spans(len(fingers), max(1, 2 * STRIP * len(fingers) // len(enrolled))):
        gallery = enrolled[np.isin(finger[enrolled], fingers[strip])]
        distances = compare(gallery, probes)
        if nearest:
            rows = [finger[gallery] == number for number in fingers[strip]]
            gallery = gallery[np.argmax(rows, axis=1)]
            distances = np.stack([distances[own].min(axis=0) for own in rows])
        yield gallery, probes, distances


def _collect(blocks: Iterable[Block], count: int, samples: Sequence[Sample], unordered: bool) -> Scores:
    """Impostor scores fill one array from its start and genuine ones from its end, so none is held twice.

    Of an unordered pair, the earlier image is the gallery.
    """
    finger = finger_numbers(samples)
    index = np.min_scalar_type(len(samples))
    distances, pairs = np.empty(count), np.empty((count, 2), index)
    front, back = 0, count
    with progress("comparing", count) as bar:
        for gallery, probes, block in blocks:
            same = finger[gallery, None] == finger[probes]
            wanted = gallery[:, None] < probes if unordered else True
            rows, columns = np.broadcast_arrays(gallery[:, None].astype(index), probes.astype(index))
            impostor, genuine = wanted & ~same, wanted & same
            impostors, genuines = int(impostor.sum()), int(genuine.sum())
            at_front, at_back = slice(front, front + impostors), slice(back - genuines, back)
            for kind, place, step in ((impostor, at_front, 1), (genuine, at_back, -1)):
                distances[place] = block[kind][::step]
                pairs[place, 0] = rows[kind][::step]
                pairs[place, 1] = columns[kind][::step]
            front += impostors
            back -= genuines
            bar.update(impostors + genuines)
    genuine_distances, genuine_pairs = distances[front:][::-1].copy(), pairs[front:][::-1].copy()
    return Scores(
        genuine_distances, distances[:front], genuine_pairs, pairs[:front], tuple(samples), unordered
    )
