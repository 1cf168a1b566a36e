"""What ties a Spec to the objects and bones that show it."""
