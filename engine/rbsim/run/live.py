"""A run without an end, which can be changed and pushed about as it goes."""

from __future__ import annotations

import copy
import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import ModelError, ModelWarning
from ..geometry.frames import Frame
from ..model.model import Model
from ..spec import checks
from ..spec.checks import Array, Vector
from ..spec.forces import Force
from ..spec.scene import known
from .course import Course, new_run
from .runner import Runner
from .simulation import checked_settings
from .state import State
from .trajectory import Trajectory, header_of, without_sign_jumps

# Samples times bodies that one leg has room for.
_LEG_POSES = 50_000
_PUSH_SECONDS = 0.05


class LiveSimulation:
    """A run that can be changed as it goes.

    It starts at time 0, and goes as far as it is asked. It takes the solver's options of `simulate`.

    Rotor speeds, contact forces, sleep and what the controllers have learnt carry over a change. Drift is not
    measured. Warnings are not raised: the trajectories' `warnings` hold the first of each kind about each body.
    """

    def __init__(self, model: Model, *, fps: float = 240.0, **solver: Any) -> None:
        self._fps, self._solver = checked_settings(model, 0.0, fps, **solver).fps, solver
        self._given: Model = model
        self._model: Model | None = model
        self._goals: dict[str, dict[str, Any]] = {}
        self._pushes: list[Force] = []
        self._leg: Runner | Course | None = None
        self._state: State | None = None
        self._pieces: list[dict[str, Array]] = []
        self._warnings: dict[tuple[str | None, str], ModelWarning] = {}
        self._samples = self._leg_start = 0

    @property
    def time(self) -> float:
        """The time of the last sample."""
        return max(self._samples - 1, 0) / self._fps

    @property
    def model(self) -> Model:
        """What runs from now on, with the pushes and goals."""
        if self._model is None:
            spec = copy.copy(self._given.description)
            for controller in spec.flight_controllers:
                spec.replace_part(controller, **self._goals.get(controller.body, {}))
            self._pushes = [push for push in self._pushes if push.end > self.time]
            for push in self._pushes:
                spec.add_part(push)
            self._model = Model.variant(spec)
        return self._model

    def fits(self, model: Model) -> bool:
        """Whether it has the same bodies, coordinates, controls, rotors and sensors, as `change` needs."""

        def outline(of: Model) -> list[object]:
            links = [(body.parent, type(body.joint)) for body in of.description.bodies.values()]
            return [links, header_of(of)]

        return outline(model) == outline(self._given)

    def change(self, model: Model, **solver: Any) -> None:
        """Go on with another model, or solver options. A craft whose controller changes forgets `fly_to`."""
        checked_settings(model, 0.0, self._fps, **(self._solver | solver))
        if not self.fits(model):
            raise ModelError(
                "The new model has other bodies, joints, controls, rotors or sensors. Start a new run."
            )
        same = [
            new.body
            for new in model.description.flight_controllers
            if new in self._given.description.flight_controllers
        ]
        self._goals = {body: goal for body, goal in self._goals.items() if body in same}
        self._given, self._solver = model, self._solver | solver
        self._interrupt()

    def push(self, body: str, impulse: Vector, point: Vector | None = None) -> None:
        """Give a body an impulse in N s and world axes, over 0.05 s, at its centre or a point in its frame."""
        known(body, self._given.body_names, "push")
        force = np.divide(checks.vector("impulse", impulse), _PUSH_SECONDS)
        self._pushes.append(
            Force(body=body, force=force, point=point, start=self.time, end=self.time + _PUSH_SECONDS)
        )
        self._interrupt()

    def fly_to(self, craft: str, place: Vector) -> None:
        """Have a craft's flight controller leave its path for that place, keeping its heading."""
        flown = [controller.body for controller in self._given.description.flight_controllers]
        known(craft, flown, "fly_to", "body with a flight controller")
        target = checks.vector("place", place)
        turn = self._given.tree.start_pose(craft).rotation
        if self._pieces:
            turn = Frame.of(self.latest().orientation(craft)[0]).rotation
        # The turn about the vertical that is nearest to its own.
        heading = math.atan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])
        self._goals[craft] = dict.fromkeys(("waypoints", "attitude", "height")) | {
            "target": target,
            "heading": self._goals.get(craft, {}).get("heading", heading),
        }
        self._interrupt()

    def advance_to(self, time: float, seconds: float = math.inf) -> bool:
        """Work for at most about `seconds` on the clock, and say whether the sample at that time is done."""
        wanted = math.floor(checks.non_negative("time", time) * self._fps + 1e-6) + 1
        while self._samples < wanted:
            leg = self._leg or self._start_leg()
            stop = min(wanted - self._leg_start, len(leg.times))
            has_arrived = leg.advance(checks.bound("seconds", seconds), stop)
            # A piece ends only where the other states were last sampled, so that a change can start there.
            if not has_arrived:
                return False
            self._keep(leg, stop)
        return True

    def latest(self) -> Trajectory:
        """The last sample alone."""
        return self._trajectory(
            [{name: rows[-1:] for name, rows in piece.items()} for piece in self._pieces[-1:]]
        )

    def trajectory(self) -> Trajectory:
        """All the samples so far."""
        return self._trajectory(self._pieces)

    def contact_points(self) -> Array:
        """Where bodies press on one another, as in `Simulation.contact_points`."""
        return self._leg.contact_points() if self._leg else np.zeros((0, 3))

    def _interrupt(self) -> None:
        self._leg = self._model = None

    def _start_leg(self) -> Runner | Course:
        intervals = max(_LEG_POSES // len(self.model.body_names), 64)
        settings = checked_settings(self.model, intervals / self._fps, self._fps, **self._solver)
        self._leg_start = max(self._samples - 1, 0)
        self._leg = new_run(self.model, settings, self._state if self._leg_start else None, stride=1)
        return self._leg

    def _keep(self, leg: Runner | Course, stop: int) -> None:
        arrays = leg.arrays(stop)
        impacts, breaks = arrays.pop("contacts"), arrays.pop("breaks")
        piece = {name: rows[self._samples - self._leg_start :].copy() for name, rows in arrays.items()}
        piece["contacts"] = impacts[impacts[:, 0] > self.time] if self._samples else impacts
        piece["breaks"] = breaks[sum(len(earlier["breaks"]) for earlier in self._pieces) :]
        if self._pieces:
            piece["bodies"] = without_sign_jumps(piece["bodies"], self._pieces[-1]["bodies"][-1])
        self._pieces.append(piece)
        for warning in leg.review():
            self._warnings.setdefault((warning.body, warning.code), warning)
        self._samples = self._leg_start + stop
        self._state = replace(leg.save(stop - 1), time=self.time)
        if stop == len(leg.times):
            self._interrupt()

    def _trajectory(self, pieces: list[dict[str, Array]]) -> Trajectory:
        if not pieces:
            raise ModelError("This run has no samples yet. Call advance_to first.")
        return Trajectory.of(
            header_of(self._given),
            {name: np.concatenate([at[name] for at in pieces]) for name in pieces[0]},
            self._warnings.values(),
            self._given.description,
        )
