"""Where the lamps are, and how strong."""
