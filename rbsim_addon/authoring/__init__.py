"""Commands that set a scene up: presets, robots, ragdolls and conversions."""
