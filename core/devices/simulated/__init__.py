"""A rig made of software, with the faults of real ones."""
