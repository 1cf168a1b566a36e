"""From Blender's own rigid bodies and constraints to rbsim's."""
