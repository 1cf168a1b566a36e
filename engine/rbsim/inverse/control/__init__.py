"""Optimal control: the controls and throws that reach a goal."""
