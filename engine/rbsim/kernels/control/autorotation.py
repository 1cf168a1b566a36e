"""Flying a helicopter whose engine has failed.

Height is traded for the rotor's speed: the craft sinks at the rate whose power the rotor needs to carry it. Near the
ground it sheds its speed, which spins the rotor up, and then spends the rotor's energy to stop sinking.
"""

from __future__ import annotations

import math

from ..algebra.vectors import dot
from ..forces.air_rotors import flow_through
from ..forces.blades import Wake, finish_wake, solve_wake, start_wake
from ..forces.ground import Ground, height_over_ground
from ..forces.rotors import Disc
from ..language import Record, Scalar, larger, real, routine, smaller, sqrt
from .flight import Pilot

# In m/s, at the ground.
TOUCHDOWN = 0.3
# Over the induced speed of a hover: the most speed in the glide, and at the ground.
BEST_GLIDE, RUN_ON = 4.0, 0.5


class Glide(Record):
    pilot: Pilot
    disc: Disc
    wake: Wake  # at a thrust of its weight
    ground: Ground
    clearance: Scalar  # from the craft's link down to its lowest point
    weight: Scalar
    profile_power: Scalar  # at the governed speed
    recovery: Scalar  # per second: how fast the rotor's speed is brought back
    cushion: Scalar  # the deceleration with which it stops sinking
    flare: Scalar  # the speed over the ground that is allowed for each metre of height


@routine
def plan_glide(glide: Glide) -> None:
    pilot, disc = glide.pilot, glide.disc
    pilot.is_gliding = pilot.system.epoch >= disc.fails_at
    if not pilot.is_gliding:
        return
    flow, share = flow_through(disc, disc.turned_axes.z), disc.speed / disc.governed_speed
    hover_square = glide.weight * disc.blades.per_momentum
    hover, square = sqrt(hover_square), dot(flow.edgewise, flow.edgewise)
    # Easing keeps the slope finite where the rotor turns into a windmill, and each round takes out most of its bias.
    easing, induced = 0.05 * hover, hover
    for _ in range(3):
        start_wake(glide.wake, hover_square + easing * induced, easing, flow.climb, square)
        solve_wake(glide.wake)
        induced = finish_wake(glide.wake)[0]
    needed = glide.weight * (flow.climb + induced) + glide.profile_power * share * share * share
    needed += disc.inertia * disc.speed * (disc.governed_speed - disc.speed) * glide.recovery
    climb = pilot.link.velocity.linear.z
    pilot.top_speed, pilot.glide_climb = BEST_GLIDE * hover, climb - needed / glide.weight

    height = height_over_ground(glide.ground, pilot.link.pose.position)
    if real(height) < math.inf:
        height = larger(height - glide.clearance, 0.0)
        slowest = sqrt(TOUCHDOWN * TOUCHDOWN + 2 * glide.cushion * height)
        # The lead is what the loop on the speed would lag by.
        cushioned = -slowest + glide.cushion * larger(-climb - TOUCHDOWN, 0.0) / (
            slowest * pilot.tuning.travel.inner
        )
        pilot.top_speed = smaller(pilot.top_speed, glide.flare * height + RUN_ON * hover)
        pilot.glide_climb = larger(pilot.glide_climb, cushioned)
