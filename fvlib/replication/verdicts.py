"""Testing a paper's claim that some methods make fewer errors than others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import norm, rankdata, t

from fvlib.data.dataset import Sample
from fvlib.evaluation.intervals import TAIL, Estimate, Interval, detectable, difference
from fvlib.evaluation.protocols import ACROSS_SESSIONS, protocol_obstacle


@dataclass(frozen=True)
class Claim:
    """The effect is the rivals' error less the favoured methods', so the claim says that it is positive."""

    text: str
    published: float | None  # in points, on the paper's data
    effect: Interval | None  # None where the data does not allow the test
    smallest: float | None = None  # the least true effect that would have shown
    trained: bool = False  # whether it rests on anything that learns
    condition: str = ""  # one claim may be tested under several, such as "equally tuned"
    protocol: str = ""
    fingers: str = "test"

    def verdict(self, rehearsal: bool) -> str:
        if self.effect is None or (rehearsal and self.trained):
            return "not assessed"
        if self.effect.low > 0:
            return "supported"
        if self.effect.high < 0:
            return "contradicted"
        return "inconclusive"

    @property
    def holds_published(self) -> bool | None:
        """Whether the paper's own effect lies inside our interval."""
        if self.effect is None or self.published is None:
            return None
        return bool(self.effect.low <= self.published / 100 <= self.effect.high)


def claim(
    text: str,
    favoured: Sequence[str],
    rivals: Sequence[str],
    ours: Mapping[str, Estimate],
    published: Mapping[str, float] | None = None,
    **labels: Any,
) -> Claim:
    """That the best of `favoured` beats every one of `rivals`. Both are keys of `ours` and of `published`.

    `labels` are the other fields of `Claim`.
    """
    names = {*favoured, *rivals}
    paper = effect = smallest = None
    if published and names <= set(published):
        paper = min(published[name] for name in rivals) - min(published[name] for name in favoured)
    if favoured and rivals and names <= set(ours):
        our_favoured = [ours[name] for name in favoured]
        our_rivals = [ours[name] for name in rivals]
        effect = lead(our_favoured, our_rivals)
        smallest = smallest_effect(our_favoured, our_rivals)
    return Claim(text, paper, effect, smallest, **labels)


def claims_by_protocol(
    text: str,
    favoured: Sequence[str],
    rivals: Sequence[str],
    ours: Mapping[str, Mapping[str, Estimate]],
    published: Mapping[str, float] | None = None,
    **labels: Any,
) -> list[Claim]:
    """The `claim` under each protocol, from estimates by method and then by protocol."""
    protocols = next(iter(ours.values()), [""])
    return [
        claim(text, favoured, rivals, under(protocol, ours), published, protocol=protocol, **labels)
        for protocol in protocols
    ]


def under(protocol: str, ours: Mapping[str, Mapping[str, Estimate]]) -> dict[str, Estimate]:
    return {name: estimates[protocol] for name, estimates in ours.items()}


def smallest_effect(favoured: Sequence[Estimate], rivals: Sequence[Estimate]) -> float:
    """The least true effect that data like this would usually support. Every rival must be beaten."""
    best = min(favoured, key=lambda each: each.value)
    closest = min(rivals, key=lambda each: each.value)
    tail = TAIL / len(favoured)
    return max(detectable(rival, best, tail) - (rival.value - closest.value) for rival in rivals)


def lead(favoured: Sequence[Estimate], rivals: Sequence[Estimate]) -> Interval:
    """The best rival's EER less the best favoured one's.

    The best of several is partly luck, so the limit that such luck could cross is widened (Bonferroni).
    """

    def limit(name: str, tries: int) -> float:
        leads = []
        for method in favoured:
            gaps = [difference(rival, method, TAIL / tries) for rival in rivals]
            leads.append(min(getattr(gap, name) for gap in gaps))
        return max(leads)

    return Interval(limit("value", 1), limit("low", len(favoured)), limit("high", len(rivals)))


def rank_correlation(ours: Mapping[str, Estimate], published: Mapping[str, float]) -> Interval:
    """Spearman's ρ over the methods in both, or NaN if ours all tie.

    Its interval is the replicates' percentiles, widened for few subjects.
    """
    names = [name for name in ours if name in published]
    rates = np.array([[ours[name].value, *ours[name].replicates] for name in names]).round(9)
    middle_rank = (len(names) + 1) / 2
    own = rankdata(rates, axis=0) - middle_rank
    paper = rankdata([published[name] for name in names], axis=0) - middle_rank
    norms = np.linalg.norm(own, axis=0) * np.linalg.norm(paper)
    if not norms[0]:
        return Interval(np.nan, np.nan, np.nan)
    value, *replicates = paper @ own / np.maximum(norms, 1e-12)
    if (subjects := min(ours[name].subjects for name in names)) < 2:
        return Interval(value, -1, 1)
    widening = t.ppf(TAIL, subjects - 1) / norm.ppf(TAIL) * np.sqrt((subjects + 1) / (subjects - 1))
    low, high = value + widening * (np.quantile(replicates, [TAIL, 1 - TAIL]) - value)
    return Interval(value, np.clip(low, -1, value), np.clip(high, value, 1))


def verdict_protocols(samples: Sequence[Sample]) -> tuple[str, ...]:
    """The 2019 paper's protocol across sessions and the one with more scores, if the samples allow them."""
    return ("all-pairs",) if protocol_obstacle("two-session", samples) else ACROSS_SESSIONS
