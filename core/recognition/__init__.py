"""From a surface to a name."""
