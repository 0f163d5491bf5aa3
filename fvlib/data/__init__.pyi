from . import loading as loading, synthetic as synthetic
from .dataset import (
    Dataset as Dataset,
    Sample as Sample,
    finger_numbers as finger_numbers,
    fingers_of as fingers_of,
    sessions_of as sessions_of,
)
from .images import read_image as read_image
from .loading import load_dataset as load_dataset, synthetic_dataset as synthetic_dataset
from .splits import split_fingers as split_fingers
from .synthetic import Capture as Capture, Scanner as Scanner, render as render
