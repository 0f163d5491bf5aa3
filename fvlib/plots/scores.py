"""DET curves, CMC curves and histograms, for any methods."""

from collections.abc import Mapping
from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from fvlib.data.dataset import fingers_of
from fvlib.evaluation.identification import cmc
from fvlib.evaluation.rates import roc
from fvlib.evaluation.scores import Scores
from fvlib.plots.names import row_label
from fvlib.plots.theme import BLUE, GREY, ORANGE, colours_of, new_figure

RANKS = 20
DET_PERCENTS = (0.0001, 0.001, 0.01, 0.1, 1, 5, 20, 50)
COLUMNS = 4  # of histograms


def score_points(scores: Scores, ranked: bool = True) -> dict[str, np.ndarray]:
    """All that the plots need of one method's scores, so that those need not be kept."""
    far, gar = roc(scores.genuine, scores.impostor)
    kinds = scores.genuine, scores.impostor
    ends = []
    for distances in kinds:
        finite = np.isfinite(distances)
        ends.append(np.min(distances, where=finite, initial=np.inf))
        ends.append(np.max(distances, where=finite, initial=-np.inf))
    edges = np.histogram_bin_edges([end for end in ends if np.isfinite(end)], 30)
    return {
        "far": far,
        "frr": 1 - gar,
        "counts": np.array([len(kind) for kind in kinds]),
        "cmc": cmc(scores, min(RANKS, len(fingers_of(scores.samples)))) if ranked else np.empty(0),
        "edges": edges,
        "shares": np.array([np.histogram(kind, edges)[0] / len(kind) for kind in kinds]),
    }


def curve_table(points: Mapping[str, Mapping[str, np.ndarray]]) -> pd.DataFrame:
    """The DET and CMC points, in percent."""
    curves = []
    for method, own in points.items():
        far, frr = 100 * own["far"], 100 * own["frr"]
        curves.append(pd.DataFrame({"method": method, "curve": "det", "x": far, "y": frr}))
        ranks = np.arange(1, len(own["cmc"]) + 1)
        curves.append(pd.DataFrame({"method": method, "curve": "cmc", "x": ranks, "y": 100 * own["cmc"]}))
    return pd.concat(curves)


def plot_scores(points: Mapping[str, Mapping[str, np.ndarray]], title: str) -> Figure:
    """DET and CMC curves above, and a histogram for each method below. `points` are `score_points`."""
    rows = ceil(len(points) / COLUMNS)
    ranked = any(len(own["cmc"]) for own in points.values())
    figure = new_figure(title, 11, 4.6 + 2.5 * rows)
    grid = figure.add_gridspec(2, height_ratios=(4.3, 2.5 * rows))
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    panels = top.subplots(1, 2 if ranked else 1, squeeze=False)[0]
    styles = zip(points.items(), colours_of(list(points)), cycle(("-", "--", "-.", ":")), strict=False)
    for index, ((method, own), colour, dashes) in enumerate(styles):
        label = row_label(method.split(": ")).replace("$", r"\$")
        line = {"color": colour, "ls": dashes, "lw": 1.8}
        far = np.r_[own["far"], 1]
        frr = np.r_[own["frr"], own["frr"][-1]]
        remark = ", no errors" if frr[0] == 0 else ""
        panels[0].step(_on_det_axis(far), _on_det_axis(frr), where="post", label=f" {label}{remark}", **line)
        if ranked:
            panels[1].plot(np.arange(1, len(own["cmc"]) + 1), 100 * own["cmc"], marker="o", ms=3, **line)
        _histogram(bottom.add_subplot(rows, min(COLUMNS, len(points)), index + 1), own, label)
    genuine, impostor = np.max([own["counts"] for own in points.values()], axis=0)
    _det_axes(panels[0], 1 / impostor, 1 / genuine)
    if ranked:
        panels[1].set(title="CMC", xlabel="Rank", ylabel="Probes whose finger is within the rank (%)")
        rank_1 = [100 * own["cmc"][0] for own in points.values()]
        lowest = min(95, *rank_1)
        panels[1].set_ylim(lowest - 0.04 * (100 - lowest), 100 + 0.04 * (100 - lowest))
        panels[1].xaxis.set_major_locator(MaxNLocator(integer=True))
    top.legend(loc="outside lower center", ncols=min(4, len(points)), frameon=False)
    bottom.axes[0].legend()
    return figure


def _on_det_axis(rates: np.ndarray) -> np.ndarray:
    """A rate of zero lies at minus infinity, so it is drawn just off the axes."""
    return ndtri(np.clip(rates, 1e-12, 0.99))


def _det_axes(axes: Axes, least_far: float, least_frr: float) -> None:
    ticks = ndtri(np.divide(DET_PERCENTS, 100))
    labels = [f"{percent:g}" for percent in DET_PERCENTS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.axline((0, 0), slope=1, color=GREY, lw=0.6)
    axes.set(
        title="DET: the diagonal marks the EER",
        xlabel="False accept rate (%)",
        ylabel="False reject rate (%)",
    )
    axes.set(xlim=(ndtri(min(least_far / 2, 0.01)), 0.3), ylim=(ndtri(min(least_frr / 2, 0.01)), 0.3))


def _histogram(axes: Axes, points: Mapping[str, np.ndarray], label: str) -> None:
    for shares, kind, colour in zip(points["shares"], ("genuine", "impostor"), (BLUE, ORANGE), strict=True):
        axes.stairs(100 * shares, points["edges"], fill=True, alpha=0.6, color=colour, label=kind)
    axes.set(title=label, xlabel="Distance", ylabel="Scores of the kind (%)")
    axes.locator_params(axis="x", nbins=4)
