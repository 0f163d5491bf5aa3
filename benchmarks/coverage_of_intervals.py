"""The intervals' coverage, width and power, by simulation: python benchmarks/coverage_of_intervals.py

Scores have normal parts that belong to a subject, a finger, an image and a pair, so the true EER is known.
A star marks a missed target, and the script then fails.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from tabulate import tabulate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from simulation import RIVALS, simulate

EXPERIMENTS = 1000
PROTOCOLS = {"cross-pairs": 3, "two-session": 6}  # images a finger and session
LEAST_COVERAGE = 0.92
WIDEST, FROM_SUBJECTS = 1.3, 20


def design_row(design):
    (protocol, images), subjects, rate, shared = design
    single, outcomes = simulate(subjects, rate, shared, EXPERIMENTS, RIVALS, protocol, images)
    row = [protocol, subjects, f"{rate:.1%}", f"{shared:.0%}", covered(single)]
    for outcome in outcomes.values():
        too_wide = subjects >= FROM_SUBJECTS and outcome.width > WIDEST
        row.append(
            f"{covered(outcome.coverage)}, {outcome.width:.2f}{'*' * int(too_wide)}, {outcome.power:.0%}"
        )
    # Would the smallest effect that two equal methods state really show?
    stated = {"stated": (min(1 + outcomes["equal"].smallest_effect / rate, 0.5 / rate), RIVALS["equal"][1])}
    shown = simulate(subjects, rate, shared, EXPERIMENTS // 4, stated, protocol, images)[1]["stated"]
    return [*row, f"{100 * outcomes['equal'].smallest_effect:.1f}, {shown.power:.0%}"]


def covered(share):
    return f"{share:.1%}" + "*" * int(share < LEAST_COVERAGE)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        rows = list(
            pool.map(design_row, product(PROTOCOLS.items(), (5, 10, 20, 50), (0.003, 0.03, 0.15), (0.2, 0.7)))
        )
    print("Under each rival: the paired interval's coverage, its width over the ideal one, and its power.\n")
    headings = [
        "Protocol",
        "Subjects",
        "True EER",
        "Shared",
        "EER covered",
        *RIVALS,
        "Smallest effect, power",
    ]
    print(table := tabulate(rows, headings, "github"))
    sys.exit("*" in table)
