"""Block diagrams, drawn from the code's own parameters."""

from collections.abc import Sequence
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fvlib.plots.theme import BLUE, GREEN, GREY, ORANGE, RED, new_figure

Point = tuple[float, float]


def canvas(axes: Axes, x: Point, y: Point) -> Axes:
    axes.set(xlim=x, ylim=y)
    axes.set_axis_off()
    return axes


def box(
    axes: Axes, x: float, y: float, text: str, colour: str, size: Point = (0.8, 0.6), fontsize: float = 9.5
) -> None:
    axes.add_patch(
        Rectangle((x - size[0] / 2, y - size[1] / 2), *size, fc=to_rgba(colour, 0.2), ec=colour, lw=1.2)
    )
    axes.text(x, y, text, ha="center", va="center", fontsize=fontsize)


def arrow(axes: Axes, start: Point, end: Point) -> None:
    axes.annotate(
        "", end, start, arrowprops={"arrowstyle": "-|>", "color": "0.25", "shrinkA": 0, "shrinkB": 0}
    )


def chain(
    axes: Axes, y: float, steps: Sequence[tuple[str, str]], height: float = 0.6, fontsize: float = 9.5
) -> None:
    """Boxes of (text, colour) at x = 0, 1, …, joined by arrows."""
    for x, (text, colour) in enumerate(steps):
        box(axes, x, y, text, colour, (0.8, height), fontsize)
    for left, right in pairwise(range(len(steps))):
        arrow(axes, (left + 0.4, y), (right - 0.4, y))


def plot_framework() -> Figure:
    figure = new_figure("Figure 1. The framework", 12, 3.3)
    axes = canvas(figure.subplots(), (-0.5, 6.5), (-0.4, 1.4))
    training = ["Training\nregions", "Seven\nbaselines", "Unanimous\nlabels", "Sequences in\neach direction"]
    learned = [
        ("Train the\nSCNN-LSTMs", BLUE),
        ("Fit the\nP-SVM", GREEN),
        ("Search for the\nthreshold T*", RED),
    ]
    chain(axes, 1, [*((text, GREY) for text in training), *learned])
    testing = ["Infrared\nimage", "Finger\noutline", "Aligned\nregion", "A sequence\nat every pixel"]
    applied = [
        ("One score\na direction", BLUE),
        ("Probability\nmap", GREEN),
        ("Binary code,\nmatched by eq. 17", RED),
    ]
    chain(axes, 0, [*((text, GREY) for text in testing), *applied])
    for x in (4, 5, 6):
        arrow(axes, (x, 0.7), (x, 0.3))
    axes.text(-0.4, 1.34, "Training", fontweight="bold")
    axes.text(-0.4, 0.34, "Verification", fontweight="bold")
    return figure


def plot_architecture(length: int) -> Figure:
    """Figure 4. The sizes are read off the network as a patch passes through it."""
    import torch

    from fvlib.learning.networks import HIDDEN, cnn_module
    from fvlib.learning.sequences import PATCH

    names = {
        "Conv2d": "Convolution\n5 × 5, ReLU",
        "MaxPool2d": "Max-pool\n2 × 2",
        "Linear": "Dense, ReLU,\ndropout 0.5",
    }
    values = torch.zeros(1, 1, PATCH, PATCH)
    steps = [(f"{length} patches\n\n{PATCH} × {PATCH}", GREY)]
    for layer in cnn_module():
        values = layer(values)
        if name := names.get(type(layer).__name__):
            steps.append((f"{name}\n\n{' × '.join(map(str, values.shape[1:]))}", ORANGE))
    steps += [(f"LSTM\n\n{length} × {HIDDEN}", BLUE), (f"Dense,\nsoftmax\n\n{length} × 2", GREEN)]
    steps.append(("Mean over\nthe steps\n\n2", RED))

    figure = new_figure("Figure 4. The SCNN-LSTM, with each layer's output", 12, 2.4)
    axes = canvas(figure.subplots(), (-0.5, len(steps) - 0.5), (-0.5, 0.7))
    chain(axes, 0, steps, height=0.8, fontsize=9)
    axes.text(3, 0.5, "CNN module, applied to each patch", ha="center", color=ORANGE, fontweight="bold")
    axes.text(7, 0.5, "Along the sequence", ha="center", color=BLUE, fontweight="bold")
    return figure


def plot_fusion(angles: Sequence[float]) -> Figure:
    figure = new_figure("Figure 5. One network a direction, joined by the P-SVM", 10, 1 + 0.65 * len(angles))
    axes = canvas(figure.subplots(), (-0.5, 4.8), (len(angles) - 0.5, -0.5))
    middle = (len(angles) - 1) / 2
    for y, angle in enumerate(angles):
        chain(
            axes,
            y,
            [(f"{angle:g}° sequence", GREY), (f"SCNN-LSTM {y + 1}", BLUE), (f"score $v_{{{y + 1}}}$", BLUE)],
        )
        arrow(axes, (2.4, y), (2.9, middle + 0.2 * (y - middle) / len(angles) * 4))
    box(axes, 3.3, middle, "P-SVM\n(eq. 12)", GREEN, (0.8, 0.95))
    arrow(axes, (3.7, middle), (3.9, middle))
    box(axes, 4.3, middle, "P(vein)", RED)
    return figure
