"""What a dataset is enough for. An obstacle is the reason why it is not, or nothing."""

from collections import Counter
from dataclasses import replace

from fvlib.data.dataset import Dataset
from fvlib.data.splits import samples_of, split_fingers, subset
from fvlib.evaluation.protocols import check_protocol, part_obstacle
from fvlib.experiments import LEAST_FINGERS
from fvlib.methods.matchers import choose_matcher
from fvlib.settings import Settings
from fvlib.stages import Study

TRAINING_NOTEBOOKS = ("01_labeling", "02_training", "03_encoding")
TRUE_VEINS = "13_true_veins"


def planned_study(data: Dataset, settings: Settings) -> Study:
    """With too few fingers to train on, all of them are test fingers, unless a manifest says otherwise."""
    own_split = bool(data.samples[0].split)
    data = subset(replace(data, cropped=data.cropped or settings.cropped), settings.fingers, settings.images)
    if training_obstacle(data) and not own_split:
        data = replace(data, samples=tuple(replace(sample, split="test") for sample in data.samples))
    test = samples_of(data, "test")
    if not data.retinas:
        check_protocol("all-pairs", test)
    choose_matcher(settings, 2019)
    return Study(data, settings)


def training_obstacle(data: Dataset) -> str:
    if data.retinas:  # nothing is matched there, so no pairs are needed
        few = any(len(eyes) < 2 for eyes in split_fingers(data).values())
        return "nothing can be trained: there are under 8 eyes" * few
    for part in ("train", "validation"):
        if obstacle := part_obstacle("all-pairs", data, part):
            return f"nothing can be trained: {obstacle}"
    return ""


def notebook_obstacle(notebook: str, data: Dataset) -> str:
    if notebook == TRUE_VEINS:
        return "" if data.synthetic or data.retinas else "only synthetic and chase have true vessel masks"
    if data.retinas:
        return "it needs fingers, and these are retinas"
    if notebook in TRAINING_NOTEBOOKS:
        return training_obstacle(data)
    repeated = sum(count > 1 for count in Counter(sample.finger for sample in data.samples).values())
    if notebook == "09_fusion" and repeated < LEAST_FINGERS:
        return f"fusion needs {LEAST_FINGERS} fingers with two images or more, and there are {repeated}"
    return ""
