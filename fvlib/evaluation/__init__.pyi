from . import measures as measures
from .intervals import (
    complement as complement,
    difference as difference,
    estimate_eer as estimate_eer,
    estimate_mean as estimate_mean,
    mean_estimate as mean_estimate,
)
from .measures import as_deployed as as_deployed, field_measures as field_measures
from .open_set import dir_curve as dir_curve, estimate_dir as estimate_dir
from .protocols import (
    PROTOCOLS as PROTOCOLS,
    default_protocol as default_protocol,
    dry_run as dry_run,
    enrolment_note as enrolment_note,
    part_obstacle as part_obstacle,
    protocol_obstacle as protocol_obstacle,
    strictest_protocol as strictest_protocol,
)
from .rates import (
    d_prime as d_prime,
    eer as eer,
    eer_threshold as eer_threshold,
    margin as margin,
    rates_at as rates_at,
    roc as roc,
)
from .scores import Scores as Scores, mean_over_templates as mean_over_templates, pooled as pooled
