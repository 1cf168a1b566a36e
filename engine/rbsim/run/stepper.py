"""A control loop of one's own: reset, step, sense."""

from __future__ import annotations

import time as clock
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError, ModelWarning, SimulationError
from ..kernels.compiler.loading import bind, new_memory
from ..kernels.dynamics import bodies
from ..kernels.language import fill, table_of
from ..kernels.stepping.advance import ARRIVED
from ..kernels.stepping.periods import BAD_CONTROL, Copy, Loop, Loops, take_period, take_periods
from ..model.model import Model
from ..model.settings import checked_start
from ..model.threads import parallel_map, thread_count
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
MOST_COPIES = 10_000
# In seconds of work: a step that is worth sharing among threads.
_WORTH_THREADS = 3e-4


class _Saved(NamedTuple):
    options: dict[str, Any]
    checkpoint: object
    samples: tuple[dict[str, Array], ...]


def _never_called(*_: object) -> Array:
    """It marks a run as one that waits for controls."""
    raise AssertionError


class Stepper:
    """A run that waits for its controls after each period. It starts reset.

    Args:
        period: in seconds, how far a step goes. The steps of the solver within it are chosen as in `simulate`.
        integrator, step, tolerance, quality: as in `simulate`, but see docs/control-loops.md for the default accuracy.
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
        solver = {"integrator": integrator, "step": step, "tolerance": tolerance, "quality": quality}
        self.model, self._options = model, {"period": self.period, "record": record, **solver}
        self._settings = replace(
            settings, controller=_never_called, control_rate=1 / self.period, period=self.period
        )
        self._loop = new_memory().record(Loop)
        self._use(*(np.zeros(size) for size in (len(model.control_names), model.nq, model.nv)))
        self._holds, self._status = (table_of(self._loop).column(name).data for name in ("holds", "status"))
        self._seen: tuple[int, dict[str, Array]] | None = None  # after so many periods
        self._samples: list[dict[str, Array]] = []
        self._pack()
        self.reset()

    def _use(self, given: Array, q: Array, v: Array) -> None:
        """Have the compiled step read and write these arrays."""
        memory = new_memory()
        fill(
            self._loop,
            given=memory.shared(float, given),
            q=memory.shared(float, q),
            v=memory.shared(float, v),
        )
        self._given, self._to_given, self._q, self._v = given, given.data, q, v

    def _pack(self) -> None:
        kind = PeriodCourse if self.model.has_legs else PeriodRunner
        self._runner = kind(self.model, self._settings, self._loop, self._records)
        self._take, self._has_failed = self._runner.take, False

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.save(), self._options)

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
        self._seen, self._samples = None, []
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
                self._to_given[:] = controls  # type: ignore[assignment]
            except (TypeError, ValueError, NotImplementedError):
                self._given[:] = self._checked(controls)
        self._take()
        if self._status[0] or self._records:
            self._finish_step()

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

    def _finish_step(self) -> None:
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
        sample = {name: rows.copy() for name, rows in self._sample().items()}
        self._samples.append(sample | {"q": self.q[None], "v": self.v[None]})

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

    def _sample(self) -> dict[str, Array]:
        if not (self._seen and self._seen[0] == self._runner.count):
            self._refuse_unfinished()
            self._seen = self._runner.count, self._runner.look()
        return self._seen[1]

    def _refuse_unfinished(self) -> None:
        if self._status[0]:
            raise SimulationError("The last step failed or was interrupted. Reset, or restore a state.")

    def sensor(self, name: str) -> Array:
        """A sensor's reading now, with the controls of the last step still acting."""
        columns = self.model.tree.sensor_columns
        return self._sample()["sensors"][0, columns[known(name, columns, "Stepper", "sensor")]].copy()

    def _body(self, body: str, first: int, count: int = 3) -> Array:
        return self._sample()["bodies"][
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
        return self._sample()["efforts"][0].copy()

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
        self._seen, self._samples = None, list(saved.samples)


def _restored(state: State, options: dict[str, Any]) -> Stepper:
    stepper = Stepper(state.model, **options)
    stepper.restore(state)
    return stepper


class Steppers:
    """Many copies of a Stepper, which step together over all cores. Their arrays have a row for each.

    `steppers[i]` is one copy, to reset, save or restore alone. The options are those of `Stepper`.
    """

    def __init__(self, model: Model, count: int, period: float = DEFAULT_PERIOD, **options: Any) -> None:
        try:
            count = checks.count("count", count, MOST_COPIES)
        except ModelError as error:
            raise SimulationError(str(error)) from None
        self._copies = [Stepper(model, period, **options) for _ in range(count)]
        self.model, self.period = model, self._copies[0].period
        self._given, self._q, self._v = (
            np.zeros((count, size)) for size in (len(model.control_names), model.nq, model.nv)
        )
        for copy, *rows in zip(self._copies, self._given, self._q, self._v, strict=True):
            copy._use(*rows)
        self._shares: dict[int, list[tuple[range, Loops, Callable[[], None]]]] = {}
        self._is_slow = False
        self.reset()

    def __len__(self) -> int:
        return len(self._copies)

    def __getitem__(self, index: int) -> Stepper:
        return self._copies[index]

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("Steppers cannot be pickled or copied. Save each one's state.")

    def _rows(self, what: str, given: ArrayLike, width: int) -> Array:
        try:
            rows = checks.array(what, given)
        except ModelError as error:
            raise SimulationError(str(error)) from None
        rows = rows.reshape(-1, 1) if width == 1 and rows.ndim < 2 else rows
        if rows.shape not in ((width,), (1, width), (len(self), width)):
            raise SimulationError(
                f"{what} must have shape ({len(self)}, {width}) or ({width},), not {rows.shape}."
            )
        return np.broadcast_to(rows, (len(self), width))

    def reset(self, q: ArrayLike | None = None, v: ArrayLike | None = None, *, seed: int = 0) -> None:
        """Reset all, to one state or to a row each. Copy i gets the seed `seed + i`."""
        starts = [
            [None] * len(self) if given is None else self._rows(name, given, width)
            for name, given, width in (("q", q, self.model.nq), ("v", v, self.model.nv))
        ]
        for index, (copy, *start) in enumerate(zip(self._copies, *starts, strict=True)):
            copy.reset(*start, seed=seed + index)

    def _shared_among(self, threads: int) -> list[tuple[range, Loops, Callable[[], None]]]:
        if threads not in self._shares:
            memory, self._shares[threads] = new_memory(), []
            for piece in range(threads):
                span = range(len(self) * piece // threads, len(self) * (piece + 1) // threads)
                rows = memory.rows(Copy, [{"loop": self._copies[index]._loop} for index in span])
                loops = memory.record(Loops, rows=rows, take_period=take_period)
                self._shares[threads].append((span, loops, bind(take_periods, loops)))
        return self._shares[threads]

    def step(self, controls: ArrayLike | None = None) -> None:
        """Step all, with one row of controls or a row each. If one fails, the others have still stepped."""
        if controls is not None:
            self._given[:] = self._rows("controls", controls, self._given.shape[1])

        def work(share: tuple[range, Loops, Callable[[], None]]) -> tuple[float, list[SimulationError]]:
            (span, loops, take), began, failures = share, clock.perf_counter(), []
            if self.model.has_legs:
                for index in span:
                    self._copies[index]._holds[0] = controls is None
                    self._copies[index]._take()
            else:
                loops.holds = controls is None
                take()
            for index in span if loops.unfinished or self.model.has_legs or self._copies[0]._records else ():
                try:
                    self._copies[index]._finish_step()
                except SimulationError as error:
                    failures.append(SimulationError(f"Copy {index}: {error}", error.body, error.time))
            return clock.perf_counter() - began, failures

        done = parallel_map(work, self._shared_among(min(thread_count(), len(self)) if self._is_slow else 1))
        self._is_slow = sum(seconds for seconds, _ in done) > _WORTH_THREADS
        for _, failures in done:
            if failures:
                raise failures[0]

    @property
    def time(self) -> Array:
        return np.array([copy.time for copy in self._copies])

    @property
    def q(self) -> Array:
        return self._q.copy()

    @property
    def v(self) -> Array:
        return self._v.copy()

    def sensor(self, name: str) -> Array:
        return np.array([copy.sensor(name) for copy in self._copies])
