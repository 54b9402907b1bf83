"""Trilume's use cases and the values that pass between them."""
