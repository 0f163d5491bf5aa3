"""Plots of numbers. Each takes the table of its points, which a run saves beside it."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fvlib.evaluation.rates import roc
from fvlib.evaluation.scores import Scores
from fvlib.learning.model import Network
from fvlib.learning.threshold import UNSUPERVISED, ThresholdSearch
from fvlib.methods.qin2019 import FITS
from fvlib.report.tables import row_label
from fvlib.report.theme import BLUE, COLOURS, GREEN, GREY, RED, colours_of, line_style, new_figure

PANELS = 4  # in a line, at most


def roc_points(scores: Mapping[str, Mapping[str, Scores]]) -> pd.DataFrame:
    """The corners of every curve, from scores by subset and method."""
    curves = []
    for subset, methods in scores.items():
        for method, these in methods.items():
            far, gar = roc(these.genuine, these.impostor)
            labels = {"subset": subset, "method": method, "impostor": len(these.impostor)}
            curves.append(pd.DataFrame(labels | {"far_percent": 100 * far, "gar_percent": 100 * gar}))
    return pd.concat(curves)


def plot_roc(points: pd.DataFrame, title: str, proposed: Collection[str] = FITS) -> Figure:
    """One panel a subset. The FAR axis starts at one impostor score, the finest that can be measured."""
    subsets = points.groupby("subset", sort=False)
    colours = dict(zip(names := list(points["method"].unique()), colours_of(names), strict=True))
    lines = -(-len(subsets) // PANELS)
    columns = -(-len(subsets) // lines)
    figure = new_figure(title, max(8.5, 4 * columns), 1.6 + 3.8 * lines)
    lowest = min(points["gar_percent"].min() - 1, 95)
    for index, (subset, rows) in enumerate(subsets):
        axes = figure.add_subplot(lines, columns, index + 1)
        finest = 100 / rows["impostor"].max()
        for method, curve in rows.groupby("method", sort=False):
            far, gar = np.r_[curve["far_percent"].clip(finest / 2), 100], curve["gar_percent"].to_numpy()
            parts = method.split(": ")  # a source may come before the name
            label, style = row_label(parts), line_style(colours[method], parts[-1] in proposed)
            axes.step(far, np.r_[gar, gar[-1]], where="post", label=label, **style)
        axes.set(xscale="log", xlim=(0.8 * finest, 100), xlabel="False accept rate (%)", title=subset)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_ylim(lowest, 100 + 0.02 * (100 - lowest))
        axes.set_ylabel("" if index % columns else "Genuine accept rate (%)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def learning_points(networks: Mapping[str, Network]) -> pd.DataFrame:
    """At each validation: the accuracy, its loss, and the mean training loss since the last."""
    curves = []
    for name, network in networks.items():
        history, steps = network.history, network.history["step"].astype(int)
        loss = [np.nan, *(stretch.mean() for stretch in np.split(history["loss"], steps[1:-1]))]
        columns = {
            "accuracy_percent": 100 * history["accuracy"],
            "validation_loss": history["validation_loss"],
        }
        curves.append(pd.DataFrame({"network": name, "step": steps, "training_loss": loss} | columns))
    return pd.concat(curves, ignore_index=True)


def plot_learning(points: pd.DataFrame) -> Figure:
    figure = new_figure("Figure 8. Training curves", 10, 3.8)
    names = list(points["network"].unique())
    palette = dict(
        zip(names, [COLOURS["cnn"], *sns.color_palette("colorblind", len(names) - 1)], strict=True)
    )
    left, right = figure.subplots(1, 2)
    for axes, column in ((left, "accuracy_percent"), (right, "training_loss")):
        sns.lineplot(
            points,
            x="step",
            y=column,
            hue="network",
            palette=palette,
            marker="o",
            ax=axes,
            legend=axes is left,
        )
    left.set(title="(a) Validation accuracy", xlabel="Training step", ylabel="Balanced pixels correct (%)")
    right.set(title="(b) Training loss", xlabel="Training step", ylabel="Cross-entropy (nats)", yscale="log")
    left.legend(title=None)
    return figure


def plot_sweep(points: pd.DataFrame, schedule: str) -> Figure:
    figure = new_figure("Figure 7. Validation EER against sequence length", 8.5, 4)
    axes = figure.subplots()
    axes.axvspan(10.5, 13.5, color=GREY, alpha=0.2, label="Lowest in the paper, on HKPU")
    protocols = points.groupby("protocol", sort=False)
    for (protocol, rows), line, colour in zip(protocols, ("o-", "s:"), (BLUE, RED), strict=False):
        axes.plot(
            rows["length"], rows["eer_percent"], line, label=f"{protocol}, with 95% interval", color=colour
        )
        axes.fill_between(
            rows["length"], rows["eer_low_percent"], rows["eer_high_percent"], alpha=0.1, color=colour
        )
    axes.set(
        xlabel="Sequence length K (patches)",
        ylabel="EER (%)",
        xticks=points["length"].unique(),
        title=schedule,
    )
    axes.set_ylim(np.multiply((-0.03, 1), min(103, 1.3 * points["eer_high_percent"].max())).tolist())
    axes.legend()
    return figure


def threshold_points(search: ThresholdSearch) -> pd.DataFrame:
    curves = {"vein_percent": 100 * search.share, "j": search.separation(), "j_std": search.separation(0.5)}
    return pd.DataFrame({"threshold": np.arange(256)} | curves)


def plot_threshold(points: pd.DataFrame) -> Figure:
    figure = new_figure("The search for a threshold, on training fingers", 10, 3.3)
    panels = {
        "j": ("J(T), over variances (eq. 14)", RED),
        "j_std": ("J(T), over standard deviations", GREEN),
        "vein_percent": ("Vein pixels (%)", GREY),
    }
    for axes, (column, (label, colour)) in zip(
        figure.subplots(1, 3, sharex=True), panels.items(), strict=True
    ):
        axes.plot(points["threshold"], points[column], color=colour)
        axes.axvline(UNSUPERVISED, color=BLUE, ls=":", label="P = 0.5")
        if column != "vein_percent" and points[column].notna().any():
            axes.axvline(best := points[column].idxmax(), color=colour, ls="--", label=f"best T = {best}")
        axes.set(xlabel="Threshold T (grey level)", ylabel=label)
        axes.legend()
    return figure
