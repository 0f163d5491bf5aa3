from .halves import finger_halves as finger_halves, fuse_halves as fuse_halves, random_halves as random_halves
from .published import published_eers as published_eers, published_weights as published_weights
from .sweeps import fewer_fingers as fewer_fingers, short_run as short_run, sweep_regions as sweep_regions
from .timing import mean_seconds as mean_seconds, uncached as uncached
from .trials import (
    GLOBAL as GLOBAL,
    can_be_halved as can_be_halved,
    design_regions as design_regions,
    held_out as held_out,
    run_trials as run_trials,
    shape_readings as shape_readings,
    subsets as subsets,
)
from .truth import true_vessels as true_vessels
from .tuning import RANGES as RANGES, tune as tune
from .verdicts import (
    claim as claim,
    claims_by_protocol as claims_by_protocol,
    rank_correlation as rank_correlation,
    under as under,
    verdict_protocols as verdict_protocols,
)
