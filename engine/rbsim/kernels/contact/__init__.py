"""Stepping bodies that touch: impulses, their solver, and the ticks that keep islands in time with each other."""
