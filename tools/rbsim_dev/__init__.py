"""What `tools/dev.py` does. Standard library only, and Python 3.9 or later, so that it starts anywhere."""
