"""Running a model through time."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from ..errors import SimulationError
from ..model.model import Model
from ..model.settings import Controller, Settings, check_settings
from ..spec import checks
from ..spec.checks import Array
from .runner import Runner
from .state import State
from .trajectory import Trajectory


def checked_settings(model: Model, duration: float | None, *others: Any, **named: Any) -> Settings:
    if not isinstance(model, Model):
        raise SimulationError(f"This needs a Model, not a {type(model).__name__}. Pass spec.compile().")
    return check_settings(
        model.tree, model.description.duration if duration is None else duration, *others, **named
    )


class Simulation:
    """A run that advances in pieces, for progress bars and cancelling. It takes the arguments of `simulate`.

    However it is cut up, the result is the same to the last bit.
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
    ) -> None:
        settings = checked_settings(
            model, duration, fps, integrator, step, tolerance, q, v, controls, control_rate, conserve, quality
        )
        self._runner = Runner(model, settings)

    @property
    def progress(self) -> float:
        """The share of the samples that are done, from 0 to 1."""
        return self._runner.progress

    def advance(self, seconds: float = 0.05, samples: int | None = None) -> bool:
        """Work for about that much time on the clock, and say whether the run is finished.

        With `samples`, stop once that many are done, and say whether they are.
        """
        runner = self._runner
        was_finished = runner.progress == 1
        stop = None if samples is None else checks.count("samples", samples, len(runner.packed.times))
        has_arrived = runner.advance(checks.bound("seconds", seconds), stop)
        for warning in runner.review() if runner.progress == 1 and not was_finished else ():
            warnings.warn(warning, stacklevel=2)
        return has_arrived

    def contact_points(self) -> Array:
        """(points, 3) in the world: where bodies press on one another, as far as the run has come."""
        return self._runner.contact_points()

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
        self._runner = Runner.restored(self._runner.model, self._runner.settings, state)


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
