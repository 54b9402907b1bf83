"""The files that describe a rig: its camera, its lights and where its lamps are."""
