"""Blender data in and out: objects to a Spec, a Spec to objects, a Trajectory to keyframes."""
