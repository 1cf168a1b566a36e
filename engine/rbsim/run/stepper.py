"""A control loop of one's own: reset, step, sense."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError, ModelWarning, SimulationError
from ..kernels.compiler.loading import new_memory
from ..kernels.dynamics import bodies
from ..kernels.language import table_of
from ..kernels.stepping.advance import ARRIVED
from ..kernels.stepping.periods import BAD_CONTROL, Loop
from ..model.model import Model
from ..model.settings import checked_start
from ..spec import checks
from ..spec.checks import Array
from ..spec.scene import known
from .period_course import PeriodCourse
from .period_runner import PeriodRunner
from .simulation import checked_settings
from .state import OF_ANOTHER_RUN, State
from .trajectory import Trajectory, header_of

DEFAULT_PERIOD = 0.01
# In periods: the length of a run, for the limits that go by that.
_NOMINAL_LENGTH = 10_000


class _Saved(NamedTuple):
    options: tuple[object, ...]
    checkpoint: object
    samples: tuple[dict[str, Array], ...]


def _never_called(*_: object) -> Array:
    """It marks a run as one that waits for controls."""
    raise AssertionError


class Stepper:
    """A run that waits for its controls after each period. It starts reset.

    Args:
        period: in seconds, how far a step goes. The steps of the solver within it are chosen as in `simulate`.
        integrator, step, tolerance, quality: as in `simulate`, but the default tolerance is 1e-6.
        record: keep a sample after each step, for `trajectory`.
    """

    def __init__(
        self,
        model: Model,
        period: float = DEFAULT_PERIOD,
        *,
        integrator: str = "auto",
        step: float | None = None,
        tolerance: float | None = None,
        quality: str = "final",
        record: bool = False,
    ) -> None:
        try:
            self.period, self._records = checks.positive("period", period), checks.flag("record", record)
        except ModelError as error:
            raise SimulationError(str(error)) from None
        settings = checked_settings(
            model,
            _NOMINAL_LENGTH * self.period,
            1 / self.period,
            integrator,
            step,
            tolerance,
            quality=quality,
        )
        self.model, self._options = model, (self.period, integrator, step, tolerance, quality, record)
        self._settings = replace(
            settings, controller=_never_called, control_rate=1 / self.period, is_looped=True
        )
        self._given, self._q, self._v = (
            np.zeros(size) for size in (len(model.control_names), model.nq, model.nv)
        )
        memory = new_memory()
        self._loop = memory.record(
            Loop, **{name: memory.shared(float, getattr(self, f"_{name}")) for name in ("given", "q", "v")}
        )
        self._to_given = self._given.data
        self._holds, self._status = (table_of(self._loop).column(name).data for name in ("holds", "status"))
        self._sample: dict[str, Array] | None = None
        self._samples: list[dict[str, Array]] = []
        self._pack()
        self.reset()

    def _pack(self) -> None:
        kind = PeriodCourse if self.model.has_legs else PeriodRunner
        self._runner = kind(self.model, self._settings, self.period, self._loop, self._records)
        self._take, self._has_failed = self._runner.take, False

    def __repr__(self) -> str:
        return f"<Stepper of {self.model.description.name!r} at {self.time:.6g} s>"

    def reset(
        self, q: ArrayLike | None = None, v: ArrayLike | None = None, *, seed: int | None = None
    ) -> None:
        """Go to time zero, and the Spec's start or this one. `seed` gives all the sensors other noise."""
        try:
            start_q, start_v = checked_start(self.model.tree, q, v)
            seed = None if seed is None else checks.count("seed", seed, 2**128, 0)
        except ModelError as error:
            raise SimulationError(str(error), error.body) from None
        settings = self._settings
        # A flight controller plans its course from the start.
        if self.model.description.flight_controllers and not (
            np.array_equal(start_q, settings.q) and np.array_equal(start_v, settings.v)
        ):
            self._settings, self._has_failed = replace(settings, q=start_q, v=start_v), True
        if self._has_failed:
            self._pack()
        self._sample, self._samples = None, []
        self._runner.reset(start_q, start_v, seed)
        if self._records:
            self._keep()

    def step(self, controls: ArrayLike | None = None) -> None:
        """Advance by one period, holding these controls, in the order of `model.control_names`.

        With None the last ones stay. Until any are given, the actuators follow their targets.
        """
        self._holds[0] = controls is None
        if controls is not None:
            try:
                # It refuses anything but a row of doubles of the right length.
                self._to_given[:] = controls  # type: ignore[call-overload]
            except (TypeError, ValueError, NotImplementedError):
                self._given[:] = self._checked(controls)
        self._sample = None
        self._take()
        if self._status[0] or self._records:
            self.finish_step()

    def _checked(self, controls: ArrayLike) -> Sequence[float]:
        try:
            return checks.vector(
                "controls", np.atleast_1d(checks.array("controls", controls)), len(self._given)
            )
        except ModelError as error:
            names = ", ".join(self.model.control_names) or "none; add a motor"
            raise SimulationError(
                f"At {self.time:.6g} s: {error} The model has: {names:.200}.", time=self.time
            ) from None

    def finish_step(self) -> None:
        """Do what a step has left to Python."""
        if self._status[0] == BAD_CONTROL:
            self._status[0] = ARRIVED
            self._checked(self._given)
        try:
            self._runner.finish()
        except SimulationError as error:
            # A force law's failure is kept in Python, so no snapshot undoes it.
            self._has_failed |= error.__cause__ is not None
            raise
        if self._records:
            self._keep()

    def _keep(self) -> None:
        self._samples.append({name: rows.copy() for name, rows in self.sample().items()})

    @property
    def time(self) -> float:
        """In seconds since the reset."""
        return self._runner.count * self.period

    @property
    def q(self) -> Array:
        """A copy of the coordinates."""
        return self._q.copy()

    @property
    def v(self) -> Array:
        return self._v.copy()

    def sample(self) -> dict[str, Array]:
        if self._sample is None:
            self._refuse_unfinished()
            self._sample = self._runner.look()
        return self._sample

    def _refuse_unfinished(self) -> None:
        if self._status[0]:
            raise SimulationError("The last step failed or was interrupted. Reset, or restore a state.")

    def sensor(self, name: str) -> Array:
        """A sensor's reading now, with the controls of the last step still acting."""
        columns = self.model.tree.sensor_columns
        return self.sample()["sensors"][0, columns[known(name, columns, "Stepper", "sensor")]].copy()

    def _body(self, body: str, first: int, count: int = 3) -> Array:
        return self.sample()["bodies"][
            0, self.model.tree.node(body, "Stepper").index, first : first + count
        ].copy()

    def position(self, body: str) -> Array:
        """Of the body's origin. This and the next three are one row of what a Trajectory gives."""
        return self._body(body, bodies.POSITION)

    def orientation(self, body: str) -> Array:
        return self._body(body, bodies.ORIENTATION, 4)

    def velocity(self, body: str) -> Array:
        return self._body(body, bodies.VELOCITY)

    def angular_velocity(self, body: str) -> Array:
        return self._body(body, bodies.ANGULAR_VELOCITY)

    @property
    def efforts(self) -> Array:
        """What the actuators make of the last controls now."""
        return self.sample()["efforts"][0].copy()

    @property
    def warnings(self) -> tuple[ModelWarning, ...]:
        """Those about the run since the reset. They are not raised."""
        return tuple(self._runner.review())

    def trajectory(self) -> Trajectory:
        """The samples since the reset. Each has the controls of the step that led to it."""
        if not self._records:
            raise SimulationError("This Stepper keeps no samples. Make it with record=True.")
        arrays = {name: np.concatenate([own[name] for own in self._samples]) for name in self._samples[0]}
        arrays |= self._runner.events() | {"time": np.arange(len(self._samples)) * self.period}
        return Trajectory.of(header_of(self.model), arrays, self.warnings, self.model.description)

    def save(self) -> State:
        """The run as it stands, for `restore` here or in a Stepper of the same model and settings."""
        self._refuse_unfinished()
        saved = _Saved(self._options, self._runner.checkpoint(), tuple(self._samples))
        return State(self.time, self.q, self.v, self.model, self._runner.levels(self.time), None, None, saved)

    def restore(self, state: State) -> None:
        """Go to a saved state. From there the same controls give the same bits."""
        if not isinstance(state, State):
            raise SimulationError(f"restore needs what save gave, not a {type(state).__name__}.")
        saved = state.checkpoint
        if not (isinstance(saved, _Saved) and saved.options == self._options and state.is_of(self.model)):
            raise SimulationError(OF_ANOTHER_RUN)
        if self._has_failed:
            self._pack()
            self.reset()
        self._runner.go_to(saved.checkpoint)
        self._sample, self._samples = None, list(saved.samples)


class Steppers:
    pass
