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
from .commands.evaluate import evaluate as evaluate
from .commands.export import export as export
from .commands.metrics import metrics as metrics
from .commands.results import Results as Results
from .compute import Compute as Compute
from .data import load_dataset as load_dataset, read_image as read_image
from .errors import AcquisitionError as AcquisitionError, InputError as InputError
from .evaluation import eer as eer
from .galleries import Gallery as Gallery
from .matching import (
    elastic_distances as elastic_distances,
    miura_distance as miura_distance,
    shifted_hamming as shifted_hamming,
)
from .methods import OwnMethod as OwnMethod, vein_probability as vein_probability
from .regions import (
    capture_quality as capture_quality,
    extract_roi as extract_roi,
    find_finger as find_finger,
)
from .regions.transform import region_transform as region_transform
from .veins import (
    clahe as clahe,
    elastic_templates as elastic_templates,
    ridge_templates as ridge_templates,
    segment as segment,
)
