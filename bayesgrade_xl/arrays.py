"""The array types that pass between stages, and the division that they all need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
States = NDArray[np.int8]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, giving 0 where the divisor is 0."""
    shape = np.broadcast_shapes(top.shape, bottom.shape)
    return np.divide(top, bottom, out=np.zeros(shape, order="F"), where=bottom > 0)
