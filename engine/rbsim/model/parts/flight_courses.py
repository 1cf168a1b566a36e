"""From what a flight controller is given to the path and the bearing that it follows."""

from __future__ import annotations

import math

import numpy as np

from ...geometry.frames import Frame
from ...spec.flight import FlightController
from ...spec.tracks import Track
from ..airflow_headings import facing_the_air
from ..airframe import Airframe
from ..curves import Pieces, pieces_of
from ..pack_island import PackedIsland
from ..smoothing import flyable
from ..waypoints import course_through

# The sideways speed that a tail rotor can take, over the speed of the main rotor's tips; and a multicopter's, in m/s.
_SIDEWAYS_SHARE, _BRISK = 0.09, 4.0


def course_of(
    packed: PackedIsland, controller: FlightController, craft: Airframe, most_acceleration: float, pole: float
) -> tuple[Pieces, Pieces]:
    """The path of the craft's origin, and its heading or attitude."""
    node, settings = craft.node, packed.setup.settings
    base, q = packed.setup.tree.start_pose(node.body.parent), settings.q[node.q]
    start = base.then(Frame.of(q[3:], q[:3]))
    if controller.holds_attitude:
        height = pieces_of(start.position[2] if controller.height is None else controller.height)
        path = Pieces(height.knots, height.coefficients * np.array([0.0, 0.0, 1.0])[:, None])
        return path, pieces_of(start.quaternion if controller.attitude is None else controller.attitude)

    nose = start.then(craft.mount).rotation[:, 0]
    first_heading = math.atan2(nose[1], nose[0])
    if controller.waypoints is not None:
        path, heading = course_through(
            tuple(map(tuple, controller.waypoints)),
            (*start.position, first_heading),
            tuple(base.rotation @ settings.v[node.v][:3]),
            most_acceleration,
        )
    else:
        target = start.position if controller.target is None else controller.target
        if isinstance(target, Track):
            target = flyable(target, 1 / pole, most_jerk=pole * craft.weight / craft.mass)
        path = pieces_of(target)
        heading = pieces_of(first_heading if controller.heading is None else controller.heading)

    main = craft.main_rotor
    if main is None and not controller.coordinated:
        return path, heading
    # A helicopter's nose is opposite its tail, whichever way it was modelled.
    offset = craft.nose_angle
    turned = heading.plus(offset)
    facing = facing_the_air(
        path,
        turned,
        packed.setup.spec.wind.velocity,
        _SIDEWAYS_SHARE * main.speed * main.radius if main else _BRISK,
        slips=controller.has_heading if controller.coordinated is None else not controller.coordinated,
        response=1 / min(pole, 2.0),
    )
    return path, heading if facing is turned else facing.plus(-offset)
