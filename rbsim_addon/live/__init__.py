"""Live mode: the scene runs in real time, without keys."""
