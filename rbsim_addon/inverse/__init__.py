"""Solve and Fit."""
