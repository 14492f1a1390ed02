"""Planning a study: errors, weights and sample sizes from effect sizes or from a pilot.

`Study` and `Pilot` are public. `plan`, `simulated` and `words` serve the notebooks of a user's
report, and `files` and `documents` read the user's parameter file.
"""

from .pilot import Pilot
from .study import Study

__all__ = ["Pilot", "Study"]
