"""Finding and reading mesh files."""
