from .designs import DATABASE_A as DATABASE_A, DATABASE_B as DATABASE_B
from .learned import (
    fit_directions as fit_directions,
    labelled_examples as labelled_examples,
    learned_codes as learned_codes,
    odds_maps as odds_maps,
    probability_maps as probability_maps,
    search_among as search_among,
    threshold_regions as threshold_regions,
    threshold_search as threshold_search,
    training_schedule as training_schedule,
    vote_labels as vote_labels,
)
from .method import Method as Method
from .own import OwnMethod as OwnMethod
from .probability import vein_probability as vein_probability
from .qin2013 import (
    NAMES_2013 as NAMES_2013,
    SINGLE_FEATURES as SINGLE_FEATURES,
    distances_to_fuse as distances_to_fuse,
    features_of as features_of,
    fused_scores as fused_scores,
)
from .qin2019 import LEARNED as LEARNED, NAMES_2019 as NAMES_2019
from .scanner_faults import scanner_notes as scanner_notes
from .table import LABELS as LABELS, get_method as get_method
from .training import train_cnn as train_cnn, train_directions as train_directions
from .versions import method_version as method_version
