"""Whole runs: stepping, sampling and bookkeeping."""
