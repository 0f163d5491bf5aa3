"""What methods and measures are called, in figures and in tables."""

from collections.abc import Iterable

from fvlib.evaluation.measures import MEASURES
from fvlib.learning.fusion import FUSED
from fvlib.methods.parameters import split_name, step
from fvlib.methods.table import LABELS, fused_names
from fvlib.replication.trials import GLOBAL

# Heading and number format. Any other metric is a count.
METRICS = {
    "eer": ("EER %", ".2f"),
    "d-prime": ("d′", ".2f"),
    "time": ("seconds", ".3g"),
    "accuracy": ("accuracy %", ".1f"),
    "vein-share": ("vein %", ".1f"),
    "step-accuracy": ("each step, accuracy %", ".1f"),
    "saturated": ("pixels at 0 or 255, %", ".1f"),
    "average-precision": ("average precision %", ".1f"),
    "dice": ("Dice %", ".1f"),
    "cldice": ("clDice %", ".1f"),
    "connectivity": ("connectivity %", ".1f"),
    "connectivity-at-true-size": ("connectivity % at the true size", ".1f"),
    "dice-at-true-size": ("Dice % at the true size", ".1f"),
    "cldice-at-true-size": ("clDice % at the true size", ".1f"),
    "margin": ("margin", ".1f"),
    "eer-before": ("ours, EER %", ".2f"),
    "eer-after": ("the other, EER %", ".2f"),
    "eer-difference": ("difference, points", ".2f"),
    "eer-spread": ("standard deviation over seeds", ".2f"),
    "rank-correlation": ("Spearman's ρ", ".2f"),
    **{name: (heading, ".2f") for name, heading in MEASURES.items()},
    "distance-threshold": ("threshold", ".4f"),
    "test-far": ("test FAR %", ".2f"),
    "test-frr": ("test FRR %", ".2f"),
    "scale": ("scale, pixels", ".3g"),
    "detector-threshold": ("threshold", ".3g"),
    "gar": ("GAR %", ".2f"),
    "far": ("FAR %", ".4f"),
    "gar-at-1": ("GAR % at FAR 1%", ".2f"),
    **{f"weight-{part}": (part.replace("sift", "SIFT"), ".2f") for part in FUSED},
}
ROW_LABELS = LABELS | {
    GLOBAL: "Difference curvature, matched globally",
    "fusion-sum-published": "Weighted sum, published weights",
    "ntust-scores": "Scores supplied with database B",
    "vote": "The seven baselines' vote",
    "second-observer": "The second observer",
    "A": "As database A",
    "B": "As database B",
}


def row_label(names: Iterable[str]) -> str:
    return ": ".join(ROW_LABELS.get(name, name) for name in names)


def method_label(name: str) -> str:
    """In words, with any parameters in brackets. A name that is not a built-in method's stays as it is."""
    parts, rule = fused_names(name)
    if not any(part.partition(":")[0] in LABELS for part in parts):
        return name
    labels = (step(LABELS.get(head, head), parameters) for head, parameters in map(split_name, parts))
    return " + ".join(labels) + f", by {rule.upper()}" * bool(rule)
