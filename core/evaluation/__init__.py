"""Recognition protocols and their figures."""
