"""The two published methods, for comparison with the default."""
