"""Files in and out: URDF, meshes and saved runs."""
