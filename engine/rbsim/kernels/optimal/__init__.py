"""The inner loops of optimal control."""
