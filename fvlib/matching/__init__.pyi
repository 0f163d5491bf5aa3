from .elastic import (
    RIGID as RIGID,
    SUPPLE as SUPPLE,
    alignment as alignment,
    elastic_distances as elastic_distances,
)
from .hamming import best_alignment as best_alignment, shifted_hamming as shifted_hamming
from .keypoints import pair_keypoints as pair_keypoints
from .miura import miura_distance as miura_distance
from .stretch import STRETCHES as STRETCHES, stretched as stretched
from .subregion import (
    GLOBAL_SHIFT as GLOBAL_SHIFT,
    SHAPE_WINDOW as SHAPE_WINDOW,
    WINDOW_SHIFT as WINDOW_SHIFT,
    global_distances as global_distances,
    local_distances as local_distances,
)
