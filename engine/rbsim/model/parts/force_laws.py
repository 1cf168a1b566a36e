"""Packing the user's own force laws, which compiled code calls back."""

from __future__ import annotations

import math

import numpy as np

from ...errors import ModelError, SimulationError
from ...kernels.forces.user_laws import UserLaw, UserLaws, apply_user_laws
from ...kernels.language import Callback, table_of
from ...spec import checks
from ...spec.checks import Array
from ...spec.forces import ForceLaw
from ..pack_island import PackedIsland, Phase
from ..pack_system import quat, vec3
from .registry import Order, packs

# The entries of a state, and the step of a central difference, over their size or 1.
_POSITION, _ORIENTATION, _SPIN, _VELOCITY = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)
_STEP = 1e-5


class _Caller:
    """Calls one law. Nothing can be raised through compiled code, so a failure is kept, and NaNs stop the run."""

    def __init__(self, part: ForceLaw, row: UserLaw) -> None:
        self._part, self._time = part, table_of(row).column("time")
        self._state, self._wrench = row.lanes("state"), row.lanes("wrench")
        self._failure: BaseException | None = None
        self._failed_at = 0.0

    def __call__(self) -> None:
        state, self._wrench[:] = self._state[:, 0], math.nan
        # A trial step may have blown up, and is then taken again.
        if self._failure or not np.abs(state).max() < checks.LARGEST_NUMBER:
            return
        try:
            self._wrench[:, 0] = self._at(state)
            for lane in range(1, self._state.shape[1]):
                self._wrench[:, lane] = self._slope(state, self._state[:, lane])
        except BaseException as error:
            self._failure, self._failed_at, self._wrench[:] = error, float(self._time[0]), math.nan

    def _at(self, state: Array) -> tuple[float, ...]:
        own = state.copy()
        answer = self._part.law(
            float(self._time[0]), own[_POSITION], own[_ORIENTATION], own[_VELOCITY], own[_SPIN]
        )
        if not isinstance(answer, tuple | list | np.ndarray) or len(answer) != 2:
            raise ModelError(f"it must return (force, torque), not {answer!r:.60}.")
        return checks.vector("its torque", answer[1]) + checks.vector("its force", answer[0])

    def _slope(self, state: Array, tangent: Array) -> Array:
        size = np.abs(tangent / np.maximum(np.abs(state), 1)).max()
        if not 0 < size < math.inf:
            return np.full(6, size)
        ahead, behind = (self._at(state + side * _STEP / size * tangent) for side in (1, -1))
        return np.asarray(np.subtract(ahead, behind) * (size / (2 * _STEP)))

    def raise_failure(self) -> None:
        if (failure := self._failure) is None:
            return
        if not isinstance(failure, Exception):
            raise failure
        what = str(failure) if isinstance(failure, ModelError) else f"it raised {failure!r:.200}."
        message = f"{self._part.title} at {self._failed_at:.6g} s: {what}"
        raise SimulationError(message, self._part.body, self._failed_at) from failure


@packs(Order.FORCES, ForceLaw)
def pack_force_laws(packed: PackedIsland) -> None:
    tree, parts = packed.setup.tree, packed.island.of(ForceLaw)
    rows = [
        {
            "body": packed.body(part.body),
            "center": vec3(tree.point_or_center(part.body, None)),
            "near": quat(tree.start_pose(part.body).quaternion),
        }
        for part in parts
    ]
    laws = packed.add_rows(Phase.FORCE, apply_user_laws, (UserLaws, UserLaw), rows)
    for part, row in zip(parts, laws.rows, strict=True):
        caller = _Caller(part, row)
        row.law = Callback(caller)
        packed.alarms.append(caller.raise_failure)
