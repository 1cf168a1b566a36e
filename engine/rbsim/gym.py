"""A Gymnasium environment on a Stepper. It needs `pip install "rbsim[gym]"`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import SimulationError
from .model.model import Model
from .run.stepper import DEFAULT_PERIOD, Stepper
from .spec.checks import Array
from .spec.machines import Actuator

try:
    import gymnasium
except ImportError as error:
    raise ImportError("rbsim.gym needs Gymnasium. Install it with: pip install gymnasium") from error

__all__ = ["Environment"]


def _everything(stepper: Stepper) -> Array:
    """q, v and then all sensors. A ray without an end reads -1, since learners need modest numbers."""
    sensors = [stepper.sensor(name) for name in stepper.model.tree.sensor_columns]
    return np.nan_to_num(np.concatenate([stepper.q, stepper.v, *sensors]), posinf=-1.0)


class Environment(gymnasium.Env):  # type: ignore[misc]
    """An action is a row of controls, in their own units, and is held for one period.

    Args:
        reward: of (stepper, action), after each step; zero by default.
        terminated: of the stepper, whether the episode has ended; never by default.
        observe: of the stepper, the observation; by default q, v and all sensors.
        start: of a NumPy generator, the (q, v) of a new episode, either of which may be None.
        duration: in seconds, after which an episode is truncated; the Spec's by default.
        options: those of `Stepper`.
    """

    def __init__(
        self,
        model: Model,
        period: float = DEFAULT_PERIOD,
        *,
        reward: Callable[[Stepper, Array], float] | None = None,
        terminated: Callable[[Stepper], bool] | None = None,
        observe: Callable[[Stepper], ArrayLike] = _everything,
        start: Callable[[np.random.Generator], tuple[ArrayLike | None, ArrayLike | None]] | None = None,
        duration: float | None = None,
        **options: Any,
    ) -> None:
        self.stepper = Stepper(model, period, **options)
        if not model.control_names:
            raise SimulationError("An environment needs actions, but the model has no controls. Add a motor.")
        self._reward, self._terminated, self._observe, self._start = reward, terminated, observe, start
        self._duration = duration or model.description.duration or math.inf
        spec = model.description
        ranges = [
            ends
            for own in spec.parts_of(Actuator)
            for ends in own.control_ranges(spec.bodies[own.body].joint)
        ]
        self.action_space = gymnasium.spaces.Box(*np.transpose(ranges), dtype=np.float64)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self._observation().shape, np.float64)

    def _observation(self) -> Array:
        return np.array(self._observe(self.stepper), dtype=np.float64, ndmin=1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` may give the `q` and the `v` to start from."""
        super().reset(seed=seed)
        q, v = self._start(self.np_random) if self._start else (None, None)
        self.stepper.reset(**{"q": q, "v": v} | (options or {}), seed=int(self.np_random.integers(2**63)))
        return self._observation(), {}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        stepper = self.stepper
        stepper.step(action)
        reward = float(self._reward(stepper, np.asarray(action))) if self._reward else 0.0
        is_over = bool(self._terminated and self._terminated(stepper))
        return (
            self._observation(),
            reward,
            is_over,
            stepper.time >= self._duration - 1e-9 * stepper.period,
            {},
        )


gymnasium.register("rbsim/Model-v0", entry_point="rbsim.gym:Environment")
