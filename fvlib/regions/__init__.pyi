from .quality import Quality as Quality
from .roi import (
    Region as Region,
    capture_quality as capture_quality,
    extract_roi as extract_roi,
    find_finger as find_finger,
)
from .stack import Regions as Regions
