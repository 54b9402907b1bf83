"""Surfaces as arrays, pictures and meshes."""
