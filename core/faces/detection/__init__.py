"""Where in a frame a face is."""
