"""The settings of a run, checked."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError, SimulationError
from ..spec import checks
from ..spec.checks import Array
from ..spec.joints import Spherical, limits_of
from ..spec.scene import known
from .tree import Tree

INTEGRATORS = ("auto", "euler", "rk4", "dopri5", "dop853")
QUALITIES = ("final", "draft")
# Final and draft: for free motion, in which errors add up; for a stiff island; and for one whose errors are wiped out,
# by a flight controller or, if it is stiff, by stops and dry friction.
FREE_TOLERANCES, STIFF_TOLERANCES, FORGIVING_TOLERANCES = (1e-12, 1e-6), (1e-9, 1e-5), (1e-6, 1e-4)
TOLERANCES = (1e-15, 1e-1)
LARGEST_DEFAULT_STEP = 1e-3
MOST_STEPS = 1e9
MOST_BYTES = 8 * 2**30
DEFAULT_CONTROL_RATE = 100.0
# In radians or metres: how far past a limit a start may be. A run in contact can end there, and another go on from it.
LIMIT_SLACK = 2e-4

# A user's function of (time, q, v), and perhaps of `sensor`.
Controller = Callable[..., ArrayLike]
# It gives one row of each of a run's arrays, for the moment at which controls are asked for.
Look = Callable[[], dict[str, Array]]


@dataclass(frozen=True)
class Settings:
    duration: float
    fps: float
    method: str
    is_automatic: bool  # an island that turns out stiff leaves `method` for the implicit one
    is_adaptive: bool
    step: float
    tolerance: float | None  # None leaves it to each island
    q: Array
    v: Array
    controls: Array  # no rows when the actuators follow their targets
    controller: Callable[[float, Array, Array, Look], ArrayLike] | None
    control_rate: float
    conserve: bool
    is_draft: bool
    times: Array | None = None  # of the samples, where they are not evenly spaced
    window: int | None = None  # the most samples that are asked for beyond those dropped, if not all are kept
    logged_bodies: int | None = None  # the impacts of any later ones are left out
    period: float = 0.0  # of a Stepper
    seed: int | None = None  # it changes the noise of all sensors

    @property
    def slowest_pace(self) -> float:
        """The mean step below which a run would take too many."""
        return self.duration / MOST_STEPS / 2

    @property
    def is_brisk(self) -> bool:
        """Whether it is a Stepper's that leaves the solver to choose, and so to count on the loop to correct it."""
        return self.period > 0 and self.is_automatic and self.tolerance is None

    def tolerance_or(self, defaults: tuple[float, float]) -> float:
        return self.tolerance or defaults[self.is_draft]

    def sample_times(self, numbers_per_sample: int) -> Array:
        intervals = self.duration * self.fps if self.times is None else len(self.times) - 1
        if (min(intervals, self.window or math.inf) * numbers_per_sample + intervals + 2) * 8 > MOST_BYTES:
            raise SimulationError(
                f"{intervals + 1:.3g} samples of this model need over {MOST_BYTES >> 30} GB. Lower fps or duration."
            )
        if self.times is not None:
            return self.times
        times = np.arange(math.ceil(intervals * (1 - 1e-12)) + 1) / self.fps
        times[-1] = self.duration
        return times


