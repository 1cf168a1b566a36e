"""All that Numba compiles. Importing a kernel is cheap: Numba is imported when one is first needed."""
