"""What a Spec holds besides its bodies.

Each feature is a module with `read(rig)`, which adds to the Spec what the objects say, and `write(rig)`,
which sets new objects up as the Spec says. Both run once all the bodies are there, in this order.
"""

from . import air, animations, attitude, exclusions, flight, forces, gravity, loops, motors, rotors, springs

ALL = (forces, springs, air, loops, motors, attitude, rotors, flight, animations, gravity, exclusions)
# Those that decide how a craft hovers.
AIRFRAME = (motors, rotors, animations, gravity)
