"""How much room bodies take."""

from __future__ import annotations

import math

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices
from ..blender.units import Array
from . import joint_coordinates

# For a body that has no shapes, in metres.
DEFAULT_REACH = 0.1
# The room left around a body that a loop holds, as a share of its size.
LOOP_SLACK = 0.3
# The room left around a flight for wide turns and gusts, as a share of its length from corner to corner.
FLIGHT_SLACK = 0.08
# In metres: how far a small craft climbs before a flip.
LEAP = 1.2
MOST_PLACES = 1000
_CORNER_SIGNS = 2.0 * np.array(list(np.ndindex(2, 2, 2))) - 1

AnyRotor = rbsim.Rotor | rbsim.HelicopterRotor


def rotors_of(spec: rbsim.Spec) -> list[AnyRotor]:
    return [*spec.rotors, *spec.helicopter_rotors]


def corners(body: rbsim.Body | AnyRotor) -> Array:
    """Points in the frame of a body or rotor, whose hull holds its shapes and its origin."""
    points = [np.zeros((1, 3))]
    for shape in body.shapes:
        middle, half = _bounds(shape)
        box = middle + _CORNER_SIGNS * half
        points.append(
            (box @ matrices.of_quaternion(*shape.orientation).T if any(shape.orientation[1:]) else box)
            + shape.position
        )
    return np.concatenate(points)


def size(body: rbsim.Body) -> float:
    """Half the diagonal of its bounds."""
    if len(body.shapes) == 1 and not any(body.shapes[0].orientation[1:]):
        return math.hypot(*_bounds(body.shapes[0])[1].tolist()) or DEFAULT_REACH
    points = corners(body)[1:]
    return (len(points) and math.hypot(*np.ptp(points, axis=0)) / 2) or DEFAULT_REACH


def blade_reach(rotor: AnyRotor) -> float:
    return float(np.linalg.norm(corners(rotor), axis=1).max())


def swept_balls(spec: rbsim.Spec, flies: bool = True) -> tuple[Array, Array]:
    """The centres and radii of balls that hold all the bodies, as far as their joints let them move and turn.

    Without `flies`, a craft stays where it starts.
    """
    held = {name for loop in spec.loops for name in loop.bodies}
    rotors = rotors_of(spec)
    routes = {controller.body: _route(controller) for controller in spec.flight_controllers if flies}
    routes |= {name: places for name in spec.bodies if len(places := _goal_route(spec, name))}
    # Places that a body can take. With a tether they are those of the pivot that it swings about, at that reach.
    frames: dict[str | None, Array] = {None: np.eye(4)[None]}
    tethers: dict[str | None, float | None] = {None: None}
    starts: dict[str | None, Array] = {None: np.eye(4)}
    balls: list[tuple[Array, float]] = []
    for name, body in spec.bodies.items():
        place, points = (
            matrices.transform(Rotation(body.orientation).as_matrix(), body.position),
            corners(body),
        )
        starts[name], tether = starts[body.parent] @ place, tethers[body.parent]
        stops = _stops(body)
        for rotor in rotors:
            if rotor.body == name:
                points = np.vstack(
                    [points, rotor.position + blade_reach(rotor) * np.r_[np.eye(3), -np.eye(3)]]
                )
        if name in held:
            # How far a loop lets it go takes a run to tell.
            frames[name], tether, slack = starts[name][None], None, LOOP_SLACK * size(body)
        elif tether is not None:
            frames[name], tether = frames[body.parent], tether + math.hypot(*body.position)
            points, slack = np.zeros((1, 3)), tether + float(np.linalg.norm(points, axis=1).max())
        elif stops is not None and len(stops) * len(frames[body.parent]) <= MOST_PLACES:
            frames[name], slack = (frames[body.parent][:, None] @ stops).reshape(-1, 4, 4), 0.0
        else:
            pivot = _pivot(body)
            frames[name] = frames[body.parent] @ place @ matrices.transform(np.eye(3), pivot)
            tether = float(np.linalg.norm(pivot))
            points, slack = np.zeros((1, 3)), float(np.linalg.norm(points - pivot, axis=1).max())
        if len(route := routes.get(name, ())):
            visits = [matrices.transform(np.eye(3), place) for place in route]
            frames[name] = np.concatenate([frames[name], visits])
            wander = FLIGHT_SLACK * float(np.linalg.norm(np.ptp(frames[name][:, :3, 3], axis=0)))
            tether, slack = (tether or 0.0) + wander, slack + wander
        tethers[name] = tether
        balls += [(points @ frame[:3, :3].T + frame[:3, 3], slack) for frame in frames[name]]
    for glue in spec.glues:
        # Rubble falls about as far out as it stood high.
        x, y, height = max((starts[name][:3, 3] for name in glue.bodies), key=lambda place: place[2])
        balls.append((np.array([x, y, 0]) + height * _CORNER_SIGNS[::2] * (1.15, 1.15, 0), 0.0))
    return np.concatenate([ball[0] for ball in balls]), np.concatenate([[r] * len(at) for at, r in balls])


