"""Loops, couplings, joint limits and dry friction, as rows of one solver."""
