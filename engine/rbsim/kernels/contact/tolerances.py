"""The tolerances of contact. Each is relative to the bodies at hand, so no result depends on the rest of the scene.

A pair's size is the smaller collider's, which for a thin shape is a multiple of its thickness. A body's unit speed is
the one that it has after falling half its size.
"""

from __future__ import annotations

from ..collision.pairs import Pair
from ..language import Record, kernel

# Steps in the time that a body takes to fall half its size. In one, it falls 1 / (2 * 32^2) of that size.
STEPS_PER_FALL = 32
# Of the kinetic energy: the work that constraints do in a step to follow their curves. It goes with the step squared.
BEND_WORK = 4e-3
# The same for loose bodies that only roll, whose errors nothing damps, and the least share of a step that it leaves.
ROLLING_BEND_WORK, ROLLING_STEP = 2e-6, 1 / 16
# In unit speeds: a slip or a landing that is not rolling, and in falls, for how long afterwards.
ROUGH_SPEED, ROUGH_FALLS = 0.02, 16
# In radians: how far a step may advance the swing that a load gives a link. A chain of them is unstable past 1.
LARGEST_PHASE = 0.7
# Of the kinetic energy: the error in one piece of a mechanism's coast.
COASTING_ERROR = 1e-6
# Of the step that a cluster's sizes allow, or else of the one that its spins do: the shortest to which errors cut it.
SHORTEST_STEP, SHORTEST_TURN = 1 / 256, 1 / 16

# Of the size: a gap or an overlap that is left alone.
SLOP = 2e-5
# Of the size, and of the motion: the error in a step that a solve aims at, for as long as that is cheap.
COARSE_AIM, RELATIVE_AIM = 1e-4, 1e-3
# In unit speeds: motion that a solve's errors alone could keep up.
NOISY_SPEED = 3e-3
# Of the size, in a step: the error to which a solve goes on while that is cheap, and for runs that are differentiated.
POLISHED_ERROR, ROUND_OFF_ERROR = 1e-10, 3e-14
# Of an overlap: what is taken out in a step.
DEPENETRATION = 0.5
# Of a row's unit: how far a loop may be open before it is closed again, after one step, and when it is pulled apart.
LOOP_SLOP, LOOP_ERROR, TORN_LOOP = 1e-8, 1e-5, 1e-2
# The steps for which it must stay so. A link that whips round opens it for a moment.
TORN_STEPS = 2
# How fast a loop gives under its mechanism's weight, as a share of the speed gained by a step's fall, and in how many
# steps it springs back. That is a millionth of the size, and without it a taut loop would need an endless force.
LOOP_GIVE, LOOP_RECOVERY = 1e-4, 10

# Of a step: how early an impact may be taken, when it comes alone and when many crowd together.
FINE_GRACE, COARSE_GRACE = 1e-4, 0.25
# Of the thickness: a pair that closes by more in a tick could pass through, so its blow is foreseen.
FAST = 0.1
# Of the size: the overlap that a step may cause between two meshes, and in a crowd of impacts.
UNFORESEEN_IN_MESHES, UNFORESEEN_IN_CROWD = 2e-3, 1e-2
# Of the thickness: an overlap that is a crush, and one that is if the solve has failed too.
CRUSHED, SQUEEZED = 0.25, 0.01

# In falls: for how long a cluster must be still before it sleeps.
STILL_FALLS = 2
# In seconds: for how long a steered mechanism that touches nothing keeps to the steps of contact.
LONGEST_HOP = 0.25


# Links that touch something and are near one another: so many are a heap, in which no single landing matters.
HEAP = 64
# Of restitution: bodies that bounce more keep their energy, and are no heap.
ELASTIC = 0.9


class Quality(Record):
    """What differs between a final run and a draft, and between a few bodies and a heap."""

    stride: float  # its longest steps, in those above
    looseness: float  # its errors in following curves, in those above
    coasting_error: float  # of the kinetic energy, in one piece of a mechanism's coast
    largest_turn: float  # in radians, in a step
    largest_phase: float  # in radians: how far a step may advance the swing that a load gives a lone body
    foresight: float  # the share of a blow's reach for which pairs are looked for
    stray: float  # of the thickness: how far a body may leave its foreseen path without a retry
    unforeseen: float  # of the size: the overlap that a step may cause at a point that it did not know
    easing: float  # of the size: the most that is taken out of an overlap in a step
    slop: float  # of the size: an overlap that is left alone
    # Of the size: what a solve may get wrong in a step, at rest and at most. In between it is a share of the motion.
    fine_error: float
    coarse_error: float
    relative_error: float
    settled_error: float  # as all comes to rest, so that errors alone cannot keep it moving
    still_speed: float  # in unit speeds


# Of the size, in a final run and in a draft: points this near are always kept.
NEAR = 2e-3, 1e-2
# For a few bodies in a final run and in a draft, and for a heap in each.
QUALITIES = {
    "stride": (1, 2, 2, 4),
    "looseness": (1, 8, 10, 40),
    "coasting_error": (COASTING_ERROR, 8e-6, 1e-4, 4e-4),
    "largest_turn": (0.25, 0.5, 0.5, 0.8),
    "largest_phase": (LARGEST_PHASE, LARGEST_PHASE, 2, 4),
    "foresight": (1, 1, 0.5, 0),
    "stray": (FAST, FAST, 0.2, 0.8),
    "unforeseen": (2e-3, 1e-2, 2e-2, 5e-2),
    "easing": (1e-2, 1e-2, 2e-2, 5e-2),
    "slop": (SLOP, SLOP, 1e-4, 2e-3),
    "fine_error": (1e-6, 1e-5, 1e-4, 1e-3),
    "coarse_error": (1e-3, 5e-3, 5e-3, 2e-2),
    "relative_error": (3e-2, 0.2, 0.1, 0.8),
    "settled_error": (1e-8, 1e-8, 1e-8, 1e-8),
    "still_speed": (2e-4, 1e-3, 2e-3, 1e-2),
}


@kernel
def size_of(pair: Pair) -> float:
    return min(pair.a.size, pair.b.size)


@kernel
def thickness_of(pair: Pair) -> float:
    return min(pair.a.thickness, pair.b.thickness)
