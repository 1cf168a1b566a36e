"""The pull of planets on bodies of some size.

With u the direction from a planet to a body's centre, r the distance, s = u . pole, and I the central inertia,

    potential = -mu m / r + mu m J2 R^2 (3 s^2 - 1) / (2 r^3) - mu (trace I - 3 u . I u) / (2 r^3)

The force and the gravity-gradient torque are its slopes.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, inertia_from, turned_inertia
from ..algebra.vectors import Sym3, Vec3, cross, dot, norm, trace, turned
from ..dynamics.system import Body, System
from ..language import Record, Scalar, Table, formula, real, routine, value
from .applied import push
from .thrusters import Tank


@value
class Attractor:
    position: Vec3
    pole: Vec3
    mu: Scalar
    bulge: Scalar  # J2 R^2


class PlanetRow(Record):
    attractor: Attractor
    lowest: float  # a body that is nearer to its centre has hit it
    hit_at: float  # the first time that one had
    hit_by: int


class Attracted(Record):
    body: Body
    scale: Scalar


class Attraction(Record):
    system: System
    planets: Table[PlanetRow]
    tanks: Table[Tank]
    rows: Table[Attracted]


@formula
def pull_of(planet: Attractor, place: Vec3, mass: Scalar, inertia: Sym3) -> tuple[Wrench, Scalar]:
    """The wrench about the centre of mass, and the potential."""
    per_distance = 1 / norm(place - planet.position)
    up, strength = (place - planet.position) * per_distance, planet.mu * per_distance
    sine, turning, bulge = dot(up, planet.pole), inertia * up, mass * planet.bulge
    second_order = 0.5 * (bulge * (3 * sine * sine - 1) - trace(inertia) + 3 * dot(up, turning))
    slope = (planet.pole * (bulge * sine) + turning) * 3
    tidal = strength * per_distance * per_distance
    force = (up * (3 * second_order + dot(up, slope)) - slope) * tidal - up * (strength * mass)
    return Wrench(
        cross(up, turning) * (3 * tidal), force * per_distance
    ), tidal * second_order - strength * mass


@routine
def attract(attraction: Attraction) -> None:
    system = attraction.system
    for planet in attraction.planets:
        for row in attraction.rows:
            pose, own = row.body.link.pose, row.body.inertia
            center = own.moment / (own.mass + 1e-60)
            central, arm = turned_inertia(pose.rotation, inertia_from(own, -center)), pose.rotation * center
            wrench, potential = pull_of(planet.attractor, pose.position + arm, own.mass, central.rotational)
            push(row.body, arm, wrench * row.scale)
            system.stored_energy += potential * row.scale
        for tank in attraction.tanks:
            pose = tank.body.link.pose
            spread = turned(pose.rotation, tank.spread)
            system.power -= (
                tank.flow * tank.gravity_scale * pull_of(planet.attractor, pose * tank.center, 1.0, spread)[1]
            )


@routine
def watch_surfaces(attraction: Attraction) -> None:
    for planet in attraction.planets:
        for row in attraction.rows:
            distance = real(norm(row.body.link.pose.position - planet.attractor.position))
            if distance < planet.lowest and attraction.system.time < planet.hit_at:
                planet.hit_at, planet.hit_by = attraction.system.time, row.body.index
