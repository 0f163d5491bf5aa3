from .roi import Region as Region, extract_roi as extract_roi, find_finger as find_finger
from .stack import Regions as Regions