def around(centers: Array, radii: Array) -> tuple[Array, float]:
    """One ball that holds these."""
    center = ((centers - radii[:, None]).min(axis=0) + (centers + radii[:, None]).max(axis=0)) / 2
    return center, float((np.linalg.norm(centers - center, axis=1) + radii).max()) or DEFAULT_REACH


def _route(controller: rbsim.FlightController) -> Array:
    """The places that a flight controller sends its craft to."""
    if controller.waypoints is not None:
        return np.array(controller.waypoints)[:, 1:4]
    if isinstance(controller.target, rbsim.Track):
        return controller.target.at(np.linspace(controller.target.times[0], controller.target.times[-1], 50))
    return np.reshape(() if controller.target is None else controller.target, (-1, 3))


def _goal_route(spec: rbsim.Spec, name: str) -> Array:
    """The places of its goals; and for a craft, that of the leap with which it may get there."""
    start = np.array(spec.bodies[name].position)
    wanted = np.array([goal.position for goal in spec.goals if goal.body == name and goal.position], float)
    if (
        spec.bodies[name].parent is not None
        or not isinstance(spec.bodies[name].joint, rbsim.Free)
        or not len(wanted)
    ):
        return np.zeros((0, 3))
    leaps = [np.add(start, (0, 0, LEAP))] if any(rotor.body == name for rotor in rotors_of(spec)) else []
    return np.array([*np.where(np.isnan(wanted), start, wanted), *leaps])


def _stops(body: rbsim.Body) -> Array | None:
    """Its places on its parent from one limit to the other, or None if it has no two."""
    limits = getattr(body.joint, "limits", None) or (-math.inf, math.inf)
    if body.joint.nq and not np.isfinite(limits).all():
        return None
    rows = joint_coordinates.poses(
        body, np.linspace(limits[0], limits[1], 9)[:, None] if body.joint.nq else np.zeros((1, 0))
    )
    return np.array([matrices.transform(Rotation(row[3:]).as_matrix(), row[:3]) for row in rows])


def _pivot(body: rbsim.Body) -> Array:
    """The point that it turns about, in its own frame."""
    anchor = getattr(body.joint, "anchor", None)
    return rbsim.mass_properties(body).center_of_mass if anchor is None else np.array(anchor)


def _bounds(shape: rbsim.Shape) -> tuple[Array, Array]:
    half = np.zeros(3)
    if isinstance(shape, rbsim.Mesh):
        low, high = np.min(shape.vertices, axis=0), np.max(shape.vertices, axis=0)
        return (low + high) / 2, (high - low) / 2
    if isinstance(shape, rbsim.Box):
        half = np.divide(shape.size, 2)
    elif isinstance(shape, rbsim.Cylinder):
        half[:] = shape.radius, shape.radius, shape.length / 2
    elif isinstance(shape, rbsim.Sphere | rbsim.Capsule):
        half += shape.radius
        half[2] += getattr(shape, "length", 0.0) / 2
    return np.zeros(3), half
