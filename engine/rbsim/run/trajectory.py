"""The result of a run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import ModelWarning, SimulationError
from ..formats import run_files
from ..formats.gltf_run import write_gltf
from ..kernels.compiler.garbage import no_garbage_collection
from ..kernels.dynamics import bodies
from ..kernels.forces import rotors, thrusters
from ..kernels.stepping import ledger
from ..model.model import Model, Spec
from ..model.tree import columns_of
from ..spec import checks
from ..spec.checks import ORIGIN, Array, Vector
from ..spec.glue import BREAK_KINDS, Break
from ..spec.scene import known
from . import saved_runs
from .drift import QUANTITIES, Drift
from .saved_runs import NAME_LISTS

# Of a saved run that does not say what its drift covers.
_UNRECORDED_SCOPES = {"angular_momentum": "axes not recorded"}


def header_of(model: Model) -> dict[str, Any]:
    """The header of a run whose drift is not measured."""
    unmeasured = dict.fromkeys(QUANTITIES)
    return {names: getattr(model, names) for names in NAME_LISTS} | {
        "sensors": {sensor.name: sensor.labels for sensor in model.description.sensors},
        "drift": unmeasured,
        "removed_drift": unmeasured,
    }


@dataclass(frozen=True)
class Contact:
    """One impact.

    Attributes:
        time: in seconds.
        body, other: the two bodies; `body` was added later.
        point: where they met, in the world.
        impulse: in N s, what `body` got from `other`, friction included.
    """

    time: float
    body: str
    other: str
    point: Vector
    impulse: Vector


class Trajectory:
    """Samples of a run, as read-only arrays with time along the first axis. Vectors are in world axes.

    Made by `simulate` and by `load_trajectory`.

    Attributes:
        time: (samples,), in seconds.
        q, v: the coordinates and their rates. Hinge angles are not wrapped.
        controls: (samples, controls), with what controllers added, and before the actuators' limits.
        efforts: (samples, controls), what the actuators made of them: a motor's N m or N, or a thrust.
        body_names, q_names, dof_names, control_names, rotor_names, thruster_names: as in the Model.
        sensor_names: in the order added.
        drift: how well energy and momentum were kept.
        removed_drift: what the `conserve` option took out.
        warnings: those that the run gave.
        spec: what was run. A run that was loaded from a file has None.
    """

    time: Array
    q: Array
    v: Array
    controls: Array
    efforts: Array
    body_names: tuple[str, ...]
    q_names: tuple[str, ...]
    dof_names: tuple[str, ...]
    control_names: tuple[str, ...]
    rotor_names: tuple[str, ...]
    thruster_names: tuple[str, ...]
    sensor_names: tuple[str, ...]
    drift: Drift
    removed_drift: Drift
    warnings: tuple[ModelWarning, ...]
    spec: Spec | None
    _header: Mapping[str, Any]
    _arrays: dict[str, Array]
    _rows: dict[str, int]

    @classmethod
    def of(
        cls,
        header: Mapping[str, Any],
        arrays: Mapping[str, Array],
        warnings: Iterable[ModelWarning],
        spec: Spec | None = None,
    ) -> Trajectory:
        """Wrap a run's arrays. `header` has the names and the drift, as a saved run does."""
        self = cls()
        self._header, self._arrays = header, {name: numbers.view() for name, numbers in arrays.items()}
        for numbers in self._arrays.values():
            numbers.flags.writeable = False
        vars(self).update({name: self._arrays[name] for name in ("time", "q", "v", "controls", "efforts")})
        vars(self).update({names: tuple(header[names]) for names in NAME_LISTS})
        self.sensor_names = tuple(header["sensors"])
        self.drift = Drift(**header["drift"], scopes=header.get("drift_scopes", _UNRECORDED_SCOPES))
        self.removed_drift = Drift(**header["removed_drift"], scopes=header.get("removed_drift_scopes", {}))
        self.warnings, self.spec = tuple(warnings), spec
        self._rows = {name: row for row, name in enumerate(self.body_names)}
        return self

    def __repr__(self) -> str:
        return f"<Trajectory: {len(self.time)} samples of {len(self.body_names)} bodies>"

    def _body(self, body: str, first: int, count: int = 3, array: str = "bodies") -> Array:
        return self._arrays[array][
            :, self._rows[known(body, self._rows, "Trajectory")], first : first + count
        ]

    def arm(self, body: str, point: Vector) -> Array:
        """(samples, 3) in m: from the body's origin to a `point` given in its frame."""
        local, quaternions = np.array(checks.vector("point", point)), self.orientation(body)
        twice = 2 * np.cross(quaternions[:, 1:], local)
        arm: Array = local + quaternions[:, :1] * twice + np.cross(quaternions[:, 1:], twice)
        return arm

    def position(self, body: str, point: Vector | None = None) -> Array:
        """(samples, 3) in m: of the body's origin, or of a `point` given in its frame."""
        origin = self._body(body, bodies.POSITION)
        return origin if point is None else origin + self.arm(body, point)

    def orientation(self, body: str) -> Array:
        """(samples, 4): quaternions w, x, y, z from body to world, each on the same side as the one before."""
        return self._body(body, bodies.ORIENTATION, 4)

    def velocity(self, body: str, point: Vector | None = None) -> Array:
        """(samples, 3) in m/s: of the body's origin, or of a `point` given in its frame."""
        origin = self._body(body, bodies.VELOCITY)
        return (
            origin if point is None else origin + np.cross(self.angular_velocity(body), self.arm(body, point))
        )

    def angular_velocity(self, body: str) -> Array:
        """(samples, 3) in rad/s."""
        return self._body(body, bodies.ANGULAR_VELOCITY)

    def seen_from(self, body: str, place: Vector = ORIGIN) -> Trajectory:
        """The run in a frame that moves with a body without turning, and in which that body's origin stays at `place`.

        Bodies' positions and velocities and the points of events change. q, v, energies and momenta do not.
        """
        shifts = checks.vector("place", place) - self.position(body)
        rows, contacts, breaks = (self._arrays[name].copy() for name in ("bodies", "contacts", "breaks"))
        rows[..., bodies.POSITION : bodies.ORIENTATION] += shifts[:, None]
        rows[..., bodies.VELOCITY : bodies.ANGULAR_VELOCITY] -= self.velocity(body)[:, None]
        for events, points in (contacts, contacts[:, 3:6]), (breaks, breaks[:, 5:]):
            points += np.transpose([np.interp(events[:, 0], self.time, column) for column in shifts.T])
        return Trajectory.of(
            self._header,
            self._arrays | {"bodies": rows, "contacts": contacts, "breaks": breaks},
            self.warnings,
            self.spec,
        )

    def joint_force(self, body: str) -> Array:
        """(samples, 3) in N: all that a body gets from its parent through its joint, a weld included.

        That takes in the joint's motor, spring, friction and limits, but not the blow of an impact.
        """
        return self._body(body, 3, array="reactions")

    def joint_torque(self, body: str) -> Array:
        """(samples, 3) in N m: the torque that goes with `joint_force`, about the joint's anchor."""
        return self._body(body, 0, array="reactions")

    def contact_force(self, body: str) -> Array:
        """(samples, 3) in N: the sum of what touches a body. The blows of impacts are in `contacts`."""
        return self._body(body, 0, array="contact_forces")

    @cached_property
    def contacts(self) -> tuple[Contact, ...]:
        """Every impact, in order of time."""
        names = self.body_names
        rows = self._arrays["contacts"].T
        with no_garbage_collection():
            later, earlier = ([names[index] for index in own] for own in rows[1:3].astype(int).tolist())
            points, impulses = (zip(*rows[first : first + 3].tolist(), strict=True) for first in (3, 6))
            return tuple(map(Contact, rows[0].tolist(), later, earlier, points, impulses))

    @cached_property
    def breaks(self) -> tuple[Break, ...]:
        """Every joint, loop and bond of glue that broke, in order of time."""
        names = [*self.body_names, None]
        return tuple(
            Break(
                time,
                self.body_names[int(body)],
                names[int(other)],
                BREAK_KINDS[int(kind)],
                tuple(point),
                int(number),
            )
            for time, body, other, kind, number, *point in self._arrays["breaks"].tolist()
        )

    def effort(self, control: str) -> Array:
        """(samples,): one column of `efforts`. A motor's control is named after its body."""
        name = known(control, self.control_names, "Trajectory", "control")
        return self.efforts[:, self.control_names.index(name)]

    def sensor(self, name: str) -> Array:
        """(samples, columns): the readings of a sensor, with its noise."""
        columns = columns_of(self._header["sensors"])
        return self._arrays["sensors"][:, columns[known(name, columns, "Trajectory", "sensor")]]

    def sensor_labels(self, name: str) -> tuple[str, ...]:
        """A name for each of its columns."""
        return tuple(self._header["sensors"][known(name, self.sensor_names, "Trajectory", "sensor")])

    def _rotor(self, rotor: str, column: int) -> Array:
        name = known(rotor, self.rotor_names, "Trajectory", "rotor")
        return self._arrays["rotors"][:, self.rotor_names.index(name), column]

    def rotor_speed(self, rotor: str) -> Array:
        """(samples,) in rad/s, whichever way it spins."""
        return self._rotor(rotor, rotors.SPEED)

    def rotor_angle(self, rotor: str) -> Array:
        """(samples,) in radians: how far it has turned on its body, anticlockwise about its axis."""
        return self._rotor(rotor, rotors.ANGLE)

    def shaft_power(self, rotor: str) -> Array:
        """(samples,) in W: what its motor gives to the air. It is NaN in a run of format 1."""
        return self._rotor(rotor, rotors.POWER)

    def _thruster(self, thruster: str, column: int) -> Array:
        name = known(thruster, self.thruster_names, "Trajectory", "thruster")
        return self._arrays["thrusters"][:, self.thruster_names.index(name), column]

    def thrust(self, rotor: str) -> Array:
        """(samples,) in N, of a rotor or a thruster."""
        if known(rotor, self.rotor_names + self.thruster_names, "Trajectory", "rotor") in self.rotor_names:
            return self._rotor(rotor, rotors.THRUST)
        return self._thruster(rotor, thrusters.THRUST)

    def propellant(self, thruster: str) -> Array:
        """(samples,) in kg: what is left in the tank that it draws on. It is zero if there is none."""
        return self._thruster(thruster, thrusters.PROPELLANT)

    @property
    def kinetic_energy(self) -> Array:
        """(samples,) in J."""
        return self._arrays["totals"][:, ledger.KINETIC]

    @property
    def potential_energy(self) -> Array:
        """(samples,) in J, of springs and of the bodies that can move.

        That of `gravity` is zero at the world's origin, and a planet's infinitely far from it.
        """
        return self._arrays["totals"][:, ledger.POTENTIAL]

    @property
    def energy(self) -> Array:
        """(samples,) in J: kinetic plus potential."""
        return self.kinetic_energy + self.potential_energy

    @property
    def work(self) -> Array:
        """(samples,) in J: what forces without a potential have put in since the start."""
        return self._arrays["totals"][:, ledger.WORK]

    @property
    def momentum(self) -> Array:
        """(samples, 3) in kg m/s."""
        return self._arrays["totals"][:, ledger.MOMENTUM : ledger.MOMENTUM + 3]

    @property
    def angular_momentum(self) -> Array:
        """(samples, 3) in kg m^2/s, about the world's origin."""
        return self._arrays["totals"][:, ledger.ANGULAR_MOMENTUM : ledger.ANGULAR_MOMENTUM + 3]

    def columns(self) -> dict[str, Array]:
        """Every quantity as a named (samples,) column, as in the CSV file. `pandas.DataFrame` takes it."""
        columns = {"time": self.time, "energy": self.energy}

        def add(prefix: str, labels: Sequence[str], rows: Array) -> None:
            columns.update({f"{prefix}{label}": column for label, column in zip(labels, rows.T, strict=True)})

        add("", ("kinetic_energy", "potential_energy", "work"), self._arrays["totals"][:, : ledger.MOMENTUM])
        add("momentum.", "xyz", self.momentum)
        add("angular_momentum.", "xyz", self.angular_momentum)
        # Users' names never start a header, so a spreadsheet cannot take one for a formula.
        add("q:", self.q_names, self.q)
        add("v:", self.dof_names, self.v)
        add("control:", self.control_names, self.controls)
        add("effort:", self.control_names, self.efforts)
        for rotor, rows in zip(self.rotor_names, self._arrays["rotors"].swapaxes(0, 1), strict=True):
            add(f"rotor:{rotor}.", ("speed", "angle", "thrust", "power"), rows)
        for thruster, rows in zip(self.thruster_names, self._arrays["thrusters"].swapaxes(0, 1), strict=True):
            add(f"thruster:{thruster}.", ("thrust", "propellant"), rows)
        for sensor, place in columns_of(self._header["sensors"]).items():
            add(f"sensor:{sensor}.", self._header["sensors"][sensor], self._arrays["sensors"][:, place])
        for body in self.body_names:
            add(f"position:{body}.", "xyz", self.position(body))
            add(f"orientation:{body}.", "wxyz", self.orientation(body))
            add(f"velocity:{body}.", "xyz", self.velocity(body))
            add(f"angular_velocity:{body}.", "xyz", self.angular_velocity(body))
            add(f"joint_force:{body}.", "xyz", self.joint_force(body))
            add(f"joint_torque:{body}.", "xyz", self.joint_torque(body))
            add(f"contact_force:{body}.", "xyz", self.contact_force(body))
        return columns

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `columns` with a header, in UTF-8 and with every digit."""
        run_files.write_csv(path, self.columns())

    def save_contacts_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `contacts`, a row each. A name that a spreadsheet would take for a formula gets a ' before it."""
        header = [
            "time",
            "body",
            "other",
            *(f"{vector}.{axis}" for vector in ("point", "impulse") for axis in "xyz"),
        ]
        text = {name: run_files.as_text(name) for name in self.body_names}
        rows = (
            [hit.time, text[hit.body], text[hit.other], *hit.point, *hit.impulse] for hit in self.contacts
        )
        run_files.write_rows(path, header, rows)

    def save_breaks_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `breaks` in the same way. `other` is empty for the world."""
        header = ["time", "body", "other", "kind", "point.x", "point.y", "point.z"]
        rows = (
            [own.time, run_files.as_text(own.body), run_files.as_text(own.other or ""), own.kind, *own.point]
            for own in self.breaks
        )
        run_files.write_rows(path, header, rows)

    def shown_spec(self, given: Spec | None = None) -> Spec:
        """The Spec whose shapes show this run: the given one, or else its own."""
        if (spec := self.spec if given is None else given) is None:
            raise SimulationError("A run from a file has no shapes. Give the Spec that made it, as spec.")
        if not isinstance(spec, Spec):
            raise SimulationError(f"spec must be a Spec, not a {type(spec).__name__}. Pass model.spec.")
        for name in self.body_names:
            known(name, spec.bodies, "The given spec")
        return spec

    def poses(self) -> Array:
        """(samples, bodies, 7): the position and the quaternion of every body."""
        return self._arrays["bodies"][..., : bodies.VELOCITY]

    def save_gltf(self, path: str | os.PathLike[str], *, spec: Spec | None = None) -> None:
        """Write the shapes and their motion as a .glb or .gltf file. A run that was loaded needs its `spec`."""
        write_gltf(path, self.shown_spec(spec), self)

    def save_npz(self, path: str | os.PathLike[str]) -> None:
        """Write the whole run, for `load_trajectory` or `numpy.load`."""
        saved_runs.save(path, self._header, self._arrays, self.warnings)


def without_sign_jumps(rows: Array, before: Array) -> Array:
    """The bodies' rows in a stretch of samples, with their quaternions on the side of those in the sample before."""
    turn, found = slice(bodies.ORIENTATION, bodies.VELOCITY), rows.copy()
    found[:, (rows[0, :, turn] * before[:, turn]).sum(axis=1) < 0, turn] *= -1
    return found


def load_trajectory(path: str | os.PathLike[str]) -> Trajectory:
    """Read a file that `Trajectory.save_npz` wrote."""
    return saved_runs.load(path, Trajectory.of)
