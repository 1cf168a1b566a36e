"""Running a model through time: once, live or in batches."""
