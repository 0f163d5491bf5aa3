from .baselines import BASELINES as BASELINES, detect_unscaled as detect_unscaled, segment as segment
from .cleaning import CLEANING_LAYERS as CLEANING_LAYERS, cleaned as cleaned
from .contrast import clahe as clahe
from .curvature import curvatures as curvatures, difference_and_orientation as difference_and_orientation
from .filters import EIGHT_ANGLES as EIGHT_ANGLES, above_positive_median as above_positive_median
from .multi_feature import CODES as CODES, prefilter as prefilter, vein_code as vein_code
from .ridges import (
    LEVEL as LEVEL,
    elastic_templates as elastic_templates,
    ridge_templates as ridge_templates,
)
