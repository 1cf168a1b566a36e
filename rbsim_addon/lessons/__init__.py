"""A bake as a lit, framed and annotated clip."""
