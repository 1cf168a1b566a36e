"""The small vocabulary in which kernels are written.

Everything here is plain Python, and kernels run uncompiled too, which helps in debugging.
"""

from .functions import Routine, call, formula, inlined, kernel, routine
from .records import (
    DUAL,
    FLOAT,
    PACK,
    Memory,
    Record,
    ScalarKind,
    Table,
    Task,
    fill,
    part,
    run_all,
    tables_under,
)
from .values import (
    Scalar,
    atan2,
    clamp,
    floor,
    larger,
    magnitude,
    real,
    seldom,
    slope_size,
    smaller,
    sqrt,
    value,
    where,
)

__all__ = [
    "DUAL",
    "FLOAT",
    "PACK",
    "Memory",
    "Record",
    "Routine",
    "Scalar",
    "ScalarKind",
    "Table",
    "Task",
    "atan2",
    "call",
    "clamp",
    "fill",
    "floor",
    "formula",
    "inlined",
    "kernel",
    "larger",
    "magnitude",
    "part",
    "real",
    "routine",
    "run_all",
    "seldom",
    "slope_size",
    "smaller",
    "sqrt",
    "tables_under",
    "value",
    "where",
]
