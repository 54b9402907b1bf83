"""Recognition methods, behind one interface."""
