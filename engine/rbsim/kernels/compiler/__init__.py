"""Turns kernels into machine code. `cache` and `loading` are the only modules here that need no Numba."""
