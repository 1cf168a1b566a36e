"""Each module packs one family of parts into an island. Tasks of one phase run in the order of `PACKERS`."""

from .animations import pack_animations
from .attitude import pack_attitude_controllers
from .constraints import pack_constraints
from .controls import pack_controls, pack_feedback
from .flight import pack_flight
from .forces import pack_drags, pack_forces, pack_joint_springs, pack_springs
from .motors import pack_motors
from .rotors import pack_rotors

PACKERS = (
    pack_animations,
    pack_controls,
    pack_feedback,
    pack_attitude_controllers,
    pack_rotors,
    pack_flight,
    pack_forces,
    pack_joint_springs,
    pack_springs,
    pack_drags,
    pack_constraints,
    pack_motors,
)
