"""Which shapes are near one another, and where they touch."""
