"""Runge-Kutta steps that respect rotations."""
