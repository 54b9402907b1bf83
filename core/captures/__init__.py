"""Captures and photos, and the files that hold them."""
