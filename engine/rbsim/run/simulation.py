"""Running a model through time."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import SimulationError, WarningCode
from ..model.model import Model
from ..model.settings import Controller, Settings, check_settings
from ..spec import checks
from ..spec.checks import Array
from .course import Course, Crowd, new_run
from .state import State
from .trajectory import Trajectory


def checked_settings(model: Model, duration: float | None, *others: Any, **named: Any) -> Settings:
    if not isinstance(model, Model):
        raise SimulationError(f"This needs a Model, not a {type(model).__name__}. Pass spec.compile().")
    return check_settings(
        model.tree, model.description.duration if duration is None else duration, *others, **named
    )


def _checked_times(given: ArrayLike, start: State | None) -> Array:
    times, first = checks.array("times", given), start.time if start else 0.0
    if times.ndim != 1 or len(times) < 2 or times[0] != first or np.diff(times).min() <= 0:
        raise SimulationError(f"times must be two or more that rise from {first:g} s.")
    return times


class Simulation:
    """A run that advances in pieces, for progress bars and cancelling.

    However it is cut up, the result is the same to the last bit. It takes the arguments of `simulate`, and:

    Args:
        times: those of the samples, in place of `duration` and `fps`.
        start: a `State.at` the first of those.
        poses_only: the names of the last bodies of the model, of which only `kept_poses` are kept, in every
            `poses_every`th sample. They are in no Trajectory, and take a tenth of the memory.
    """

    def __init__(
        self,
        model: Model,
        duration: float | None = None,
        *,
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
        times: ArrayLike | None = None,
        start: State | None = None,
        poses_only: Sequence[str] = (),
        poses_every: int = 1,
    ) -> None:
        asked = None if times is None else _checked_times(times, start)
        if asked is not None:
            duration, fps = float(asked[-1]), 1 / float(np.diff(asked).min())
        elif start:
            raise SimulationError("A run from a start needs the times of its samples. Give times.")
        settings = checked_settings(
            model, duration, fps, integrator, step, tolerance, q, v, controls, control_rate, conserve, quality
        )
        if tuple(poses_only) != model.body_names[len(model.body_names) - len(poses_only) :]:
            raise SimulationError("poses_only must name the last bodies of the model, in their order.")
        crowd = Crowd(len(poses_only), checks.count("poses_every", poses_every, 2**31))
        self._runner = new_run(model, replace(settings, times=asked), start, crowd)
        self._goes_on = start is not None

    @property
    def progress(self) -> float:
        """The share of the samples that are done, from 0 to 1."""
        return self._runner.recorded / len(self._runner.times)

    def advance(self, seconds: float = 0.05, samples: int | None = None) -> bool:
        """Work for about that much time on the clock, and say whether the run is finished.

        With `samples`, stop once that many are done, and say whether they are.
        """
        runner = self._runner
        was_finished = self.progress == 1
        stop = None if samples is None else checks.count("samples", samples, len(runner.times))
        has_arrived = runner.advance(checks.bound("seconds", seconds), stop)
        for warning in runner.review() if self.progress == 1 and not was_finished else ():
            # What overlaps in a given state was pressed together by the run that it is from.
            if not (self._goes_on and warning.code == WarningCode.START_OVERLAP):
                warnings.warn(warning, stacklevel=2)
        return has_arrived

    def contact_points(self) -> Array:
        """(points, 3) in the world: where bodies press on one another, as far as the run has come."""
        return self._runner.contact_points()

    def contact_forces(self) -> Array:
        """(pairs, 8), a row for each two bodies that press on one another, as far as the run has come.

        It has their indices in `body_names`, the centre of pressure, and the force in N that the first gets.
        """
        return self._runner.contact_forces()

    def poses(self) -> Array:
        """(bodies, 7): the position and the quaternion of every body, in the last sample that is done."""
        if not self._runner.recorded:
            raise SimulationError("This run has no samples yet. Call advance first.")
        return self._runner.poses()

    def kept_poses(self) -> NDArray[np.float32]:
        """(kept samples, bodies, 7): those of `poses_only`, as far as they are done."""
        return (
            self._runner.kept_poses() if isinstance(self._runner, Course) else np.zeros((0, 0, 7), np.float32)
        )

    def levels(self) -> dict[str, Array]:
        """What a sample does not tell, for `State.at`: rotor speeds, propellant, and what controllers have learnt."""
        return self._runner.levels(float(self._runner.times[max(self._runner.recorded - 1, 0)]))

    def trajectory(self) -> Trajectory:
        """The samples that are done: all of them once `advance` has returned True."""
        return self._runner.trajectory()

    def save(self) -> State:
        """The run as it stands, with its samples so far. What a control function remembers is for you to keep."""
        return self._runner.save()

    def restore(self, state: State) -> None:
        """Go to a state that this run saved, or one with the same model and settings. It goes on to the same bits."""
        if not isinstance(state, State):
            raise SimulationError(f"restore needs what save gave, not a {type(state).__name__}.")
        self._runner = self._runner.restored(state)


def simulate(
    model: Model,
    duration: float | None = None,
    *,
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
    progress: Callable[[float], Any] | None = None,
) -> Trajectory:
    """Run a model, and sample it at 0, 1/fps, ... duration.

    Args:
        duration: in seconds; the Spec's by default. It is always the last sample.
        fps: samples per second. Adaptive steps do not depend on it.
        integrator: "auto", the adaptive "dop853" or "dopri5", or the fixed-step "rk4" or "euler". "auto" is
            "dop853", with implicit steps for stiff mechanisms.
        step: in seconds. The step of a fixed-step method, by default at most 1 ms; the largest of an adaptive one,
            and of those in contact.
        tolerance: the error allowed in each adaptive step, relative and absolute. By default 1e-12; 1e-9 for a
            stiff mechanism; and 1e-6 for one with limits or dry friction, or a craft under a flight controller.
        q, v: the start state, in place of the Spec's.
        controls: in place of the actuators' targets, in the order of `model.control_names`: one row; k rows, each
            held for duration / k; or a function of (time, q, v) that returns a row. Controllers add to them.
            A function with a parameter `sensor` can call that with a sensor's name.
        control_rate: how often that function is called, in Hz; 100 by default.
        conserve: keep the momentum and angular momentum of floating bodies to round-off, with any integrator.
            `Trajectory.removed_drift` tells how much that took.
        quality: "final", or "draft" to try a shot: the same solvers with looser tolerances.
        progress: called a few times a second with the share done. Raise in it to cancel.
    """
    simulation = Simulation(
        model,
        duration,
        fps=fps,
        integrator=integrator,
        step=step,
        tolerance=tolerance,
        q=q,
        v=v,
        controls=controls,
        control_rate=control_rate,
        conserve=conserve,
        quality=quality,
    )
    finished = False
    while not finished:
        finished = simulation.advance(0.1 if progress else math.inf)
        if progress:
            progress(simulation.progress)
    return simulation.trajectory()
