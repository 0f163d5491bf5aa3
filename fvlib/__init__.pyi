from . import (
    cache as cache,
    data as data,
    evaluation as evaluation,
    learning as learning,
    matching as matching,
    methods as methods,
    plots as plots,
    regions as regions,
    replication as replication,
    report as report,
    settings as settings,
    stages as stages,
    veins as veins,
)
from .compute import Compute as Compute
from .data import load_dataset as load_dataset, read_image as read_image
from .errors import AcquisitionError as AcquisitionError, InputError as InputError
from .evaluation import eer as eer
from .matching import (
    elastic_distances as elastic_distances,
    miura_distance as miura_distance,
    shifted_hamming as shifted_hamming,
)
from .methods import OwnMethod as OwnMethod
from .regions import extract_roi as extract_roi, find_finger as find_finger
from .veins import (
    elastic_templates as elastic_templates,
    ridge_templates as ridge_templates,
    segment as segment,
)
