"""Between meshes and the engine's shapes."""
