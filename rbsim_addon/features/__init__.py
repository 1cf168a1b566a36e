"""What a Spec holds besides its bodies.

Each feature is a module with `read(rig)`, which adds to the Spec what the objects say, and `write(rig)`,
which sets new objects up as the Spec says. Both run once all the bodies are there.
"""

from . import forces, gravity

ALL = (forces, gravity)
