"""Pose bones as bodies: reading them, keying them, and making ragdolls of them."""
