"""What can collide with what, the shapes that it does so with, and packing both for a run."""
