"""What can break in a model, and the model that is left after some of it has."""
