"""A whole scene to a Spec, and back."""
