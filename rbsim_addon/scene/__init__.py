"""The user's objects and bones as they stand without their bake."""
