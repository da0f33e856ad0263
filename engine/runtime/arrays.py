"""Array types shared by the whole engine."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_ROWS: Index = np.empty(0, dtype=np.intp)