def check_settings(
    tree: Tree,
    duration: float | None,
    fps: float = 240.0,
    integrator: str = "auto",
    step: float | None = None,
    tolerance: float | None = None,
    q: ArrayLike | None = None,
    v: ArrayLike | None = None,
    controls: ArrayLike | Controller | None = None,
    control_rate: float | None = None,
    conserve: bool = False,
    quality: str = "final",
) -> Settings:
    try:
        if duration is None:
            raise ModelError("Give a duration: this scene has none of its own.")
        duration, fps = checks.non_negative("duration", duration), checks.positive("fps", fps)
        is_adaptive = checks.choice("integrator", integrator, INTEGRATORS) not in ("euler", "rk4")
        if step is None:
            # The default lands on every sample.
            step = math.inf if is_adaptive else 1 / fps / math.ceil(1 / fps / LARGEST_DEFAULT_STEP - 1e-9)
        elif duration > checks.positive("step", step) * MOST_STEPS:
            raise ModelError(f"A step of {step:g} s needs over a billion steps. Use a larger one.")
        if tolerance is not None and not is_adaptive:
            raise ModelError(f"{integrator!r} takes fixed steps, so it has no tolerance. Set its step.")
        tolerance = checks.optional(checks.number)("tolerance", tolerance)
        if tolerance is not None and not TOLERANCES[0] * (1 - 1e-6) <= tolerance <= TOLERANCES[1] * (
            1 + 1e-6
        ):
            raise ModelError(
                f"tolerance must be from {TOLERANCES[0]:g} to {TOLERANCES[1]:g}, not {tolerance:g}."
            )
        if control_rate is not None and not callable(controls):
            raise ModelError(
                "control_rate goes with a function as controls. A table is spread over the duration."
            )
        control_rate = checks.positive(
            "control_rate", DEFAULT_CONTROL_RATE if control_rate is None else control_rate
        )
        if callable(controls) and duration * control_rate > MOST_STEPS:
            raise ModelError(
                f"A control_rate of {control_rate:g} needs over a billion steps. Use a lower one."
            )
        return Settings(
            duration,
            fps,
            "dop853" if integrator == "auto" else integrator,
            integrator == "auto",
            is_adaptive,
            float(step),
            tolerance,
            *checked_start(tree, q, v),
            _control_table(tree, controls),
            _UserController(controls, tree.sensor_columns) if callable(controls) else None,
            control_rate,
            checks.flag("conserve", conserve),
            checks.choice("quality", quality, QUALITIES) == "draft",
        )
    except ModelError as error:
        raise SimulationError(str(error), error.body) from None


def checked_start(tree: Tree, q: ArrayLike | None, v: ArrayLike | None) -> tuple[Array, Array]:
    return (
        tree.start_q
        if q is None
        else _within_limits(tree, tree.checked_q(np.array(checks.vector("q", q, tree.nq)))),
        tree.start_v if v is None else np.array(checks.vector("v", v, tree.nv)),
    )


class _UserController:
    """Calls a user's function, with a way to read sensors if it has a parameter for that."""

    def __init__(self, function: Controller, columns: Mapping[str, slice]) -> None:
        self._function, self._columns = function, columns
        self._senses = bool(columns) and "sensor" in inspect.signature(function).parameters

    def __call__(self, time: float, q: Array, v: Array, look: Look) -> ArrayLike:
        if not self._senses:
            return self._function(time, q, v)
        row, columns = look()["sensors"][0], self._columns
        return self._function(
            time, q, v, sensor=lambda name: row[columns[known(name, columns, "controls", "sensor")]]
        )


def _within_limits(tree: Tree, q: Array) -> Array:
    for node in tree.carriers:
        if isinstance(node.joint, Spherical) and (excess := node.joint.beyond_limits(q[node.q], LIMIT_SLACK)):
            raise ModelError(f"q gives {node.name!r} {excess}.", node.name)
        lower, upper = limits_of(node.joint)
        if not lower - LIMIT_SLACK <= (start := q[node.q.start]) <= upper + LIMIT_SLACK:
            raise ModelError(
                f"q puts {node.name!r} at {start:g}, outside its limits ({lower:g}, {upper:g}).", node.name
            )
    return q


def _control_table(tree: Tree, controls: ArrayLike | Controller | None) -> Array:
    width = len(tree.control_names)
    if controls is None or (not width and isinstance(controls, np.ndarray) and not controls.size):
        return np.zeros((0, width))
    if not width:
        raise ModelError("controls were given, but the model has none. Add a motor.")
    if callable(controls):
        return np.zeros((1, width))
    table = checks.array("controls", controls)
    rows = table.reshape(-1, 1) if width == 1 and table.ndim < 2 else np.atleast_2d(table)
    if rows.ndim != 2 or rows.shape[1] != width or not len(rows):
        names = ", ".join(tree.control_names)
        raise ModelError(
            f"controls must be one or more rows of {width} ({names:.200}), not of shape {table.shape}."
        )
    return rows
