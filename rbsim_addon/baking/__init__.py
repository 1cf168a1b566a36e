"""Running the scene, and keying the result."""
