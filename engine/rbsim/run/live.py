"""A run without an end, which can be changed and pushed about as it goes."""

from __future__ import annotations

import copy
import math
import re
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError, ModelWarning
from ..geometry.frames import Frame
from ..kernels.language import FLOAT
from ..model.model import Model
from ..model.settings import Settings
from ..spec import checks
from ..spec.checks import Array, Vector
from ..spec.forces import Force
from ..spec.scene import known
from .simulation import Simulation, checked_settings
from .trajectory import NAME_LISTS, Trajectory

# Samples times bodies that one leg has room for.
_LEG_POSES = 50_000
_PUSH_SECONDS = 0.05
_FIGURE = re.compile(r"\d[\d.e+-]*")


class _Handover(NamedTuple):
    """`levels` has the states besides q and v, such as rotor speeds, and `supported` the islands that rest on
    something. An island goes by its first body.
    """

    time: float
    q: Array
    v: Array
    levels: dict[str, Array]
    supported: set[str]


class _Leg(Simulation):
    """It is packed as from the model's start, so that paths and targets stay the same, and then moved on."""

    def __init__(self, model: Model, settings: Settings, handover: _Handover | None) -> None:
        self._handover = handover
        self._begin(model, settings, FLOAT, watched=False, starts=True)

    def _start_islands(self) -> None:
        if self._handover is None:
            super()._start_islands()
            return
        time, q, v, levels, supported = self._handover
        self._times += time
        self._run.times.lanes[:, 0], self._run.horizon = self._times, self._times[-1]
        if world := self._packed.world:
            world.record.time, world.record.run.horizon = time, self._times[-1]
        for island in self._packed.islands:
            own_q, island.start_v = island.own_state(q, v)
            island.stepper.q0.lanes[:, 0], island.speeds[:] = own_q, island.start_v
            island.stepper.start = island.record.window_start = time
            island.system.is_supported = bool(supported & {node.name for node in island.island.nodes[:1]})
        # Tuning a motor sets a state, and settling a loop reads them.
        self._put(levels)
        super()._start_islands()
        self._put(levels)

    def _put(self, levels: dict[str, Array]) -> None:
        for island in self._packed.islands:
            known_levels = levels.get(island.island.nodes[0].name, ()) if len(island.system.states) else ()
            if len(known_levels) == len(island.system.states):
                island.stepper.y0.lanes[2 * len(island.dof_nodes) : -1, 0] = known_levels

    def supported(self) -> set[str]:
        return {island.island.nodes[0].name for island in self._packed.islands if island.system.is_supported}

    def levels_at(self, time: float) -> dict[str, Array]:
        """At the last sample. An island in contact is up to a tick past it."""
        return {
            island.island.nodes[0].name: states.column("level")
            + states.column("rate") * (time - island.system.time)
            for island in self._packed.islands
            if len(states := island.system.states)
        }


class LiveSimulation:
    """Starts at time 0, and goes as far as it is asked. It takes the solver's options of `simulate`.

    Rotor speeds and what the controllers have learnt carry over a change. Drift is not measured. Warnings
    are not raised: the trajectories' `warnings` hold the first of each kind about each body.
    """

    def __init__(self, model: Model, *, fps: float = 240.0, **solver: Any) -> None:
        self._fps, self._solver = checked_settings(model, 0.0, fps, **solver).fps, solver
        self._given: Model = model
        self._model: Model | None = model
        self._goals: dict[str, dict[str, Any]] = {}
        self._pushes: list[Force] = []
        self._leg: _Leg | None = None
        self._handover: _Handover | None = None
        self._pieces: list[dict[str, Array]] = []
        self._warnings: dict[tuple[str | None, str], ModelWarning] = {}
        self._samples = self._leg_start = 0

    @property
    def time(self) -> float:
        """That of the last sample."""
        return max(self._samples - 1, 0) / self._fps

    @property
    def model(self) -> Model:
        """What runs from now on, with the pushes and goals."""
        if self._model is None:
            spec = copy.copy(self._given._spec)
            for controller in spec.flight_controllers:
                spec._change(controller, **self._goals.get(controller.body, {}))
            self._pushes = [push for push in self._pushes if push.end > self.time]
            spec._parts += self._pushes
            self._model = Model._variant(spec)
        return self._model

    def fits(self, model: Model) -> bool:
        """Whether it has the same bodies, coordinates, controls and rotors, as `change` needs."""

        def outline(of: Model) -> list[object]:
            links = [(body.parent, type(body.joint)) for body in of._spec.bodies.values()]
            return [links, *(getattr(of, names) for names in NAME_LISTS)]

        return outline(model) == outline(self._given)

    def change(self, model: Model, **solver: Any) -> None:
        """Go on with another model, or solver options. A craft whose controller changes forgets `fly_to`."""
        checked_settings(model, 0.0, self._fps, **(self._solver | solver))
        if not self.fits(model):
            raise ModelError("The new model has other bodies, joints, controls or rotors. Start a new run.")
        same = [
            new.body for new in model._spec.flight_controllers if new in self._given._spec.flight_controllers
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
        flown = [controller.body for controller in self._given._spec.flight_controllers]
        known(craft, flown, "fly_to", "body with a flight controller")
        target = checks.vector("place", place)
        turn = self._given._tree.start_pose(craft).rotation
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
            stop = min(wanted - self._leg_start, len(leg._times))
            has_arrived = leg._work(checks.bound("seconds", seconds), stop)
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
        """As `Simulation.contact_points`."""
        return self._leg.contact_points() if self._leg else np.zeros((0, 3))

    def _interrupt(self) -> None:
        self._leg = self._model = None

    def _start_leg(self) -> _Leg:
        intervals = max(_LEG_POSES // len(self.model.body_names), 64)
        settings = checked_settings(self.model, intervals / self._fps, self._fps, **self._solver)
        self._leg_start = max(self._samples - 1, 0)
        self._leg = _Leg(self.model, settings, self._handover if self._leg_start else None)
        return self._leg

    def _keep(self, leg: _Leg, stop: int) -> None:
        arrays = leg._packed.arrays(stop)
        impacts = arrays.pop("contacts")
        piece = {name: rows[self._samples - self._leg_start :].copy() for name, rows in arrays.items()}
        piece["contacts"] = impacts[impacts[:, 0] > self.time] if self._samples else impacts
        self._pieces.append(piece)
        for warning in leg._review():
            self._warnings.setdefault((warning.body, _FIGURE.sub("", str(warning))), warning)
        self._samples = self._leg_start + stop
        self._handover = _Handover(
            self.time, piece["q"][-1], piece["v"][-1], leg.levels_at(self.time), leg.supported()
        )
        if stop == len(leg._times):
            self._interrupt()

    def _trajectory(self, pieces: list[dict[str, Array]]) -> Trajectory:
        if not pieces:
            raise ModelError("This run has no samples yet. Call advance_to first.")
        unmeasured = dict.fromkeys(("energy", "momentum", "angular_momentum"))
        header = {names: getattr(self._given, names) for names in NAME_LISTS}
        header |= {"drift": unmeasured, "removed_drift": unmeasured}
        header["warnings"] = [[str(each), each.body, each.time] for each in self._warnings.values()]
        return Trajectory._of(
            header, {name: np.concatenate([at[name] for at in pieces]) for name in pieces[0]}
        )
