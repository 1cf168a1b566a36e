"""What the panels show of the scene and of work in hand."""
