"""A smooth function as a cubic spline, for reading off at many points."""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import CubicSpline

from .._checks import Array

_FIRST_KNOTS = 65
_MAX_KNOTS = 100_000  # Only rounding noise in the function could call for more.


class Table:
    """`function` on [0, `stop`], with knots added until the spline is within `tolerance`."""

    def __init__(self, function: Callable[[Array], Array], stop: float, tolerance: float) -> None:
        x = np.linspace(0, stop, _FIRST_KNOTS)
        y = function(x)
        while x.size < _MAX_KNOTS:
            # Every other point is a knot, and those between them test the spline.
            rough = np.flatnonzero(abs(CubicSpline(x[::2], y[::2])(x[1::2]) - y[1::2]) > tolerance)
            if not rough.size:
                break
            before = np.r_[2 * rough, 2 * rough + 1]
            middles = (x[before] + x[before + 1]) / 2
            x = np.insert(x, before + 1, middles)
            y = np.insert(y, before + 1, function(middles))
        self.spline = CubicSpline(x, y)
