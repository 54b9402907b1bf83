"""Whether a face is live, whole and well captured."""
