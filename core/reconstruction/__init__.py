"""Photometric stereo: from a capture to normals, albedo and depth."""
