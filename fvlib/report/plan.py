"""What a dataset is enough for. Each function returns the reason why it is not, or nothing."""

from collections import Counter

from fvlib.data.dataset import Dataset
from fvlib.evaluation.protocols import part_obstacle
from fvlib.experiments import LEAST_FINGERS

TRAINING_NOTEBOOKS = ("01_labeling", "02_training", "03_encoding")


def training_obstacle(data: Dataset) -> str:
    for part in ("train", "validation"):
        if obstacle := part_obstacle("all-pairs", data, part):
            return f"nothing can be trained: {obstacle}"
    return ""


def notebook_obstacle(notebook: str, data: Dataset) -> str:
    if notebook in TRAINING_NOTEBOOKS:
        return training_obstacle(data)
    repeated = sum(count > 1 for count in Counter(sample.finger for sample in data.samples).values())
    if notebook == "09_fusion" and repeated < LEAST_FINGERS:
        return f"fusion needs {LEAST_FINGERS} fingers with two images or more, and there are {repeated}"
    return ""
