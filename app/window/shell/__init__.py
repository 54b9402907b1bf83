"""Starting the window, and the frame round its pages."""
