"""From normals to depth."""
