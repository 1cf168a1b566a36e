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
# Of the size: what a solve may get wrong in a step, at rest and at most. In between it is a share of the motion.
FINE_ERROR, COARSE_ERROR, RELATIVE_ERROR = 1e-6, 1e-3, 3e-2
# The same two for the error that it aims at, for as long as that is cheap.
COARSE_AIM, RELATIVE_AIM = 1e-4, 1e-3
# In unit speeds: motion that such errors alone could keep up. Below it, a solve goes on to an error that lets it die.
NOISY_SPEED, SETTLED_ERROR = 3e-3, 1e-8
# Of the size, in a step: the error to which a solve goes on while that is cheap, and for runs that are differentiated.
POLISHED_ERROR, ROUND_OFF_ERROR = 1e-10, 3e-14
# Of an overlap, and at most of the size: what is taken out in a step.
DEPENETRATION, FASTEST_DEPENETRATION = 0.5, 0.01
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
# Of the size: the overlap that a step may cause at a point that it did not know, and in a crowd of impacts.
UNFORESEEN, UNFORESEEN_IN_CROWD = 2e-3, 1e-2
# Of the thickness: an overlap that is a crush, and one that is if the solve has failed too.
CRUSHED, SQUEEZED = 0.25, 0.01

# In unit speeds: what counts as still, and in falls, for how long before it sleeps.
STILL_SPEED, STILL_FALLS = 2e-4, 2


# Bodies that touch are a heap when they are this many.
HEAP = 64
HEAP_COASTING = 100.0
# Of restitution: what bounces more keeps its energy, which a heap would not.
ELASTIC = 0.9


class Quality(Record):
    """What differs between a final run and a draft."""

    stride: float  # its steps, in those above
    heap_stride: float  # and those of loose bodies in a heap, in the others'
    looseness: float  # its errors in motion, in those above
    largest_turn: float  # in radians, in a step
    near: float  # of the size: points this near are always kept, and are carried along for half as far
    heap_slop: float  # of the size: an overlap that is left alone in a heap
    heap_error: float
    heap_still: float
    heap_unforeseen: float
    heap_settled: float
    heap_stray: float
    heap_bend: float
    heap_phase: float
    heap_coarse: float
    heap_turn: float
    heap_relative: float
    heap_cap: float
    heap_layers: float
    heap_tall: float
    heap_margin: float
    heap_lift: float
    heap_ease: float
    heap_ease_sweeps: float
    heap_ease_error: float
    heap_least: int
    heap_balance: float


FINAL = {"stride": 1, "heap_stride": 2, "looseness": 1, "largest_turn": 0.25, "near": 2e-3, "heap_slop": 1e-4}
DRAFT = {"stride": 2, "heap_stride": 2, "looseness": 8, "largest_turn": 0.5, "near": 1e-2, "heap_slop": 2e-3}


@kernel
def size_of(pair: Pair) -> float:
    return min(pair.a.size, pair.b.size)


@kernel
def thickness_of(pair: Pair) -> float:
    return min(pair.a.thickness, pair.b.thickness)


FINAL |= dict(
    heap_error=1e-4,
    heap_still=2e-3,
    heap_unforeseen=1e-2,
    heap_settled=1e-8,
    heap_stray=0.3,
    heap_bend=10,
    heap_phase=3,
    heap_coarse=1e-2,
    heap_turn=0.5,
    heap_relative=0.1,
    heap_cap=0.1,
    heap_layers=6,
    heap_tall=15,
)
DRAFT |= dict(
    heap_error=1e-3,
    heap_still=1e-2,
    heap_unforeseen=5e-2,
    heap_settled=1e-6,
    heap_stray=0.5,
    heap_bend=10,
    heap_phase=3,
    heap_coarse=4e-2,
    heap_turn=1,
    heap_relative=0.8,
    heap_cap=0.1,
    heap_layers=6,
    heap_tall=15,
)

FINAL |= dict(
    heap_coarse=5e-3,
    heap_margin=0.5,
    heap_lift=1e-2,
    heap_ease=4,
    heap_ease_sweeps=10,
    heap_ease_error=0.3,
    heap_least=8,
    heap_balance=0.5,
)
DRAFT |= dict(
    heap_coarse=2e-2,
    heap_margin=0,
    heap_lift=5e-2,
    heap_ease=4,
    heap_ease_sweeps=6,
    heap_ease_error=0.3,
    heap_least=6,
    heap_balance=0.5,
    heap_stray=1,
)
