from .dwell import Areas as Areas
from .dwell import Dwell as Dwell
from .dwell import areas_around as areas_around
from .dwell import measure_dwell as measure_dwell
from .fixations import Fixations as Fixations
from .fixations import detect_fixations as detect_fixations
from .screen import Screen as Screen
