"""Bodies with all that is welded to them, and how each such group moves and is loaded in a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender.units import Array
from ..rig.rig import ReadRig
from ..scene import extents
from .slopes import REACH, Slopes

# What is massless still has a place.
_LEAST_MASS = 1e-30
# In radians to a sample: past this the samples may not follow an unbalanced wheel's angular momentum.
_FAST_TURN = 0.2


class RigidGroups:
    """Each group has the name of the body that carries it. Propellant counts in its forces alone."""

    def __init__(self, rig: ReadRig, model: rbsim.Model) -> None:
        self._spec, self._model = rig.spec, model
        self._members: dict[str, list[str]] = {}
        self._carriers: dict[str | None, str | None] = {None: None}
        for name, body in rig.spec.bodies.items():
            self._carriers[name] = carrier = (
                name if body.joint.nq or body.can_break else self._carriers[body.parent]
            )
            if carrier in rig.bodies:
                self._members.setdefault(carrier, []).append(name)
        # Where only rotors or instances move, what holds them gives the scale.
        holders = [rotor.body for rotor in extents.rotors_of(rig.spec)]
        holders = holders or [crowd.emitter.name_full for crowd in rig.crowds]
        self._members = self._members or {name: [name] for name in holders}
        self.names = list(self._members)
        self._columns: dict[str | None, int] = {name: column for column, name in enumerate(self.names)}
        self.sizes = np.array(
            [
                max(extents.size(rig.spec.bodies[name]) for name in members)
                for members in self._members.values()
            ]
        )
        self._matter: tuple[Array, ...] = ()

    def column_of(self, body: str) -> int:
        """That of the group that it is in, or -1."""
        return self._columns.get(self._carriers[body], -1)

    def root_of(self, body: str) -> str:
        """The free body that it hangs from, if any; else itself."""
        above: str | None = body
        while above is not None and not isinstance(self._spec.bodies[above].joint, rbsim.Free):
            above = self._spec.bodies[above].parent
        return above or body

    def mass_and_size(self, body: str) -> tuple[float, float]:
        """The mass and size of all that moves as one with the body, in kg and m."""
        column = self.column_of(body)
        members = self._members[self.names[column]] if column >= 0 else [body]
        mass = sum(self._model.mass_properties(member).mass for member in members)
        return mass, float(self.sizes[column]) if column >= 0 else extents.DEFAULT_REACH

    def rows(self, run: rbsim.Trajectory, kept: Any, thrusts: Array) -> dict[str, Array]:
        """What a Recording has of each group at the samples that are `kept`, in SI units. `thrusts` are theirs."""
        self._matter = self._matter or tuple(
            map(np.array, zip(*(self._sum(run, name) for name in self.names), strict=True))
        )
        masses, pulled, own_centers, inertias = self._matter

        def read(quantity: Callable[[str], Array], samples: Any = kept) -> Array:
            """(parts, groups, samples), since NumPy is slow along short axes."""
            return np.array([quantity(name)[samples].T for name in self.names]).swapaxes(0, 1)

        near = np.unique(np.clip(kept[:, None] + np.arange(-REACH, REACH + 1), 0, len(run.time) - 1))
        turns, rates, at = (
            read(run.orientation, near),
            read(run.angular_velocity, near),
            near.searchsorted(kept),
        )
        spins, slopes = _times_inertia(inertias, turns, rates), Slopes(run.time[near], at)
        torques, doubts = slopes.of(spins)
        step = run.time[min(1, len(run.time) - 1)] - run.time[0]
        if len(fast := np.flatnonzero(abs(rates).max(axis=(0, 2)) * step > _FAST_TURN)):
            # Euler's equation needs only the angular velocity to be smooth.
            speeding, own_doubts = slopes.of(rates[:, fast])
            euler = _times_inertia(inertias[fast], turns[:, fast][..., at], speeding)
            euler += _cross(rates[:, fast][..., at], spins[:, fast][..., at])
            is_better = own_doubts * inertias[fast].max(axis=(1, 2))[:, None] < doubts[fast]
            torques[:, fast] = np.where(is_better, euler, torques[:, fast])
        arms = _turned(turns, own_centers.T[:, :, None])
        velocities = read(run.velocity, near) + _cross(rates, arms)
        centers = (read(run.position) + arms[..., at]).T
        anchors = [getattr(self._spec.bodies[name].joint, "anchor", (0, 0, 0)) for name in self.names]
        propellant, pulled_propellant = self._propellant(run, kept)
        found = {
            "masses": masses,
            "inertias": inertias,
            "anchors": anchors - own_centers,
            "centers": centers,
            "spins": spins[..., at].T,
            "orientations": turns[..., at].T,
            "velocities": velocities[..., at].T,
            "accelerations": slopes.of(velocities)[0].T,
            "angular_velocities": rates[..., at].T,
            "torques": torques.T,
            "weights": self._gravity(run.time[kept], centers) * (pulled + pulled_propellant)[..., None],
            "joint_forces": read(run.joint_force).T,
            "joint_torques": read(run.joint_torque).T,
            "contact_forces": read(lambda name: sum(map(run.contact_force, self._members[name]))).T,  # type: ignore[arg-type,return-value]
        }
        known = found["weights"] + found["joint_forces"] + found["contact_forces"] + thrusts
        others = (masses + propellant)[..., None] * found["accelerations"] - known
        return found | {"other_forces": others * self._has_other_forces()[:, None]}

    def _has_other_forces(self) -> Any:
        """For each group, whether anything could give it one. Else the remainder is only the error of the rest."""
        spec = self._spec
        parts = (
            *spec.forces,
            *spec.springs,
            *spec.drags,
            *spec.fins,
            *spec.fluids,
            *spec.force_laws,
            *spec.loops,
        )
        names = {name for part in (*parts, *extents.rotors_of(spec)) for name in part.bodies}
        names |= {name for name, body in spec.bodies.items() if body.damping}
        names |= {parent for name in self.names if (parent := spec.bodies[name].parent)}
        is_in_field = bool(spec.wind) or any(field.kind != "gravity" for field in spec.fields)
        return np.isin(np.arange(len(self.names)), [self.column_of(name) for name in names]) | is_in_field

    def _sum(self, run: rbsim.Trajectory, carrier: str) -> tuple[float, float, Array, Array]:
        """A group's mass, what gravity pulls of that, its centre and its inertia, in the carrier's frame."""
        members = self._members[carrier]
        found = [self._model.mass_properties(name) for name in members]
        pulled = sum(
            own.mass * self._spec.bodies[name].gravity_scale for name, own in zip(members, found, strict=True)
        )
        if len(members) == 1:
            return found[0].mass, pulled, found[0].center_of_mass, found[0].inertia
        turns = Rotation([run.orientation(name)[0] for name in members]).as_matrix()
        origins = (np.array([run.position(name)[0] for name in members]) - run.position(carrier)[0]) @ turns[
            0
        ]
        turns, masses = turns[0].T @ turns, np.array([own.mass or _LEAST_MASS for own in found])
        places = origins + np.einsum("bij,bj->bi", turns, [own.center_of_mass for own in found])
        center = masses @ places / masses.sum()
        spread = (places - center).T * masses @ (places - center)
        inertia = (turns @ np.array([own.inertia for own in found]) @ turns.swapaxes(1, 2)).sum(axis=0)
        return masses.sum(), pulled, center, inertia + np.trace(spread) * np.eye(3) - spread

    def _propellant(self, run: rbsim.Trajectory, kept: Any) -> Array:
        """(2, samples, groups): its mass, and what gravity pulls of that."""
        found = np.zeros((2, len(kept), len(self.names)))
        for thruster in self._spec.thrusters:
            holder = thruster.tank_body or thruster.body
            if thruster.propellant and (column := self.column_of(holder)) >= 0:
                shares = 1, self._spec.bodies[holder].gravity_scale
                found[..., column] += np.outer(shares, run.propellant(thruster.name)[kept])
        return found

    def _gravity(self, times: Array, places: Array) -> Array:
        """Its acceleration at (samples, groups) places."""
        found = np.zeros_like(places) + self._spec.gravity
        # Keyed gravity is the only such field that a scene has, and it is the same everywhere.
        for field in (field for field in self._spec.fields if field.kind == "gravity"):
            strength = field.strength.at(times) if isinstance(field.strength, rbsim.Track) else field.strength
            found += np.reshape(strength, (-1, 1, 1)) * Rotation(np.array(field.orientation)).apply((0, 0, 1))
        for planet in self._spec.planets:
            distances = np.linalg.norm(places - planet.position, axis=2, keepdims=True)
            up = (places - planet.position) / distances
            sine, bulge = (up @ planet.axis)[..., None], 1.5 * planet.j2 * (planet.radius / distances) ** 2
            found -= (
                planet.mu / distances**2 * (up + bulge * ((1 - 5 * sine**2) * up + 2 * sine * planet.axis))
            )
        return found


def _cross(a: Any, b: Any) -> Array:
    """Of vectors along the first axis."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def _turned(turns: Array, vectors: Array, way: int = 1) -> Array:
    """Vectors along the first axis, turned by quaternions along the first axis; or with a `way` of -1, turned back."""
    twice = 2 * _cross(turns[1:], vectors)
    return np.asarray(vectors + way * turns[0] * twice + _cross(turns[1:], twice))


def _times_inertia(inertias: Array, turns: Array, vectors: Array) -> Array:
    return _turned(turns, (inertias @ _turned(turns, vectors, -1).swapaxes(0, 1)).swapaxes(0, 1))
