"""The workings of `sensitivity`, `optimize` and `identify`."""
