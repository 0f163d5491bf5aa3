from .fusion import FUSED as FUSED, fit_sum as fit_sum, fit_svm as fit_svm
from .inference import example_scores as example_scores, vein_maps as vein_maps
from .labels import (
    BACKGROUND as BACKGROUND,
    PER_CLASS as PER_CLASS,
    PER_IMAGE as PER_IMAGE,
    UNLABELLED as UNLABELLED,
    VEIN as VEIN,
    draw_examples as draw_examples,
    unanimous_labels as unanimous_labels,
)
from .model import Model as Model, load_model as load_model
from .networks import VeinNetwork as VeinNetwork
from .psvm import fit_psvm as fit_psvm
from .sequences import (
    direction_angles as direction_angles,
    direction_sequences as direction_sequences,
    sequence_offsets as sequence_offsets,
)
from .threshold import UNSUPERVISED as UNSUPERVISED, grey_levels as grey_levels
from .training import WATCHED as WATCHED
