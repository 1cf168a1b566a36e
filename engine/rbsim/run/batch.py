"""Many runs of one scene in one call: from other starts, under other controls, or with other numbers."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError, ModelWarning, SimulationError, WarningCode
from ..kernels.language import PACK
from ..model.model import Model
from ..model.settings import MOST_BYTES, Settings
from ..model.threads import parallel_map
from ..spec import checks
from ..spec.checks import Array
from .course import new_run
from .lockstep import run_in_lockstep
from .parameters import Name, Scenario
from .simulation import checked_settings
from .trajectory import Trajectory

Outcome = Trajectory | SimulationError

# An executor gets about this many jobs, so that each is worth sending and all its workers stay busy.
_JOBS = 64


class Batch:
    """The outcomes of `simulate_batch`.

    Attributes:
        runs: a Trajectory for each, or None where it failed.
        errors: why, by the run's index.
    """

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self.runs = tuple(run if isinstance(run, Trajectory) else None for run in outcomes)
        self.errors = {index: run for index, run in enumerate(outcomes) if isinstance(run, SimulationError)}

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        return f"<Batch: {len(self.runs)} runs, {len(self.errors)} failed>"

    def stack(self, read: Callable[[Trajectory], ArrayLike]) -> Array:
        """What a function reads from each run, along a new first axis, with NaN for those that failed."""
        found = {index: np.asarray(read(run), dtype=float) for index, run in enumerate(self.runs) if run}
        if not found:
            raise self.errors[0]
        missing = np.full_like(next(iter(found.values())), math.nan)
        return np.array([found.get(index, missing) for index in range(len(self))])

    @cached_property
    def q(self) -> Array:
        """(runs, samples, nq)."""
        return self.stack(lambda run: run.q)

    @cached_property
    def v(self) -> Array:
        """(runs, samples, nv)."""
        return self.stack(lambda run: run.v)


@dataclass
class _Job:
    """Some of the runs, in a form that can be sent to another process."""

    model: Model
    settings: Settings
    parameters: Sequence[Name]
    varied: dict[str, Array]  # each with a row per run
    gives: tuple[bool, bool]

    def __len__(self) -> int:
        return len(next(iter(self.varied.values())))

    def split(self, size: int) -> list[_Job]:
        return [
            replace(self, varied={name: rows[first : first + size] for name, rows in self.varied.items()})
            for first in range(0, len(self), size)
        ]

    def _case(self, index: int) -> tuple[Model, Settings]:
        given = {name: rows[index] for name, rows in self.varied.items() if name != "values"}
        checked = checked_settings(self.model, self.settings.duration, **given)
        settings = replace(self.settings, **{name: getattr(checked, name) for name in given})
        if not self.parameters:
            return self.model, settings
        return Scenario(self.model, settings, self.parameters, *self.gives).at(self.varied["values"][index])

    def _alone(self, index: int) -> Outcome:
        try:
            runner = new_run(*self._case(index))
            runner.advance()
        except ModelError as error:
            return SimulationError(str(error), error.body)
        except SimulationError as error:
            return error
        return runner.trajectory()

    def _together(self) -> Sequence[Outcome]:
        try:
            if len(self) > 1 and (runs := run_in_lockstep([self._case(index) for index in range(len(self))])):
                return runs
        except (ModelError, SimulationError):
            pass  # Alone, each run gives its own result or its own error.
        return [self._alone(index) for index in range(len(self))]

    def __call__(self) -> list[Outcome]:
        return [run for runs in parallel_map(_Job._together, self.split(PACK.width)) for run in runs]


def _run_job(job: _Job) -> list[Outcome]:
    return job()


def _on_executor(executor: Executor, jobs: Sequence[_Job], retries: bool) -> list[Outcome]:
    """Run jobs on an executor, and return their outcomes.

    A job that is lost with its worker is sent again in small pieces, so that only what is at fault fails.
    """
    futures: list[Future[list[Outcome]]] = []
    try:
        for job in jobs:
            try:
                futures.append(executor.submit(_run_job, job))
            except RuntimeError as error:
                futures.append(Future())
                futures[-1].set_exception(error)
        outcomes: list[Outcome] = []
        for job, future in zip(jobs, futures, strict=True):
            if (failure := future.exception()) is None:
                outcomes += future.result()
            elif retries:
                outcomes += _on_executor(executor, job.split(PACK.width), retries=False)
            else:
                outcomes += [SimulationError(f"Its worker failed: {failure!r:.300}")] * len(job)
        return outcomes
    finally:
        for future in futures:
            future.cancel()


def simulate_batch(
    model: Model,
    duration: float | None = None,
    *,
    q: ArrayLike | None = None,
    v: ArrayLike | None = None,
    controls: ArrayLike | None = None,
    parameters: Sequence[Name] = (),
    values: ArrayLike | None = None,
    executor: Executor | None = None,
    **settings: Any,
) -> Batch:
    """As `simulate`, for many runs. One that fails does not stop the others; it gives a warning.

    Args:
        q, v: one state for all, or a row for each run.
        controls: one table for all, or (runs, rows, controls).
        parameters, values: names as in `sensitivity`, and a row of their values for each run.
        executor: any `concurrent.futures.Executor`, such as a cluster's. By default this machine's cores.
        settings: `fps`, `integrator`, `step`, `tolerance`, `conserve` and `quality`.
    """
    given = {"q": q, "v": v, "controls": controls}
    arrays = {name: checks.array(name, rows) for name, rows in given.items() if rows is not None}
    varied = {name: rows for name, rows in arrays.items() if rows.ndim == 2 + (name == "controls")}
    firsts = {name: rows[0] if name in varied and len(rows) else rows for name, rows in arrays.items()}
    shared = {name: rows for name, rows in firsts.items() if name not in varied or name == "controls"}
    checked, gives = checked_settings(model, duration, **shared, **settings), (q is not None, v is not None)
    if parameters or values is not None:
        count = len(Scenario(model, checked, parameters, *gives).parameters)
        rows = checks.array("values", [] if values is None else values)
        varied["values"] = rows[:, None] if rows.ndim == 1 and count == 1 else rows
        if varied["values"].shape[1:] != (count,):
            raise ModelError(f"values must have a row of {count} for each run, not the shape {rows.shape}.")
    for name, width in (("q", model.nq), ("v", model.nv)):
        if name in varied and varied[name].shape[1] != width:
            raise ModelError(
                f"{name} must have a row of {width} for each run, not the shape {varied[name].shape}."
            )
    lengths = {len(rows) for rows in varied.values()}
    if len(lengths) != 1 or 0 in lengths:
        found = ", ".join(f"{len(rows)} of {name}" for name, rows in varied.items()) or "none"
        raise ModelError(
            f"Give the same number of rows, one per run, for q, v, controls or values. There are {found}."
        )
    job = _Job(model, checked, parameters, varied, gives)
    if (
        len(job)
        * (checked.duration * checked.fps + 1)
        * 8
        * (model.nq + model.nv + 22 * len(model.body_names))
        > MOST_BYTES
    ):
        raise SimulationError(
            f"{len(job)} such runs need over {MOST_BYTES >> 30} GB. Lower fps, or split the batch."
        )

    size = PACK.width * math.ceil(len(job) / PACK.width / _JOBS)
    batch = Batch(job() if executor is None else _on_executor(executor, job.split(size), retries=True))
    for index, error in list(batch.errors.items())[:1]:
        message = (
            f"{len(batch.errors)} of {len(batch)} runs failed; see the batch's errors. Run {index}: {error}"
        )
        warnings.warn(
            ModelWarning(message, error.body, error.time, code=WarningCode.BATCH_FAILED), stacklevel=2
        )
    return batch
