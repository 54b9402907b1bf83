"""From shading to normals, albedo and confidence."""
