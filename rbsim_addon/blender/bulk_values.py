"""Reading one field of all the items of a Blender collection at once."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def rows_of(items: Any, field: str, width: int = 1, kind: type = np.float32) -> NDArray[Any]:
    """A row of `width` numbers for each item."""
    rows: NDArray[Any] = np.empty((len(items), width), dtype=kind)
    items.foreach_get(field, rows.ravel())
    return rows
