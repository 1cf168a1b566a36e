"""Running a model through time."""

from __future__ import annotations

import math
import time as clock
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from .dynamics import Model
from .errors import SimulationError
from .kernels.compiler.loading import bind, new_memory
from .kernels.dynamics.bodies import BODY_COLUMNS
from .kernels.integrators.methods import new_method
from .kernels.language import FLOAT, Scalar
from .kernels.stepping import advance as stepping
from .kernels.stepping.ledger import TOTAL_COLUMNS, Tally
from .kernels.stepping.recording import Output
from .model.pack_island import PackedIsland, Setup
from .model.settings import Settings, check_settings
from .spec import checks
from .spec.checks import Array
from .trajectory import Drift, Trajectory

# Links times evaluations in one compiled call: a few milliseconds.
_BUDGET = 30_000
# Islands take turns at this many samples, so that progress means simulated time.
_SAMPLES_PER_TURN = 32


class Simulation:
    """A run that advances in pieces, for progress bars and cancelling. It takes the arguments of `simulate`.

    However it is cut up, the result is the same to the last bit.
    """

    _scalar = FLOAT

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
    ) -> None:
        if not isinstance(model, Model):
            raise SimulationError(
                f"simulate needs a Model, not a {type(model).__name__}. Pass spec.compile()."
            )
        self._model = model
        tree, spec = model._tree, model._spec
        settings = check_settings(
            tree, spec.duration if duration is None else duration, fps, integrator, step, tolerance, q, v
        )
        self._settings = settings
        self._times = settings.sample_times(
            model.nq + model.nv + len(tree.nodes) * BODY_COLUMNS + TOTAL_COLUMNS
        )
        self._failure: SimulationError | None = None
        self._recorded = 0
        self._pack(settings)

    def _pack(self, settings: Settings) -> None:
        model, memory, samples = self._model, new_memory(self._scalar), len(self._times)
        body_count = len(model.body_names)
        widths = {"q": model.nq, "v": model.nv, "bodies": body_count * BODY_COLUMNS, "totals": TOTAL_COLUMNS}
        tables = {name: memory.table(Scalar, samples * width) for name, width in widths.items()}
        self._output = memory.record(Output, nq=model.nq, nv=model.nv, body_count=body_count, **tables)
        method = new_method(memory, settings.method)
        setup = Setup(
            memory,
            model._tree,
            model._spec.gravity,
            method,
            settings.tolerance,
            settings.step,
            settings.q,
            settings.v,
            self._output,
        )
        islands = memory.table(stepping.Island, len(model._groups))
        self._islands = [PackedIsland(setup, *pair) for pair in zip(model._groups, islands, strict=True)]
        self._run = memory.record(
            stepping.Run,
            islands=islands,
            times=memory.numbers(float, self._times),
            output=self._output,
            slowest_pace=settings.slowest_pace,
            horizon=self._times[-1],
        )
        self._advance = bind(stepping.advance, self._run, self._scalar)

    @property
    def progress(self) -> float:
        """The share of the samples that are done, from 0 to 1."""
        return self._recorded / len(self._times)

    def advance(self, seconds: float = 0.05) -> bool:
        """Work for about that much time on the clock, and say whether the run is finished."""
        if self._failure:
            raise self._failure
        deadline, run = clock.perf_counter() + checks.bound("seconds", seconds), self._run
        while self._recorded < len(self._times):
            stop = min(self._recorded + _SAMPLES_PER_TURN, len(self._times))
            run.stop_sample, run.budget = stop, _BUDGET
            self._advance()
            if run.status == stepping.ARRIVED:
                self._recorded = stop
            elif run.status != stepping.PAUSED:
                self._failure = self._explain_failure()
                raise self._failure
            if clock.perf_counter() >= deadline:
                break
        return self._recorded == len(self._times)

    def _explain_failure(self) -> SimulationError:
        island, status = self._islands[self._run.island], self._run.status
        body, time = island.culprit(), float(island.stepper.start)
        if status == stepping.MASSLESS:
            message = self._model._tree.nodes[body].lack_of_inertia(f" at {time:.6g} s" if time else "")
        elif not self._settings.is_adaptive:
            message = (
                f"Body {body!r} diverged at {time:.6g} s. Use a smaller step, or the automatic integrator."
            )
        else:
            what = "diverged" if status == stepping.DIVERGED else "needs over a billion steps"
            message = (
                f"Body {body!r} {what} at {time:.6g} s. Look for a force, speed or stiffness that is far too large, "
                "or a mass or inertia that is far too small."
            )
        return SimulationError(message, body, time)

    def trajectory(self) -> Trajectory:
        """The samples that are done: all of them once `advance` has returned True."""
        model = self._model

        def rows(name: str, *shape: int) -> Array:
            numbers = getattr(self._output, name).lanes[:, 0]
            return numbers.reshape(len(self._times), *shape)[: self._recorded]

        return Trajectory._of(
            body_names=model.body_names,
            q_names=model.q_names,
            dof_names=model.dof_names,
            drift=self._drift(),
            arrays={
                "time": self._times[: self._recorded],
                "q": rows("q", model.nq),
                "v": rows("v", model.nv),
                "bodies": rows("bodies", len(model.body_names), BODY_COLUMNS),
                "totals": rows("totals", TOTAL_COLUMNS),
            },
        )

    def _drift(self) -> Drift:
        moving = [island for island in self._islands if island.carriers]
        return Drift(
            _worst([island.ledger.energy for island in moving]),
            _worst([island.ledger.momentum for island in moving if island.group.floats]),
            _worst([island.ledger.angular_momentum for island in moving if island.kept_axes.any()]),
        )


def _worst(tallies: list[Tally]) -> float | None:
    return max((float(tally.error / tally.scale) if tally.scale else 0.0 for tally in tallies), default=None)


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
    progress: Callable[[float], Any] | None = None,
) -> Trajectory:
    """Run a model, and sample it at 0, 1/fps, ... duration.

    Args:
        duration: in seconds; the Spec's by default. It is always the last sample.
        fps: samples per second. Adaptive steps do not depend on it.
        integrator: "auto", the adaptive "dop853" or "dopri5", or the fixed-step "rk4" or "euler".
        step: in seconds. The step of a fixed-step method, by default at most 1 ms; the largest of an adaptive one.
        tolerance: the error allowed in each adaptive step, relative and absolute; 1e-12 by default.
        q, v: the start state, in place of the Spec's.
        progress: called a few times a second with the share done. Raise in it to cancel.
    """
    simulation = Simulation(
        model, duration, fps=fps, integrator=integrator, step=step, tolerance=tolerance, q=q, v=v
    )
    finished = False
    while not finished:
        finished = simulation.advance(0.1 if progress else math.inf)
        if progress:
            progress(simulation.progress)
    return simulation.trajectory()
