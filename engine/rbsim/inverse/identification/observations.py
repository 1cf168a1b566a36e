"""What a fit compares its model with, and the checks of recorded numbers."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import ModelError
from ...model.model import Model
from ...spec import checks
from ...spec.checks import Array
from ...spec.joints import Revolute
from ...spec.scene import known

Records = Mapping[str, ArrayLike]


class Observations(ABC):
    """A table with a row for each sample, in order of time.

    Attributes:
        seen: (samples, columns), False where there is no measurement.
        series: the names of the records. The columns of one share a level of noise.
        owners: for each column, its place in `series`.
        spreads: for each column, how much it varies.
        horizons: how many rows to fit, round by round.
    """

    seen: NDArray[np.bool_]
    series: list[tuple[str, str]]
    owners: NDArray[np.intp]
    spreads: Array
    horizons: list[int]

    @abstractmethod
    def misses(self, values: Array, rows: int) -> Array:
        """(rows, columns): the model less the data. It raises where the model cannot be run."""

    @abstractmethod
    def slopes(self, values: Array, rows: int) -> Array:
        """The slopes of the misses, as (rows, columns, parameters)."""


def checked_time(time: ArrayLike) -> Array:
    times = checks.array("time", time)
    if times.ndim != 1 or len(times) < 2:
        raise ModelError(f"time must be a list of two or more numbers, not of shape {times.shape}.")
    if (stuck := np.flatnonzero(np.diff(times) <= 0)).size:
        raise ModelError(
            f"time must rise, but does not after sample {stuck[0]} ({times[stuck[0]]:g} s). Sort the samples, and "
            "drop those that repeat."
        )
    return times


def checked_records(
    what: str, given: Records | None, names: Collection[str], shape: tuple[int, ...]
) -> dict[str, Array]:
    """Check records, and return them as arrays by name. NaN marks what was not measured."""
    if not isinstance(given, Mapping | None):
        raise ModelError(f"{what} must be a dictionary from names to arrays, not a {type(given).__name__}.")
    found = {}
    for name, record in (given or {}).items():
        known(name, names, what, "body" if len(shape) > 1 else "joint")
        try:
            numbers = np.array(record, dtype=float)
        except (TypeError, ValueError):
            raise ModelError(f"{what}[{name!r}] must be an array of numbers.", name) from None
        if numbers.shape != shape:
            raise ModelError(
                f"{what}[{name!r}] must have shape {shape}, like time, not {numbers.shape}.", name
            )
        if not checks.array(f"{what}[{name!r}]", numbers[~np.isnan(numbers)]).size:
            raise ModelError(f"{what}[{name!r}] holds only NaN. Leave it out.", name)
        found[name] = numbers
    return found


def checked_joints(what: str, given: Records | None, model: Model, samples: int) -> dict[str, Array]:
    """Check records of joints, and return them by the names of the freedoms. A body's name stands for its joint."""
    names = {node.name: model.dof_names[node.v.start] for node in model.tree.carriers if node.joint.nv == 1}
    names |= {name: name for name in model.dof_names if name in model.q_names}
    found: dict[str, Array] = {}
    for name, record in checked_records(what, given, names, (samples,)).items():
        if found.setdefault(names[name], record) is not record:
            raise ModelError(f"{what} has the joint {names[name]!r} twice, once by its body. Give it once.")
    return found


def unwrapped(model: Model, dof: str, record: Array) -> Array:
    """A hinge's angles, without the whole turns that a sensor has taken off."""
    is_seen, record = ~np.isnan(record), record.copy()
    is_hinge = isinstance(model.tree.dof_nodes[model.dof_names.index(dof)].joint, Revolute)
    if is_hinge and np.ptp(record[is_seen]) < 1.02 * math.tau:
        record[is_seen] = np.unwrap(record[is_seen])
    return record
