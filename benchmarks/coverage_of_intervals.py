"""Check by simulation how often the 95% intervals hold the truth: python benchmarks/coverage_of_intervals.py

Scores have normal parts that belong to a subject, a finger, an image and a pair, so the true EER is known.
"""

import sys
from itertools import product
from pathlib import Path

from tabulate import tabulate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from simulation import coverage

EXPERIMENTS = 200


def main():
    rows = [
        [subjects, f"{rate:.1%}", f"{shared:.0%}", *coverage(subjects, rate, shared, EXPERIMENTS)]
        for subjects, rate, shared in product((5, 15, 50), (0.003, 0.03, 0.15), (0.2, 0.7))
    ]
    headings = ["Subjects", "True EER", "Shared variance", "EER covered", "Difference covered"]
    print(tabulate(rows, headings, "github", floatfmt=".1%"))


if __name__ == "__main__":
    main()
