"""One look for every figure, and one colour for each method."""

from typing import Any

import seaborn as sns
from matplotlib.figure import Figure

from fvlib.methods import LABELS
from fvlib.veins.baselines import BASELINES

PALETTE = sns.color_palette("colorblind").as_hex()
BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, _, SKY = PALETTE
COLOURS = dict(
    zip(LABELS, (GREY, BROWN, PINK, SKY, GREEN, ORANGE, PURPLE, "#000000", BLUE, RED), strict=True)
)

sns.set_theme(context="paper", style="whitegrid", palette=PALETTE, font="DejaVu Sans", font_scale=1.1)


def new_figure(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(title)
    return figure


def line_style(method: str) -> dict[str, Any]:
    """Baselines are dashed, and learned methods solid."""
    learned = method not in BASELINES
    return {"color": COLOURS[method], "ls": "-" if learned else "--", "lw": 2 if learned else 1.4}
