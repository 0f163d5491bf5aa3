from .claims import every_verdict as every_verdict, main_verdicts as main_verdicts
from .notebooks import training_obstacle as training_obstacle
from .record import hardware as hardware
from .rows import (
    halves_rows as halves_rows,
    measure_rows as measure_rows,
    paired_rows as paired_rows,
    rows_of as rows_of,
)
from .run import Run as Run, open_run as open_run
from .thresholds import THRESHOLD_METRICS as THRESHOLD_METRICS, Threshold as Threshold
