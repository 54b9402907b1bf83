"""The window's connection to a rig."""
